//! The least, the greatest and the product of what many iterations give.
//!
//! The loop runs as it was written, and leaves its terms on tapes. Sums of those terms then stand in for the results as
//! far as derivatives go. Terms that tie share the derivative equally.

use std::collections::BTreeMap;

use super::activity::Activity;
use super::claims;
use super::reels::{self, Reels, Tape};
use super::tape::{self, Nest, Track, Tracks};
use super::work::Work;
use crate::{Access, BinaryOp, Element, Emit, Expr, FieldId, Forall, Inst, Operand, ReduceOp, ReductionId, Ty};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Reduction(u32),
    Component(FieldId, u32),
}

/// What one instruction gave to a target.
struct Record {
    op: ReduceOp,
    /// Of the instruction, in its launch.
    number: usize,
    /// Of the tapes.
    size: Operand,
    /// Whether it ran.
    hits: Tape,
    terms: Tape,
    index: Vec<Tape>,
}

impl Record {
    fn tapes(&self) -> impl Iterator<Item = Tape> {
        [self.hits, self.terms].into_iter().chain(self.index.iter().copied())
    }
}

/// Adds the loop to the current block, with what gives its results their derivatives.
pub(super) fn linearise(work: &mut Work, activity: &Activity, mut forall: Forall) {
    claims::untangle(work, activity, &mut forall);
    let (mut records, tracks) = find(work, activity, &mut forall);
    tape::rehearse(work, &tracks, &forall);
    records.values_mut().flatten().for_each(|record| record.size = tracks[&record.number].size(work));
    reels::lay_out(work, records.values().flatten().flat_map(|record| record.tapes().map(|tape| (tape, record.size))));
    for record in records.values().flatten() {
        work.each(&[record.size], |work, at| record.hits.set(work, at[0], 0));
    }
    tape::record(work, &tracks, &mut forall.body, &mut |work, inst, number, at| {
        let record = records.values().flatten().find(|record| record.number == number).expect("it has a track");
        let (Inst::Reduce(_, term) | Inst::Atomic { value: term, .. }) = *inst.plain() else {
            unreachable!("it gives a term")
        };
        let values =
            [1.into(), term].into_iter().chain(inst.access().into_iter().flat_map(|access| access.index.clone()));
        record.tapes().zip(values).for_each(|(tape, value)| tape.set(work, at, value));
    });
    let mut after = Vec::new();
    for (&target, records) in &records {
        after.extend(match target {
            Target::Reduction(id) => {
                let reduction = forall.reductions.iter_mut().find(|it| it.id == ReductionId(id)).expect("it is listed");
                let ty = work.out.ty(reduction.total.into());
                let linked = std::mem::replace(&mut reduction.total, work.out.reg(ty));
                work.code(|work| {
                    let stand_in = of_reduction(work, records, reduction.total.into());
                    work.link(linked, reduction.total.into(), Some(stand_in));
                })
            }
            Target::Component(field, component) => {
                let before = scalars_like(work, field, component);
                work.fill(before, field, |work, index| vec![load(work, field, component, index)]);
                work.code(|work| of_component(work, records, (field, component), before))
            }
        });
    }
    work.out.push(Inst::Forall(forall.into()));
    work.out.extend(after);
}

fn find(work: &mut Work, activity: &Activity, forall: &mut Forall) -> (BTreeMap<Target, Vec<Record>>, Tracks) {
    let (mut records, mut tracks) = (BTreeMap::<_, Vec<Record>>::new(), Tracks::new());
    let (reductions, mut reels) = (forall.reductions.clone(), Reels::default());
    Nest::rewrite(work, &forall.axes, &mut forall.body, &mut |work, inst, nest| {
        work.out.push(inst.clone());
        let (target, op, term, index) = match *inst.plain() {
            Inst::Reduce(id, term)
                if let Some(it) =
                    reductions.iter().find(|it| it.id == id && it.op != ReduceOp::Add && activity.has(it.total)) =>
            {
                (Target::Reduction(id.0), it.op, term, &[][..])
            }
            Inst::Atomic { op, ref access, value, .. } if op != ReduceOp::Add && activity.is_reached_by(&inst) => {
                (Target::Component(access.field, access.component), op, value, &access.index[..])
            }
            _ => return,
        };
        let track = tracks.entry(nest.number).or_insert(Track::new(work, &mut reels, nest));
        let (hits, terms) = (track.tape(work, &mut reels, Ty::I32), track.tape(work, &mut reels, work.out.ty(term)));
        let index = index.iter().map(|_| track.tape(work, &mut reels, Ty::I32)).collect();
        records.entry(target).or_default().push(Record { op, number: nest.number, size: 0.into(), hits, terms, index });
    });
    (records, tracks)
}

fn load(work: &mut Work, field: FieldId, component: u32, index: &[Operand]) -> Operand {
    let ty = work.module[field].components[component as usize].ty;
    work.out.define(ty, Expr::Load(Access { field, index: index.into(), component }))
}

fn scalars_like(work: &mut Work, field: FieldId, component: u32) -> FieldId {
    let ty = work.module[field].components[component as usize].ty;
    work.field_like(field, "part", Element::scalar(ty))
}

/// What a term adds to each of the totals that [`stand_in`] takes. `outcome` is the result of all the terms.
fn parts(work: &mut Work, op: ReduceOp, term: Operand, outcome: Operand) -> Vec<(ReduceOp, Operand)> {
    let (zero, one) = (work.zero(term), work.out.number_like(term, 1.0));
    if op.is_reduction() {
        let wins = work.equal(term, outcome);
        return [one, term].map(|part| (ReduceOp::Add, work.out.select(wins, part, zero))).into();
    }
    let factor = if op == ReduceOp::Div { work.out.binary(BinaryOp::Div, one, term) } else { term };
    let (is_zero, fixed) = (work.equal(factor, zero), work.frozen(factor));
    let ratio = work.out.binary(BinaryOp::Div, factor, fixed);
    let choices = [
        (ReduceOp::Add, one, zero),
        (ReduceOp::Mul, one, fixed),
        (ReduceOp::Add, zero, ratio),
        (ReduceOp::Add, factor, zero),
    ];
    choices.map(|(op, if_zero, otherwise)| (op, work.out.select(is_zero, if_zero, otherwise))).into()
}

/// A value with the derivative of the outcome.
fn stand_in(work: &mut Work, totals: &[Operand]) -> Operand {
    let (zero, one) = (work.zero(totals[0]), work.out.number_like(totals[0], 1.0));
    let &[zeros, product, ratios, lone] = totals else {
        let winners = work.greatest(totals[0], one);
        return work.out.binary(BinaryOp::Div, totals[1], winners);
    };
    let (has_none, has_one) = (work.equal(zeros, zero), work.equal(zeros, one));
    let with_zeros = work.out.select(has_one, lone, zero);
    let factor = work.out.select(has_none, ratios, with_zeros);
    work.mul(product, factor)
}

fn of_reduction(work: &mut Work, records: &[Record], outcome: Operand) -> Operand {
    let mut totals = [work.zero(outcome); 2];
    for record in records {
        let zeros = [work.zero(outcome); 2];
        let more = work.reduce_all(&[record.size], work.section.site, ReduceOp::Add, |work, at| {
            let hit = record.hits.get(work, at[0]);
            let has_run = work.unequal(hit, 0);
            work.or_else(has_run, &zeros, |work| {
                let term = record.terms.get(work, at[0]);
                parts(work, record.op, term, outcome).into_iter().map(|(_, part)| part).collect()
            })
        });
        totals = [0, 1].map(|k| work.add(totals[k], more[k]));
    }
    stand_in(work, &totals)
}

fn of_component(work: &mut Work, records: &[Record], (field, component): (FieldId, u32), before: FieldId) {
    let (counts, mut totals) = (work.counts(field), Vec::new());
    let first = if records[0].op == ReduceOp::Div { ReduceOp::Mul } else { records[0].op };
    work.each(&counts, |work, index| {
        let (term, outcome) = (work.get(before, index), load(work, field, component, index));
        for (_, part) in parts(work, first, term, outcome) {
            totals.push(scalars_like(work, field, component));
            work.set(totals[totals.len() - 1], index, part);
        }
    });
    let scalar = work.module[field].components[component as usize];
    for record in records {
        work.each(&[record.size], |work, at| {
            let hit = record.hits.get(work, at[0]);
            let has_run = work.unequal(hit, 0);
            work.when(has_run, |work| {
                let index: Vec<Operand> = record.index.iter().map(|tape| tape.get(work, at[0])).collect();
                let (term, outcome) = (record.terms.get(work, at[0]), load(work, field, component, &index));
                let term = work.rounded_for(scalar, term);
                for (&field, (op, value)) in totals.iter().zip(parts(work, record.op, term, outcome)) {
                    let access = Access { field, index: index[..].into(), component: 0 };
                    work.out.push(Inst::Atomic { op, access, value, old: None });
                }
            });
        });
    }
    work.each(&counts, |work, index| {
        let is_stored = work.is_stored(field, index);
        work.when(is_stored, |work| {
            let totals: Vec<Operand> = totals.iter().map(|&total| work.get(total, index)).collect();
            let (stand_in, outcome, linked) =
                (stand_in(work, &totals), load(work, field, component, index), work.out.reg(scalar.ty));
            work.link(linked, outcome, Some(stand_in));
            work.out.push(Inst::Store(Access { field, index: index.into(), component }, linked.into()));
        });
    });
}
