//! What an iteration read after a write of the same launch cannot be read again, so the first run records it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Reverse;
use crate::derivative::memory::{Memory, written};
use crate::derivative::reels::{self, Reels, Tape};
use crate::derivative::tape::{self, Nest, Track, Tracks};
use crate::derivative::work::Work;
use crate::{Axis, Block, Builder, Expr, FieldId, Inst, Module, Reg};

#[derive(Default)]
pub(super) struct Recording {
    tracks: Tracks,
    /// By the same numbers.
    tapes: BTreeMap<usize, Tape>,
    /// The active fields that the launch reads after its own writes. They have adjoints by the time that those are undone.
    pub read_back: BTreeSet<FieldId>,
}

impl Recording {
    /// It also gives the launch's body with a load from a tape for each result that cannot be had again.
    pub fn of(reverse: &mut Reverse, axes: &[Axis], body: &Block) -> (Block, Recording) {
        let (fleeting, activity) = (fleeting(reverse.work.module, body), &mut reverse.activity);
        let (mut body, mut recording, mut reels) = (body.clone(), Recording::default(), Reels::default());
        Nest::rewrite(reverse.work, axes, &mut body, &mut |work, mut inst, nest| {
            let Some(&result) = inst.results().first().filter(|reg| fleeting.contains(reg)) else {
                return work.out.push(inst);
            };
            let (ty, track) = (work.out.ty(result.into()), Track::new(work, &mut reels, nest));
            let (tape, original, linked) = (track.tape(work, &mut reels, ty), work.out.reg(ty), work.out.reg(ty));
            if activity.has(result) {
                activity.regs.extend([original, linked]);
                recording.read_back.extend(inst.fields());
            }
            inst.each_definition_mut(|reg| *reg = original);
            work.out.push(inst);
            let position = track.step(work);
            let value = tape.get(work, position);
            work.link(linked, value, Some(original.into()));
            work.out.push(Builder::copy(result, linked.into()));
            recording.tapes.insert(nest.number, tape);
            recording.tracks.insert(nest.number, track);
        });
        reverse.lengths.extend(recording.tracks.values().filter_map(Track::cursor).map(|cursor| (cursor, 1)));
        body.insts
            .splice(0..0, reverse.work.code(|work| recording.tracks.values().for_each(|track| track.begin(work))));
        (body, recording)
    }

    /// Whether the size of each tape is known before the launch.
    pub fn is_bounded(&self) -> bool {
        self.tracks.values().all(|track| track.cursor().is_none())
    }

    /// The launch, filling the tapes that its backward code reads.
    pub fn first_run(mut self, work: &mut Work, launch: Inst, backward: &Block) -> Vec<Inst> {
        let is_read = |tape: Tape| backward.any(&mut |inst| inst.fields().any(|field| field == tape.own_field()));
        self.tracks.retain(|number, _| is_read(self.tapes[number]));
        work.code(|work| {
            if let Inst::Forall(forall) = &launch {
                tape::rehearse(work, &self.tracks, forall);
            }
            let sizes = Vec::from_iter(self.tracks.iter().map(|(number, it)| (self.tapes[number], it.size(work))));
            reels::lay_out(work, sizes);
            let mut code = Block { insts: vec![launch], yields: Vec::new() };
            let body = if let [Inst::Forall(forall)] = &mut code.insts[..] { &mut forall.body } else { &mut code };
            tape::record(work, &self.tracks, body, &mut |work, inst, number, position| {
                self.tapes[&number].set(work, position, inst.results()[0]);
            });
            work.out.extend(code.insts);
        })
    }
}

/// The results that depend on the launch's own writes.
fn fleeting(module: &Module, body: &Block) -> FxHashSet<Reg> {
    fn note(inst: &Inst, module: &Module, changed: &mut FxHashSet<(Memory, u32)>) {
        match inst.written() {
            Some(access) => changed.extend(scalars(module, access.field, inst.components())),
            None => changed.extend(
                inst.fields().filter(|_| inst.writes().next().is_some()).flat_map(|it| scalars(module, it, &[0])),
            ),
        }
    }
    fn scalars(module: &Module, field: FieldId, components: &[u32]) -> Vec<(Memory, u32)> {
        let memory = Memory::of(module, field);
        components.iter().map(|&component| (memory, if memory.field().is_some() { component } else { 0 })).collect()
    }
    let (mut changed, mut fleeting, trees) = (FxHashSet::default(), FxHashSet::default(), written(module, &body.insts));
    body.walk(&mut |inst| {
        let is_fleeting = match inst.plain() {
            Inst::Let(_, Expr::Load(access)) => {
                scalars(module, access.field, inst.components()).iter().any(|it| changed.contains(it))
            }
            Inst::Sparse(sparse) => trees.contains(&Memory::of(module, sparse.field)),
            other => matches!(other, Inst::Atomic { .. }),
        };
        fleeting.extend(inst.results().into_iter().filter(|_| is_fleeting));
        match inst {
            // An earlier pass has made all of its writes.
            Inst::Loop(_) => inst.walk(&mut |inner| note(inner, module, &mut changed)),
            _ => note(inst, module, &mut changed),
        }
    });
    fleeting
}
