//! Which axis goes in lanes, how wide a vector is, and how many vectors run at once.

use rustc_hash::FxHashSet;
use vortica_ir::lanes::{Lanes, Pattern};
use vortica_ir::{Access, FieldId, Function, Inst, Reg, Ty, cost};

use super::UNKNOWN_COUNT;
use crate::abi::MAX_LANES;
use crate::vector::Features;

/// The lanes of the narrowest vector.
pub(super) const LEAST_WIDTH: i64 = 4;
/// Lanes pay in a loop where each does its own thing only if they share this many operations for each gather.
const OPERATIONS_FOR_A_GATHER: f64 = 1.5;
/// With this many operations for each access, a body waits for its own results rather than for memory.
const OPERATIONS_FOR_AN_ACCESS: f64 = 8.0;
/// In vector instructions: a body that is mostly its loop's overhead, and the longest that is worth repeating.
const SHORT_SIZE: usize = 12;
const MAX_REPEATED_SIZE: usize = 600;
/// A row must hold this many passes, or too much of it would be left to the border.
const LEAST_PASSES: i64 = 4;

/// How often one iteration does each kind of thing, with lanes along one axis.
#[derive(Default)]
pub(super) struct Profile {
    streams: f64,
    pub gathers: f64,
    /// The components of fields that are streams.
    streamed: FxHashSet<(FieldId, u32)>,
    has_updates: bool,
    /// Whether a loop must wait for its own results to know if it goes on.
    has_open_loop: bool,
    /// Whether it loads beside where it stores, and so overlaps the last pass's store, which it must wait for.
    trails_own_stores: bool,
    /// Of instructions that work on vectors, each counted once.
    size: usize,
    /// On vectors of floats, which is where lanes gain most.
    operations: f64,
    has_f64: bool,
    /// The gathers in loops whose lanes part or write apart, where each lane does its own thing.
    scalar_gathers: f64,
}

impl Profile {
    pub fn of(function: &Function, axis: usize) -> Profile {
        let lanes = Lanes::of(&function.body, function.types.len(), Some(Reg(axis as u32)));
        let is_gather = |inst: &Inst| {
            matches!(inst.plain(), Inst::Atomic { .. })
                || lanes.pattern(inst) == Some(Pattern::Gather)
                || inst.item().is_some_and(|(_, index)| !lanes.is_uniform(index))
        };
        let (mut profile, mut accesses) = (Profile::default(), [Vec::<&Access>::new(), Vec::new()]);
        cost::weigh(&function.body, 1.0, &mut |inst, times| {
            let is_vector = !inst.results().iter().all(|&reg| lanes.is_uniform(reg.into()));
            profile.size += usize::from(is_vector);
            if let Inst::Let(reg, expr) = inst
                && is_vector
            {
                let ty = function.types[reg.index()];
                profile.operations += if expr.is_pure() && ty.is_float() { times } else { 0.0 };
                profile.has_f64 |= ty == Ty::F64;
            }
            if let Inst::Loop(repeat) = inst
                && (lanes.diverges(repeat) || repeat.body.any(&mut |inst| !inst.only_computes() && is_gather(inst)))
            {
                let mut gathers = 0.0;
                cost::weigh(&repeat.body, times * cost::passes(repeat), &mut |inst, times| {
                    gathers += if is_gather(inst) { times } else { 0.0 }
                });
                profile.scalar_gathers = profile.scalar_gathers.max(gathers);
            }
            match inst {
                _ if is_gather(inst) => profile.gathers += times,
                Inst::Loop(repeat) => profile.has_open_loop |= !repeat.is_counted() || lanes.diverges(repeat),
                _ if lanes.pattern(inst) == Some(Pattern::Stream) => {
                    profile.streams += times;
                    profile.streamed.extend(inst.access().map(|access| (access.field, access.component)));
                }
                _ => {}
            }
            profile.has_updates |= matches!(inst.plain(), Inst::Atomic { .. });
            accesses[usize::from(inst.written().is_some())].extend(inst.access());
        });
        let [loads, stores] = accesses;
        let is_beside =
            |load: &Access, store: &Access| load.field == store.field && load.index.last() != store.index.last();
        profile.trails_own_stores = profile.size <= MAX_REPEATED_SIZE
            && profile.gathers <= profile.streams
            && stores.iter().any(|store| loads.iter().any(|load| is_beside(load, store)));
        profile
    }

    /// Of one iteration, in instructions. A thread that runs a light launch alone must fetch what the others' caches
    /// hold, and they must fetch it back. That does not outweigh sharing a scatter.
    pub fn cost_of_memory(&self) -> f64 {
        if self.has_updates { 0.0 } else { self.streamed.len() as f64 }
    }

    /// How many vectors run at once along an axis with that count; 0 for scalar code.
    pub fn groups(&self, count: Option<i64>, features: Features) -> usize {
        let length = count.unwrap_or(UNKNOWN_COUNT);
        if length < LEAST_WIDTH || self.scalar_gathers * OPERATIONS_FOR_A_GATHER > self.operations {
            return 0;
        }
        // More vectors fill the time that one spends waiting. In other code they only push values out of the registers.
        let is_arithmetic =
            self.operations >= OPERATIONS_FOR_AN_ACCESS * (self.streams + self.gathers) && !self.has_f64;
        let wanted = match self.size {
            size if self.trails_own_stores && size <= features.registers => 4,
            ..=SHORT_SIZE => 2,
            ..=MAX_REPEATED_SIZE if self.has_open_loop || self.trails_own_stores || is_arithmetic => 2,
            _ => 1,
        };
        let fitting = (length / LEAST_PASSES).clamp(1, MAX_LANES as i64) as usize / features.width;
        1 << fitting.clamp(1, wanted).ilog2()
    }
}

/// The axis along which most accesses are streams, among those long enough to fill a vector.
pub(super) fn choose_axis(function: &Function, counts: &[Option<i64>]) -> Option<usize> {
    let last = counts.len().checked_sub(1)?;
    let long = (0..counts.len()).filter(|&axis| counts[axis].is_none_or(|count| count >= LEAST_WIDTH));
    let scored = long.map(|axis| (if last == 0 { 0.0 } else { Profile::of(function, axis).streams }, axis));
    Some(scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(last, |(_, axis)| axis))
}

/// The narrowest that takes a row, or the longest row of a team's loops, in one vector.
pub(super) fn choose_width(function: &Function, mut count: Option<i64>, is_team: bool, widest: usize) -> usize {
    if is_team {
        count = None;
        function.body.walk(&mut |inst| {
            if let Inst::Forall(inner) = inst {
                count = count.max(inner.axes[inner.lane_axis()].count.integer());
            }
        });
    }
    count.map_or(widest, |count| (count.clamp(LEAST_WIDTH, widest as i64) as usize).next_power_of_two())
}
