//! Tapes, which keep one scalar for each time that an instruction runs inside one launch.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::memory::{Memory, written};
use super::reels::{self, Reels, TOO_LONG, Tape};
use super::stash::Stash;
use super::work::Work;
use crate::{Axis, Block, Emit, Field, FieldId, Forall, Inst, Operand, ReduceOp, Reg, Role, Ty};

/// Where an instruction stands in a launch.
#[derive(Clone, Default)]
pub(super) struct Nest {
    /// Counts the launch's instructions that hold no others.
    pub number: usize,
    /// The index and the count of each axis, the last first. Neighbouring iterations then write neighbouring scalars.
    axes: Vec<(Reg, Operand)>,
    /// Each loop's counter, with its count if that is known before the launch.
    loops: Vec<(Reg, Option<Operand>)>,
}

type Rewrite<'r> = &'r mut dyn FnMut(&mut Work, Inst, &Nest);

impl Nest {
    /// Replaces each instruction without blocks with what `rewrite` adds to the work. The block is the body of a
    /// `forall` with these axes, or serial code.
    pub fn rewrite(work: &mut Work, axes: &[Axis], block: &mut Block, rewrite: Rewrite) {
        let mut inner: FxHashSet<Reg> = axes.iter().map(|axis| axis.index).collect();
        block.walk_mut(&mut |inst| inst.each_definition_mut(|reg| _ = inner.insert(*reg)));
        let mut nest =
            Nest { axes: axes.iter().rev().map(|axis| (axis.index, axis.count)).collect(), ..Nest::default() };
        nest.block(work, &inner, block, rewrite);
    }

    fn block(&mut self, work: &mut Work, inner: &FxHashSet<Reg>, block: &mut Block, rewrite: Rewrite) {
        work.out.open();
        for mut inst in std::mem::take(&mut block.insts) {
            if inst.blocks().next().is_none() {
                rewrite(work, inst, self);
                self.number += 1;
                continue;
            }
            let outer = self.loops.len();
            if let Inst::Loop(repeat) = &inst {
                let count = repeat.count.filter(|count| count.reg().is_none_or(|reg| !inner.contains(&reg)));
                self.loops.push((repeat.counter, count));
            }
            inst.blocks_mut().for_each(|block| self.block(work, inner, block, rewrite));
            self.loops.truncate(outer);
            work.out.push(inst);
        }
        block.insts = work.out.close(Vec::new()).insts;
    }
}

/// The positions that the runs of one instruction have in tapes.
pub(super) struct Track {
    /// The counters and counts of which a position is made, the least significant first.
    digits: Vec<(Reg, Operand)>,
    /// If a loop has no such count. The digits then lead to an iteration's own stretch of the tapes.
    measured: Option<Measured>,
}

/// A rehearsal of the launch counts each iteration's runs.
#[derive(Clone, Copy)]
struct Measured {
    /// An array of one item: the next position.
    cursor: Reg,
    starts: Tape,
    ends: Tape,
    total: FieldId,
}

/// By the numbers of their instructions.
pub(super) type Tracks = BTreeMap<usize, Track>;

impl Track {
    pub fn new(work: &mut Work, reels: &mut Reels, nest: &Nest) -> Track {
        let loops: Option<Vec<_>> = nest.loops.iter().map(|&(counter, count)| Some((counter, count?))).collect();
        let least = |digits: &Vec<(Reg, Operand)>| {
            digits.iter().filter_map(|it| it.1.integer()).map(|it| it as f64).product::<f64>()
        };
        let digits =
            loops.map(|loops| [&nest.axes[..], &loops].concat()).filter(|it| least(it) <= Field::MAX_AXIS.into());
        let mut track = Track { digits: digits.clone().unwrap_or(nest.axes.clone()), measured: None };
        if digits.is_none() {
            let total =
                work.module.add_field(Field::of_scalars("tape.total".into(), Ty::I32, Vec::new(), Role::Scratch));
            let [starts, ends] = [(); 2].map(|()| reels.tape(work, "tape.bounds", Ty::I32, track.constant_size()));
            track.measured = Some(Measured { cursor: work.out.reg(Ty::I32), starts, ends, total });
        }
        track
    }

    /// The local array that it needs, if it is measured.
    pub fn cursor(&self) -> Option<Reg> {
        self.measured.map(|measured| measured.cursor)
    }

    /// It must be laid out for [`Track::size`] before the launch.
    pub fn tape(&self, work: &mut Work, reels: &mut Reels, ty: Ty) -> Tape {
        reels.tape(work, "tape", ty, self.constant_size())
    }

    fn constant_size(&self) -> Option<u32> {
        let times = |size: u32, &(_, count): &(Reg, Operand)| size.checked_mul(count.integer()?.max(0) as u32);
        self.digits.iter().try_fold(1, times).filter(|&size| size < Field::MAX_AXIS && self.measured.is_none())
    }

    /// How many scalars a tape needs.
    pub fn size(&self, work: &mut Work) -> Operand {
        let Some(measured) = self.measured else { return self.product(work) };
        let total = work.get(measured.total, &[]);
        work.add(total, 1)
    }

    fn product(&self, work: &mut Work) -> Operand {
        let (mut size, mut exact) = (Operand::from(1), Operand::from(1f32));
        for &(_, count) in &self.digits {
            let count = work.greatest(count, 0);
            let real = work.out.convert(count, Ty::F32);
            (size, exact) = (work.mul(size, count), work.mul(exact, real));
        }
        let fits = work.less(exact, Field::MAX_AXIS as f32);
        work.fault_unless(fits, TOO_LONG);
        size
    }

    fn number(&self, work: &mut Work) -> Operand {
        work.flat_position(self.digits.iter().rev().copied())
    }

    /// It stands at the top of an iteration.
    pub fn begin(&self, work: &mut Work) {
        let Some(Measured { cursor, starts, .. }) = self.measured else { return };
        let iteration = self.number(work);
        let start = starts.get(work, iteration);
        work.out.push(Inst::Array(cursor, vec![start]));
    }

    /// Gives the position of this run of the instruction.
    pub fn step(&self, work: &mut Work) -> Operand {
        let Some(Measured { cursor, total, .. }) = self.measured else { return self.number(work) };
        let (position, spare) = (count_run(work, cursor), work.get(total, &[]));
        work.least(position, spare)
    }

    /// It stands at the end of an iteration that fills the tapes.
    fn end(&self, work: &mut Work) {
        let Some(Measured { cursor, ends, .. }) = self.measured else { return };
        let (iteration, reached) = (self.number(work), work.item(cursor, 0.into()));
        let expected = ends.get(work, iteration);
        let repeats = work.equal(reached, expected);
        work.fault_unless(repeats, "this loop depends on the order of its iterations, so it cannot be differentiated");
    }
}

fn count_run(work: &mut Work, cursor: Reg) -> Operand {
    let position = work.item(cursor, 0.into());
    let next = work.add(position, 1);
    work.set_item(cursor, 0.into(), next);
    position
}

/// Lets a launch's body call `record` after each instruction that has a track, with its number and its position.
pub(super) fn record(
    work: &mut Work,
    tracks: &Tracks,
    body: &mut Block,
    record: &mut dyn FnMut(&mut Work, &Inst, usize, Operand),
) {
    Nest::rewrite(work, &[], body, &mut |work, inst, nest| {
        work.out.push(inst.clone());
        if let Some(track) = tracks.get(&nest.number) {
            let position = track.step(work);
            record(work, &inst, nest.number, position);
        }
    });
    body.insts.splice(0..0, work.code(|work| tracks.values().for_each(|track| track.begin(work))));
    body.insts.extend(work.code(|work| tracks.values().for_each(|track| track.end(work))));
}

/// Runs the launch to measure the tracks that need it, and then undoes what that wrote.
pub(super) fn rehearse(work: &mut Work, tracks: &Tracks, forall: &Forall) {
    let measured: Vec<(&Track, Measured)> =
        tracks.values().filter_map(|track| Some((track, track.measured?))).collect();
    if measured.is_empty() {
        return;
    }
    let changed =
        written(work.module, &forall.body.insts).into_iter().filter(|memory| !matches!(memory, Memory::Array(_)));
    let stashes: Vec<Stash> = changed.map(|memory| Stash::new(work, memory, 0, 1)).collect();
    stashes.iter().for_each(|stash| stash.save_once(work));
    let mut body = forall.body.clone();
    Nest::rewrite(work, &[], &mut body, &mut |work, inst, nest| {
        work.out.extend(Vec::from_iter((!matches!(inst, Inst::Print { .. } | Inst::Reduce(..))).then_some(inst)));
        tracks.get(&nest.number).and_then(Track::cursor).into_iter().for_each(|cursor| _ = count_run(work, cursor));
    });
    let iterations = measured[0].0.product(work);
    reels::lay_out(work, measured.iter().flat_map(|(_, it)| [(it.starts, iterations), (it.ends, iterations)]));
    for &(track, Measured { cursor, starts, ends, total }) in &measured {
        work.set(total, &[], 0);
        body.insts.insert(0, Inst::Array(cursor, vec![0.into()]));
        body.insts.extend(work.code(|work| {
            let (iteration, runs) = (track.number(work), work.item(cursor, 0.into()));
            let start = work.atomic(ReduceOp::Add, total, &[], runs);
            let end = work.add(start, runs);
            let fits = work.below(end, Field::MAX_AXIS as i32);
            work.fault_unless(fits, TOO_LONG);
            starts.set(work, iteration, start);
            ends.set(work, iteration, end);
        }));
    }
    let launch = Inst::Forall(Box::new(Forall { axes: forall.axes.clone(), reductions: Vec::new(), body, ..*forall }));
    work.repeat_block(Block { insts: vec![launch], yields: Vec::new() }, []);
    stashes.iter().for_each(|stash| stash.restore(work, 0.into()));
}
