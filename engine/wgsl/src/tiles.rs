//! Finds the long loops in which every thread loads the same things, as in a sum over all pairs.
//!
//! Each thread of a workgroup then loads them for one pass, into a *tile* of workgroup memory, and all run those passes.

use std::collections::{BTreeMap, HashMap, HashSet};

use vortica_ir::effects::Effects;
use vortica_ir::{Block, Expr, Inst, Loop, Reg};

use crate::Interface;

/// Every adapter has more than this.
const MAX_TILE_BYTES: usize = 12 << 10;

pub(crate) struct Tile {
    pub passes: u32,
    /// Computes `loads` from the loop's counter and the launch's inputs.
    pub feed: Block,
    /// Each with the first of its words in the row of a pass.
    pub loads: Vec<(Reg, usize)>,
    /// The length of a row, in vectors of four words.
    pub row_vectors: usize,
}

/// How a value that all threads agree on changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Never,
    EachPass,
}

#[derive(Clone)]
struct Common<'a> {
    effects: &'a Effects,
    changes: HashMap<Reg, Change>,
    definitions: Vec<&'a Inst>,
}

impl<'a> Common<'a> {
    /// A load may be taken out of a branch or from behind a check: the driver keeps it inside the buffer, and only
    /// threads that get that far use it.
    fn note(&mut self, inst: &'a Inst) {
        let reg = match inst {
            Inst::Let(reg, Expr::Unary(..) | Expr::Binary(..) | Expr::Select(..)) => *reg,
            Inst::Let(reg, Expr::Load(access)) if !self.effects.writes_field(access.field) => *reg,
            _ => return,
        };
        let mut change = Some(Change::Never);
        inst.each_operand(|operand| {
            let own = operand.reg().map_or(Some(Change::Never), |reg| self.changes.get(&reg).copied());
            change = change.zip(own).map(|(a, b)| a.max(b));
        });
        if let Some(change) = change {
            self.changes.insert(reg, change);
            self.definitions.push(inst);
        }
    }

    fn tile(mut self, repeat: &'a Loop, interface: &Interface) -> Option<Tile> {
        let passes = repeat.count?.integer().filter(|&passes| passes >= interface.workgroup_size.into())? as u32;
        self.changes.insert(repeat.counter, Change::EachPass);
        repeat.body.walk(&mut |inst| self.note(inst));
        let (mut loads, mut words) = (Vec::new(), 0);
        for inst in &self.definitions {
            if let &&Inst::Let(reg, Expr::Load(_)) = inst
                && self.changes[&reg] == Change::EachPass
            {
                loads.push((reg, words));
                words += interface.kernel.function.types[reg.index()].bytes() as usize / 4;
            }
        }
        let row_vectors = words.div_ceil(4);
        (1..=MAX_TILE_BYTES).contains(&(16 * row_vectors * interface.workgroup_size as usize)).then_some(())?;
        let mut needed: HashSet<Reg> = loads.iter().map(|&(reg, _)| reg).collect();
        let mut feed = Block::default();
        for &inst in self.definitions.iter().rev() {
            if needed.contains(&inst.results()[0]) {
                inst.each_operand(|operand| needed.extend(operand.reg()));
                feed.insts.push(inst.clone());
            }
        }
        feed.insts.reverse();
        Some(Tile { passes, feed, loads, row_vectors })
    }
}

/// By the counters of their loops. These lie outside every branch, since all threads must reach their barriers.
pub(crate) fn tiles(interface: &Interface) -> BTreeMap<Reg, Tile> {
    let (kernel, mut tiles) = (&interface.kernel, BTreeMap::new());
    if !interface.can_run_idle_threads() {
        return tiles;
    }
    let inputs = (kernel.counts.len() as u32..kernel.function.params).map(|param| (Reg(param), Change::Never));
    let effects = &Effects::of_plain(&kernel.function.body);
    let mut common = Common { effects, changes: inputs.collect(), definitions: Vec::new() };
    for inst in &kernel.function.body.insts {
        match inst {
            Inst::Loop(repeat) if repeat.is_counted() => {
                tiles.extend(common.clone().tile(repeat, interface).map(|tile| (repeat.counter, tile)));
            }
            _ => common.note(inst),
        }
    }
    tiles
}
