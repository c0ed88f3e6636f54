//! The backward code of a loop takes its passes from the last to the first, each from its checkpoint.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Reverse;
use super::checkpoints::Checkpoints;
use super::versions::Versions;
use crate::derivative::memory::{Memories, Memory, each_mention};
use crate::derivative::slab::Slab;
use crate::derivative::stash::Stash;
use crate::{Block, Builder, Carried, Emit, Inst, Loop, Operand, Reg, Ty};

/// Both sweeps of one pass.
pub(super) struct Pass {
    /// It yields the adjoints of the active variables before the pass, and then those of `receivers`.
    pub code: Block,
    /// The outer registers that it adds to.
    receivers: Vec<Reg>,
    /// The copies that it reads of fields as they were when it began. Nothing fills them yet.
    pub copies: BTreeMap<Memory, Stash>,
}

impl Reverse<'_, '_> {
    /// Gives the forward code. `changed` is what the loop writes.
    pub fn repeat(&mut self, repeat: &Loop, changed: &Memories, versions: &mut Versions) -> Vec<Inst> {
        let active: Vec<usize> =
            (0..repeat.carried.len()).filter(|&k| self.activity.has(repeat.carried[k].param)).collect();
        let mut carried: Vec<Carried> = Vec::new();
        for &k in &active {
            let init = self.take_value(repeat.carried[k].result);
            carried.push(self.work.out.carry(init));
        }
        let (after, passing) = (self.live.clone(), self.passing(repeat, changed));
        let lasting = changed - &passing;
        let unsliced = lasting.iter().filter(|&&memory| self.slab(memory).is_none());
        let slabs: Vec<Slab> = unsliced.filter_map(|memory| Slab::of(self.work, repeat, memory.field()?)).collect();
        let outer_slabs = self.slabs.len();
        self.slabs.extend(slabs);
        // An adjoint that one pass leaves must be there for the next, and so from the start.
        let mut pass = loop {
            let assumed = self.live.clone();
            let pass = self.pass(repeat, &active, &carried, &passing);
            if self.live == assumed {
                break pass;
            }
        };
        let zeros = self.zeros(&self.live - &after);
        let slabs = self.slabs.split_off(outer_slabs);
        let checkpoints = Checkpoints::plan(self, repeat, &mut pass, &lasting, slabs);
        let (forward, passes) = checkpoints.first_run(self.work, repeat);

        carried.extend(pass.receivers.iter().map(|&reg| self.work.out.carry(self.work.zero(reg))));
        let results: Vec<Operand> = carried.iter().map(|carried| carried.result.into()).collect();
        let backward = self.backward_loop(repeat, passes, &checkpoints, pass.code, carried, active.len());
        self.emit_at_end(zeros, changed, versions);
        let resumed = self.work.code(|work| checkpoints.resume(work));
        self.emit_restoring([resumed, vec![backward]].concat(), &results, changed, versions);
        let inits = active.iter().map(|&k| repeat.carried[k].init);
        inits
            .chain(pass.receivers.into_iter().map(Operand::Reg))
            .zip(results)
            .for_each(|(it, sum)| self.give(it, sum.into()));
        forward
    }

    /// A growing field has the length that it had before the loop, or else no adjoint outlives a pass.
    fn emit_at_end(&mut self, zeros: Vec<Inst>, changed: &Memories, versions: &mut Versions) {
        let mut is_resized = |inst: &Inst| inst.fields().any(|field| changed.contains(&Memory::Field(field)));
        if zeros.iter().any(|inst| inst.any(&mut is_resized)) {
            self.refuse_changing_pattern();
        }
        self.emit(zeros, &[], versions);
    }

    pub fn refuse_changing_pattern(&mut self) {
        let message = "a tensor whose pattern changes in a loop, and that one pass takes from the pass before, cannot be differentiated";
        self.work.refuse(
            self.work.section.site,
            message,
            "build it at the start of each pass, or once before the loop",
        );
    }

    /// What holds nothing from one pass to the next.
    fn passing(&mut self, repeat: &Loop, changed: &Memories) -> Memories {
        let (mut passing, mut mentions) = (Memories::new(), FxHashMap::default());
        each_mention(self.work.module, &repeat.body, &mut |field| *mentions.entry(field).or_insert(0) += 1);
        for field in changed.iter().filter_map(|memory| memory.field()) {
            let is_inside = self.work.is_local(field) && mentions.get(&field) == self.mentions.get(&field);
            if is_inside || self.work.module[field].is_cache {
                passing.insert(Memory::Field(field));
                passing.extend(self.work.grows(field).then(|| Memory::Field(self.work.length_of(field))));
            }
        }
        repeat.body.walk(&mut |inst| {
            if let &Inst::Array(array, _) = inst {
                passing.insert(Memory::Array(array));
            }
        });
        passing
    }

    /// Afterwards `live` holds what it did before too.
    fn pass(&mut self, repeat: &Loop, active: &[usize], adjoints: &[Carried], passing: &Memories) -> Pass {
        let (outer, outer_arrays, assumed) =
            (std::mem::take(&mut self.terms), std::mem::take(&mut self.declared), self.live.clone());
        let mut versions = Versions::default();
        self.work.out.open();
        active
            .iter()
            .zip(adjoints)
            .for_each(|(&k, next)| self.give(repeat.body.yields[k], Operand::Reg(next.param).into()));
        let forward = self.block(&repeat.body.insts, &mut versions);
        self.live.retain(|&field| !passing.contains(&Memory::Field(field)));
        let zeros = self.zeros(&assumed - &self.live);
        self.emit(zeros, &[], &mut versions);
        self.live.extend(assumed);
        let mut yields: Vec<Operand> = active.iter().map(|&k| self.take_value(repeat.carried[k].param)).collect();
        let given = self.leave(outer);
        yields.extend(given.values());
        let backward = self.work.out.close(Vec::new()).insts;

        let dense = |(memory, stash): (&Memory, &Stash)| matches!(stash, Stash::Dense { .. }).then_some(*memory);
        let copied: Memories = versions.wanted.iter().filter_map(dense).collect();
        let first = self.saves(&mut versions, |memory| !copied.contains(&memory));
        let insts = [std::mem::replace(&mut self.declared, outer_arrays), first, forward, backward].concat();
        Pass { code: Block { insts, yields }, receivers: given.into_keys().collect(), copies: versions.wanted }
    }

    /// The first `handed_on` of the variables take what the pass yields, and the others add it up.
    fn backward_loop(
        &mut self,
        repeat: &Loop,
        passes: Passes,
        checkpoints: &Checkpoints,
        pass: Block,
        mut carried: Vec<Carried>,
        handed_on: usize,
    ) -> Inst {
        let (work, own) = (&mut *self.work, carried.len());
        carried.extend(passes.cursor.iter().map(|&init| work.out.carry(init)));
        let (counter, cursor): (_, Vec<Operand>) =
            (work.out.reg(Ty::I32), carried[own..].iter().map(|it| it.param.into()).collect());
        work.out.open();
        let last = work.sub(passes.count, 1);
        let number = work.sub(last, counter);
        work.out.push(Builder::copy(repeat.counter, number));
        let (pass, cursor) = checkpoints.go_back(work, repeat, number, &passes, &cursor, pass);
        work.out.extend(pass.insts);
        let next = |(k, (value, variable)): (usize, (Operand, &Carried))| {
            if k < handed_on { value } else { work.add(variable.param, value) }
        };
        let yields: Vec<Operand> = pass.yields.into_iter().zip(&carried).enumerate().map(next).chain(cursor).collect();
        let body = work.out.close(yields);
        let (body, header) =
            (work.out.renewed(body, None, []), Block { insts: Vec::new(), yields: vec![Operand::TRUE] });
        Inst::Loop(Box::new(Loop { counter, count: Some(passes.count), carried, header, body }))
    }
}

/// What the first run of a loop leaves for its backward code.
pub(super) struct Passes {
    pub count: Operand,
    /// How many bits a digit of the schedule has.
    pub bits: Operand,
    /// The last checkpoint's slot and the pass that it is before, unless all passes have one.
    pub cursor: Vec<Operand>,
}
