//! Chooses how a kernel runs: which axis goes in lanes and how many, where its interior is, and how it scatters.

mod writes;

use vortica_ir::lanes::{Lanes, Pattern};
use vortica_ir::passes::{Interval, interior, specialise};
use vortica_ir::plan::Kernel;
use vortica_ir::{FieldId, Function, Inst, Operand, Reg, cost};

pub use self::writes::Scatter;
use self::writes::{can_blend, choose_scatter, has_one_writer};
use crate::abi::MAX_LANES;
use crate::schedule;
use crate::vector::Features;

/// The lanes of the narrowest vector.
const LEAST_WIDTH: i64 = 4;
/// In vector instructions: the longest body that runs two vectors of lanes at once, without and with an open loop.
const MAX_DOUBLED_SIZE: usize = 12;
const MAX_DOUBLED_LOOP_SIZE: usize = 128;
/// A border that is no more than this share of the iterations is not worth the long code of gathers.
const SLIGHT_BORDER: f64 = 1.0 / 256.0;
/// Lanes pay in such a loop only if they share this many operations for each gather.
const OPERATIONS_FOR_A_GATHER: f64 = 1.5;
const MAX_TILE_WIDTH: i64 = 32;
/// Memory and gathers keep wider vectors from going faster in proportion.
const MAX_SHARING: usize = 8;
/// A processor runs about twice as many scalar instructions in a cycle.
const SCALAR_SHARING: usize = 2;
/// What an axis is taken to count when that is not a constant.
const UNKNOWN_COUNT: i64 = 1 << 16;
/// A loop of unknown length may be far longer than it is taken to be. Sharing out a short launch costs a
/// microsecond, and leaving a long one to one thread costs all the other cores.
const UNKNOWN_LOOP_MARGIN: f64 = 16.0;

/// One form of the kernel's body.
pub struct Version {
    pub function: Function,
    /// Vectors of lanes that run at once; 0 for scalar code.
    pub groups: usize,
    /// The lanes of a vector.
    pub width: usize,
    /// Then iterations run one at a time, and the lanes are for the loops inside them.
    pub is_team: bool,
}

impl Version {
    pub fn lanes(&self) -> usize {
        if self.is_team { 1 } else { (self.groups * self.width).max(1) }
    }
}

pub struct Strategy {
    /// The processor's, with vectors no wider than the rows can fill.
    pub features: Features,
    /// None for serial code.
    pub lane_axis: Option<usize>,
    /// For whole vectors of iterations inside `interior`.
    pub inner: Version,
    pub interior: Vec<Interval>,
    /// For all other iterations, if there can be any.
    pub border: Option<Version>,
    /// Of each field.
    pub scatters: Vec<Scatter>,
    /// Of each field: whether the code may rewrite what idle lanes hold, since no other thread writes that.
    pub blends: Vec<bool>,
    /// Of one iteration, in instructions that its lanes share.
    pub cost: f64,
    pub is_threaded: bool,
}

impl Strategy {
    pub fn choose(kernel: &Kernel, mut features: Features, threads: usize) -> Strategy {
        let counts = kernel.constant_counts();
        let whole = kernel.axis_intervals();
        let is_team = kernel.has_teams();
        // Rows as short as a tile's have no room for a border and an interior.
        let is_short =
            |count: &Option<i64>| count.is_some_and(|count| count <= MAX_TILE_WIDTH && count % LEAST_WIDTH == 0);
        let mut interior = if is_team || counts.last().is_some_and(is_short) {
            whole.clone()
        } else {
            interior(&kernel.function, &counts)
        };
        let function = specialise(&kernel.function, &interior);
        let lane_axis = if is_team { counts.len().checked_sub(1) } else { choose_axis(&function, &counts) };
        features.width = choose_width(&function, lane_axis.and_then(|axis| counts[axis]), is_team, features.width);
        let (width, profile) =
            (features.width, lane_axis.filter(|_| !is_team).map(|axis| (axis, Profile::of(&function, axis))));
        let groups = profile
            .as_ref()
            .map_or(usize::from(is_team), |(axis, profile)| choose_groups(profile, counts[*axis], features));
        let inner = Version { function, groups, width, is_team };
        let border = profile.and_then(|(axis, profile)| {
            let length = counts[axis].unwrap_or(UNKNOWN_COUNT);
            let is_slight = interior == whole && inner.lanes() as f64 <= SLIGHT_BORDER * length as f64;
            let groups = usize::from(inner.groups > 0 && !(is_slight && profile.gathers > 0.0));
            let is_tiled = interior == whole && counts[axis].is_some_and(|count| count % inner.lanes() as i64 == 0);
            if groups > 0 {
                interior[axis].low = (interior[axis].low as u64).next_multiple_of(width as u64) as i64;
            }
            (!is_tiled).then(|| Version { function: specialise(&kernel.function, &whole), groups, width, is_team })
        });
        let has_unknown_loop = inner
            .function
            .body
            .any(&mut |inst| matches!(inst, Inst::Loop(repeat) if repeat.count.and_then(Operand::integer).is_none()));
        let shared = if inner.groups > 0 { width.min(MAX_SHARING) } else { SCALAR_SHARING };
        let cost = cost::instructions(&inner.function.body) / shared as f64
            * if has_unknown_loop { UNKNOWN_LOOP_MARGIN } else { 1.0 };
        let iterations: f64 = counts.iter().map(|count| count.unwrap_or(UNKNOWN_COUNT).max(0) as f64).product();
        let is_small = counts.iter().all(Option::is_some) && schedule::chunk_count(iterations * cost) == 1;
        let is_threaded = threads > 1 && !is_small && lane_axis.is_some();
        let fields = || (0..kernel.fields.len() as u32).map(FieldId);
        let scatter =
            |field| if is_threaded { choose_scatter(kernel, field, iterations, threads) } else { Scatter::Alone };
        let is_blended = |field: FieldId, axis: usize| {
            can_blend(kernel, &inner.function, field, axis, interior[axis])
                && border.as_ref().is_none_or(|border| has_one_writer(kernel, &border.function, field))
        };
        let blends = fields().map(|field| lane_axis.is_some_and(|axis| !is_team && is_blended(field, axis)));
        Strategy {
            features,
            lane_axis,
            blends: blends.collect(),
            inner,
            interior,
            border,
            scatters: fields().map(scatter).collect(),
            cost,
            is_threaded,
        }
    }
}

/// How often one iteration does each kind of thing, with lanes along one axis.
#[derive(Default)]
struct Profile {
    streams: f64,
    gathers: f64,
    /// Whether a loop must wait for its own results to know if it goes on.
    has_open_loop: bool,
    /// Of instructions that work on vectors, each counted once.
    size: usize,
    /// On vectors of floats, which is where lanes gain most.
    operations: f64,
    /// The gathers in loops whose lanes part or write apart, where each lane does its own thing.
    scalar_gathers: f64,
}

impl Profile {
    fn of(function: &Function, axis: usize) -> Profile {
        let lanes = Lanes::of(&function.body, function.types.len(), Some(Reg(axis as u32)));
        let is_gather = |inst: &Inst| {
            matches!(inst.plain(), Inst::Atomic { .. })
                || lanes.pattern(inst) == Some(Pattern::Gather)
                || inst.item().is_some_and(|(_, index)| !lanes.is_uniform(index))
        };
        let mut profile = Profile::default();
        cost::weigh(&function.body, 1.0, &mut |inst, times| {
            let is_vector = !inst.results().iter().all(|&reg| lanes.is_uniform(reg.into()));
            profile.size += usize::from(is_vector);
            let is_float =
                matches!(inst, Inst::Let(reg, expr) if expr.is_pure() && function.types[reg.index()].is_float());
            profile.operations += if is_vector && is_float { times } else { 0.0 };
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
                _ if lanes.pattern(inst) == Some(Pattern::Stream) => profile.streams += times,
                _ => {}
            }
        });
        profile
    }
}

/// The axis along which most accesses are streams, among those long enough to fill a vector.
fn choose_axis(function: &Function, counts: &[Option<i64>]) -> Option<usize> {
    let last = counts.len().checked_sub(1)?;
    let long = (0..counts.len()).filter(|&axis| counts[axis].is_none_or(|count| count >= LEAST_WIDTH));
    let scored = long.map(|axis| (if last == 0 { 0.0 } else { Profile::of(function, axis).streams }, axis));
    Some(scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(last, |(_, axis)| axis))
}

/// The narrowest that takes a row, or the longest row of a team's loops, in one vector.
fn choose_width(function: &Function, mut count: Option<i64>, is_team: bool, widest: usize) -> usize {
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

fn choose_groups(profile: &Profile, count: Option<i64>, features: Features) -> usize {
    if profile.scalar_gathers * OPERATIONS_FOR_A_GATHER > profile.operations {
        return 0;
    }
    let length = count.unwrap_or(UNKNOWN_COUNT);
    // A second vector hides the latency of an open loop, and halves the overhead of a short body. In other code it only
    // pushes values out of the registers.
    let wants_two = profile.size <= if profile.has_open_loop { MAX_DOUBLED_LOOP_SIZE } else { MAX_DOUBLED_SIZE };
    if wants_two && length >= 8 * features.width as i64 {
        2.min(MAX_LANES / features.width)
    } else {
        usize::from(length >= LEAST_WIDTH)
    }
}
