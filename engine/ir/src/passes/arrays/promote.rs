//! Keeps a local array in registers, where that costs no more than memory would.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{BinaryOp, Block, Builder, Carried, Expr, Function, If, Inst, Loop, Operand, Reg};

/// Up to this many items, a select for each is faster than a store in each lane.
const MAX_SELECTED_ITEMS: usize = 4;

/// Says whether it changed anything, which then needs simplifying. A code generator takes no long `Pick`.
pub fn promote(function: &mut Function, is_for_codegen: bool) -> bool {
    let mut survey = Survey::default();
    survey.block(&function.body);
    let suits = |uses: &Uses| {
        let is_table = !uses.has_computed_write && !uses.changes_after_computed_read && !is_for_codegen;
        let is_constant = !uses.has_computed_write && !uses.has_computed_read;
        !uses.changes_in_header && (uses.length <= MAX_SELECTED_ITEMS || is_constant || is_table)
    };
    let chosen: FxHashSet<Reg> = survey.arrays.iter().filter(|(_, uses)| suits(uses)).map(|(&reg, _)| reg).collect();
    if chosen.is_empty() {
        return false;
    }
    let out = Builder::with_types(std::mem::take(&mut function.types));
    let mut promotion = Promotion { chosen, out, items: FxHashMap::default() };
    promotion.block(&mut function.body);
    function.types = promotion.out.types;
    true
}

#[derive(Default)]
struct Uses {
    length: usize,
    /// How many loops, and how many of their headers, are around its declaration.
    loops: usize,
    headers: usize,
    has_computed_read: bool,
    has_computed_write: bool,
    /// Then a table of its items would have to be filled more than once.
    changes_after_computed_read: bool,
    /// The outermost loop around its last write, of those that it lives through.
    written_in_loop: Option<Reg>,
    /// A loop's variables cannot take what its last test changes.
    changes_in_header: bool,
}

#[derive(Default)]
struct Survey {
    arrays: FxHashMap<Reg, Uses>,
    /// The enclosing loops, by their counters.
    loops: Vec<Reg>,
    headers: usize,
}

impl Survey {
    fn block(&mut self, block: &Block) {
        for inst in &block.insts {
            match inst {
                Inst::Array(reg, items) => {
                    let (loops, headers) = (self.loops.len(), self.headers);
                    self.arrays.insert(*reg, Uses { length: items.len(), loops, headers, ..Uses::default() });
                }
                Inst::Loop(repeat) => {
                    self.loops.push(repeat.counter);
                    self.headers += 1;
                    self.block(&repeat.header);
                    self.headers -= 1;
                    self.block(&repeat.body);
                    self.loops.pop();
                }
                _ => {
                    self.note(inst);
                    inst.blocks().for_each(|block| self.block(block));
                }
            }
        }
    }

    fn note(&mut self, inst: &Inst) {
        let Some((array, index)) = inst.item() else { return };
        let uses = self.arrays.get_mut(&array).expect("verified to be declared");
        let (is_computed, outermost) = (index.reg().is_some(), self.loops.get(uses.loops).copied());
        if matches!(inst, Inst::SetItem { .. }) {
            uses.has_computed_write |= is_computed;
            uses.changes_after_computed_read |= uses.has_computed_read;
            uses.changes_in_header |= self.headers > uses.headers;
            uses.written_in_loop = outermost;
        } else if is_computed {
            uses.has_computed_read = true;
            uses.changes_after_computed_read |= outermost.is_some() && outermost == uses.written_in_loop;
        }
    }
}

/// An array, and a position in it.
type Place = (Reg, usize);

struct Promotion {
    chosen: FxHashSet<Reg>,
    out: Builder,
    /// What each chosen array holds at the current point.
    items: FxHashMap<Reg, Vec<Operand>>,
}

impl Promotion {
    fn block(&mut self, block: &mut Block) {
        self.out.open();
        std::mem::take(&mut block.insts).into_iter().for_each(|inst| self.inst(inst));
        block.insts = self.out.close(Vec::new()).insts;
    }

    fn inst(&mut self, mut inst: Inst) {
        let changed = self.changed_in(&inst);
        match inst {
            Inst::Array(reg, items) if self.chosen.contains(&reg) => return drop(self.items.insert(reg, items)),
            Inst::Let(reg, Expr::Item(Operand::Reg(array), index)) if let Some(items) = self.items.get(&array) => {
                // A constant index that is out of range comes after a check that fails.
                inst = match index.integer() {
                    Some(at) => Builder::copy(reg, *items.get(at as usize).unwrap_or(&items[0])),
                    None => Inst::Let(reg, Expr::Pick(index, items.clone())),
                };
            }
            Inst::SetItem { array: Operand::Reg(array), index, value } if self.chosen.contains(&array) => {
                for (array, position) in self.places(array, index) {
                    let is_here = self.out.binary(BinaryOp::Eq, index, (position as i32).into());
                    let item = self.out.select(is_here, value, self.items[&array][position]);
                    self.set(&[(array, position)], [item]);
                }
                return;
            }
            Inst::If(ref mut branch) => self.branch(branch, &changed),
            Inst::Loop(ref mut repeat) => self.repeat(repeat, &changed),
            _ => inst.blocks_mut().for_each(|block| self.block(block)),
        }
        self.out.push(inst);
    }

    /// Those that an index can mean, if the array is chosen and has been declared.
    fn places(&self, array: Reg, index: Operand) -> impl Iterator<Item = Place> + use<> {
        let length = self.items.get(&array).map_or(0, Vec::len);
        let positions =
            index.integer().map_or(0..length, |at| at as usize..length.min((at as usize).saturating_add(1)));
        positions.map(move |position| (array, position))
    }

    /// The items from outside its blocks that those may set.
    fn changed_in(&self, inst: &Inst) -> Vec<Place> {
        let mut changed = BTreeSet::new();
        for block in inst.blocks() {
            block.walk(&mut |inst| {
                if let &Inst::SetItem { array: Operand::Reg(array), index, .. } = inst {
                    changed.extend(self.places(array, index));
                }
            });
        }
        changed.into_iter().collect()
    }

    fn get(&self, places: &[Place]) -> Vec<Operand> {
        places.iter().map(|(array, position)| self.items[array][*position]).collect()
    }

    fn set(&mut self, places: &[Place], values: impl IntoIterator<Item = Operand>) {
        for ((array, position), value) in places.iter().zip(values) {
            self.items.get_mut(array).expect("a place is in a declared array")[*position] = value;
        }
    }

    /// Puts a new register in each of the places, and gives those.
    fn renew(&mut self, places: &[Place]) -> Vec<Reg> {
        let regs: Vec<Reg> = places.iter().map(|(array, _)| self.out.reg(self.out.types[array.index()])).collect();
        self.set(places, regs.iter().map(|&reg| reg.into()));
        regs
    }

    fn branch(&mut self, branch: &mut If, changed: &[Place]) {
        let before = self.get(changed);
        for side in [&mut branch.then, &mut branch.otherwise] {
            self.set(changed, before.iter().copied());
            self.block(side);
            side.yields.extend(self.get(changed));
        }
        branch.results.extend(self.renew(changed));
    }

    fn repeat(&mut self, repeat: &mut Loop, changed: &[Place]) {
        let (inits, params) = (self.get(changed), self.renew(changed));
        self.block(&mut repeat.header);
        self.block(&mut repeat.body);
        repeat.body.yields.extend(self.get(changed));
        let variables = inits.into_iter().zip(params).zip(self.renew(changed));
        repeat.carried.extend(variables.map(|((init, param), result)| Carried { init, param, result }));
    }
}
