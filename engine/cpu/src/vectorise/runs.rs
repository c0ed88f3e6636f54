//! Finds accesses to neighbouring words, which can share one wider access in each lane.

use smallvec::{SmallVec, smallvec};
use vortica_ir::{Block, FieldId, Inst, ReduceOp, Ty};

use super::Emitter;
use super::addresses::Bases;

/// The most words that one access takes.
const MAX_WORDS: i64 = 4;
/// Runs that may still grow. More would keep values waiting in registers, and make the search slow.
const MAX_OPEN_RUNS: usize = 32;

/// Accesses with the number of the word that each takes, from 0 up. Only loads may skip a word.
pub(super) type Run<'a> = SmallVec<[(usize, &'a Inst); 1]>;

struct Open {
    /// Where the run is done: loads with their first, and writes with their last.
    position: usize,
    field: FieldId,
    bases: Bases,
    /// Of the first word, in bytes.
    displacement: i64,
}

impl Emitter<'_, '_> {
    /// The block's instructions in the order in which they are done.
    pub(super) fn runs<'b>(&self, block: &'b Block) -> Vec<Run<'b>> {
        let (mut runs, mut open): (Vec<Run>, Vec<Open>) = (Vec::with_capacity(block.insts.len()), Vec::new());
        for inst in &block.insts {
            let place = self.place(inst, runs.len());
            if !open.is_empty() {
                inst.walk(&mut |access| {
                    open.retain(|run| !self.ends(run, &runs[run.position], access, place.as_ref()))
                });
            }
            let word = |run: &Open| self.word_in(run, &runs[run.position], inst, place.as_ref()?);
            match open.iter().enumerate().find_map(|(k, run)| Some((k, word(run)?))) {
                Some((k, word)) => {
                    if inst.written().is_some() {
                        let earlier = std::mem::take(&mut runs[open[k].position]);
                        open[k].position = runs.len();
                        runs.push(earlier);
                    }
                    runs[open[k].position].push((word, inst));
                }
                None => {
                    runs.push(smallvec![(0, inst)]);
                    open.drain(..open.len().saturating_sub(MAX_OPEN_RUNS));
                    open.extend(place);
                }
            }
        }
        runs.retain(|run| !run.is_empty());
        runs
    }

    /// Of an access to a word that is neither shared by the lanes nor a stream.
    fn place(&self, inst: &Inst, position: usize) -> Option<Open> {
        let access = inst.access().filter(|_| self.groups > 0 && inst.selected().is_none())?;
        let is_plain = match *inst {
            Inst::Atomic { op, old, .. } => op == ReduceOp::Add && old.is_none() && self.has_field_alone(access),
            _ => true,
        };
        let component = self.component(access);
        if !is_plain || component.bytes() != 4 || matches!(self.even_stride(access), Some(0 | 4)) {
            return None;
        }
        let (bases, displacement) = self.split_indices(access);
        Some(Open { position, field: access.field, bases, displacement })
    }

    /// Whether the run cannot be moved past `inst`, which may touch one of its words.
    fn ends(&self, open: &Open, run: &Run, inst: &Inst, place: Option<&Open>) -> bool {
        let is_write = run[0].1.written().is_some();
        // An atomic update may publish what was stored before it, or fetch what another thread published.
        if matches!(inst.plain(), Inst::Atomic { old: Some(_), .. }) {
            return true;
        }
        if inst.access().is_none_or(|access| access.field != open.field) || !(is_write || inst.written().is_some()) {
            return false;
        }
        let bytes = 4 * if is_write { run.len() as i64 } else { MAX_WORDS };
        place.is_none_or(|place| {
            place.bases != open.bases || (0..bytes).contains(&place.displacement.wrapping_sub(open.displacement))
        })
    }

    /// The word of the run that `inst` can take.
    fn word_in(&self, open: &Open, run: &Run, inst: &Inst, place: &Open) -> Option<usize> {
        let (first, distance) = (run[0].1, place.displacement.wrapping_sub(open.displacement));
        let is_near = place.field == open.field && place.bases == open.bases && (0..4 * MAX_WORDS).contains(&distance);
        let word = distance as usize / 4;
        let ty = |inst: &Inst| inst.access().map_or(Ty::Bool, |access| self.component(access).ty);
        let fits = match (first, inst) {
            (Inst::Let(..), Inst::Let(..)) => true,
            (Inst::Store(..), Inst::Store(..)) => word == run.len(),
            // Updates that overlap only in part would wait for each other's stores.
            (Inst::Atomic { access: a, .. }, Inst::Atomic { access: b, .. }) => {
                word == run.len() && a.index == b.index && ty(first) == ty(inst)
            }
            _ => false,
        };
        (is_near && fits && distance % 4 == 0).then_some(word)
    }
}
