//! Turns a long `Pick` into a read of a table, which is filled outside the loops that its options do not depend on.

use rustc_hash::FxHashMap;

use super::long_pick;
use crate::{BinaryOp, Block, Builder, Expr, Function, Inst, Operand, Reg};

/// Each table is a local array of the kernel.
pub fn fill_tables(kernel: &mut Function) {
    Tables::rewrite(kernel, false);
}

/// Only for a `Pick` whose options are the same in all iterations of its launch. Its array is declared before the
/// `forall`, so it must become a field before the function is valid again.
pub(super) fn fill_tables_before_launches(entry: &mut Function) {
    Tables::rewrite(entry, true);
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Once,
    Loop,
    Forall,
}

/// One of the blocks around the current point.
struct Level {
    scope: Scope,
    insts: Vec<Inst>,
    tables: FxHashMap<Vec<Operand>, Reg>,
    /// What stands here for registers of the blocks inside.
    raised: FxHashMap<Reg, Reg>,
}

struct Tables {
    out: Builder,
    leaves_launches: bool,
    levels: Vec<Level>,
    /// Of each register: the level that defines it, and the outermost one that could.
    depths: Vec<[usize; 2]>,
    /// The instruction of each register for which those differ.
    raisable: FxHashMap<Reg, Inst>,
}

impl Tables {
    fn rewrite(function: &mut Function, leaves_launches: bool) {
        if !function.body.any(&mut |inst| long_pick(inst).is_some()) {
            return;
        }
        let depths = vec![[0; 2]; function.types.len()];
        let out = Builder::with_types(std::mem::take(&mut function.types));
        let mut tables = Tables { out, leaves_launches, levels: Vec::new(), depths, raisable: FxHashMap::default() };
        tables.block(&mut function.body, Scope::Once);
        function.types = tables.out.types;
    }

    fn block(&mut self, block: &mut Block, scope: Scope) {
        let (insts, tables, raised) = Default::default();
        self.levels.push(Level { scope, insts, tables, raised });
        std::mem::take(&mut block.insts).into_iter().for_each(|inst| self.inst(inst));
        block.insts = self.levels.pop().expect("pushed above").insts;
    }

    fn inst(&mut self, mut inst: Inst) {
        let here = self.levels.len() - 1;
        if let Some((index, options)) = long_pick(&inst)
            && let Some(level) = self.level_for(options)
        {
            let array = self.table(level, options);
            self.out.open();
            let is_inside = self.out.binary(BinaryOp::Below, index, (options.len() as i32).into());
            let index = self.out.select(is_inside, index, 0.into());
            self.levels[here].insts.extend(self.out.close(Vec::new()).insts);
            inst = Inst::Let(inst.results()[0], Expr::Item(array.into(), index));
        }
        inst.each_definition_mut(|reg| self.depths[reg.index()] = [here + 1; 2]);
        let scope = match inst {
            Inst::Loop(_) => Scope::Loop,
            Inst::Forall(_) => Scope::Forall,
            _ => Scope::Once,
        };
        inst.blocks_mut().for_each(|block| self.block(block, scope));
        let mut outermost = here;
        if matches!(&inst, Inst::Let(_, expr) if expr.is_pure()) {
            outermost = 0;
            inst.each_operand(|operand| outermost = outermost.max(self.outermost(operand)));
        } else if matches!(inst, Inst::Let(_, Expr::Input(_))) {
            outermost = self.launch().map_or(here, |launch| launch - 1);
        }
        // A long `Pick` that stays one has no table to be read from further out.
        outermost = if long_pick(&inst).is_some() { here } else { outermost };
        for reg in inst.results() {
            self.depths[reg.index()] = [here, outermost];
            self.raisable.extend((outermost < here).then(|| (reg, inst.clone())));
        }
        self.levels[here].insts.push(inst);
    }

    fn outermost(&self, operand: Operand) -> usize {
        operand.reg().map_or(0, |reg| self.depths[reg.index()][1])
    }

    /// The level of the outermost `forall`'s body.
    fn launch(&self) -> Option<usize> {
        self.levels.iter().position(|level| level.scope == Scope::Forall)
    }

    /// Where a table of these options is to be filled. It leaves a branch only in order to leave a loop.
    fn level_for(&self, options: &[Operand]) -> Option<usize> {
        let outermost = options.iter().map(|&option| self.outermost(option)).max()?;
        if self.leaves_launches {
            return self.launch().filter(|&launch| outermost < launch).map(|launch| launch - 1);
        }
        let team_loop = self.levels.iter().rposition(|level| level.scope == Scope::Forall);
        let outermost = outermost.max(team_loop.unwrap_or(0));
        let is_before_loop = |&level: &usize| self.levels.get(level + 1).is_none_or(|inner| inner.scope == Scope::Loop);
        (outermost..).find(is_before_loop)
    }

    fn table(&mut self, level: usize, options: &[Operand]) -> Reg {
        let is_reachable = |other: &&Level| other.scope != Scope::Forall;
        let reachable = 1 + self.levels[..=level].iter().rev().take_while(is_reachable).count();
        let known = self.levels[..=level].iter().rev().take(reachable).find_map(|other| other.tables.get(options));
        known.copied().unwrap_or_else(|| {
            let array = self.out.reg(self.out.ty(options[0]));
            let items = options.iter().map(|&option| self.raise(option, level)).collect();
            self.levels[level].insts.push(Inst::Array(array, items));
            self.levels[level].tables.insert(options.to_vec(), array);
            array
        })
    }

    /// The same value at an outer level. Every pure operation is total, so it may leave the branch that guards it.
    fn raise(&mut self, operand: Operand, level: usize) -> Operand {
        let Some(reg) = operand.reg().filter(|reg| self.depths[reg.index()][0] > level) else { return operand };
        if let Some(&raised) = self.levels[level].raised.get(&reg) {
            return raised.into();
        }
        let (mut inst, raised) = (self.raisable[&reg].clone(), self.out.reg(self.out.ty(operand)));
        inst.each_operand_mut(|inner| *inner = self.raise(*inner, level));
        inst.each_definition_mut(|reg| *reg = raised);
        self.levels[level].insts.push(inst);
        self.levels[level].raised.insert(reg, raised);
        raised.into()
    }
}
