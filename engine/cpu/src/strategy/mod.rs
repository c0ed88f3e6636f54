//! Chooses how a kernel runs: which axis goes in lanes and how many, where its interior is, and how it scatters.

mod additions;
mod lanes;
mod stretches;
mod writes;

use vortica_ir::passes::{Interval, interior, specialise};
use vortica_ir::plan::Kernel;
use vortica_ir::{FieldId, Function, Inst, Operand, cost};

use self::lanes::{LEAST_WIDTH, Profile, choose_axis, choose_width};
pub use self::writes::Scatter;
use self::writes::{can_blend, choose_scatter, has_one_writer};
use crate::bands::Bands;
use crate::footprint::{self, Footprint};
use crate::schedule;
use crate::sweeps;
use crate::vector::Features;

/// A border that is no more than this share of the iterations is not worth the long code of gathers.
const SLIGHT_BORDER: f64 = 1.0 / 256.0;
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
/// Joined additions may hold one in this many registers, and so may what is begun early.
const REGISTER_SHARE: usize = 4;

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
    /// If the order of the slices keeps the threads' scatters apart.
    pub bands: Option<Bands>,
    /// Of each field, if it runs in bands, or is a stencil that can wait for a sweep.
    pub footprints: Option<Vec<Footprint>>,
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
        let groups =
            profile.as_ref().map_or(usize::from(is_team), |(axis, profile)| profile.groups(counts[*axis], features));
        let version = |function: Function, known: &[Interval], groups: usize| {
            let room = features.registers / REGISTER_SHARE;
            let function = if groups == 1 && !is_team { tuned(kernel, function, known, room) } else { function };
            Version { function, groups, width, is_team }
        };
        let inner = version(function, &interior, groups);
        let cost_of_memory = profile.as_ref().map_or(0.0, |(_, profile)| profile.cost_of_memory());
        let border = profile.and_then(|(axis, profile)| {
            let length = counts[axis].unwrap_or(UNKNOWN_COUNT);
            let is_slight = interior == whole && inner.lanes() as f64 <= SLIGHT_BORDER * length as f64;
            let groups = usize::from(inner.groups > 0 && !(is_slight && profile.gathers > 0.0));
            let is_tiled = interior == whole && counts[axis].is_some_and(|count| count % inner.lanes() as i64 == 0);
            if groups > 0 {
                interior[axis].low = (interior[axis].low as u64).next_multiple_of(width as u64) as i64;
            }
            (!is_tiled).then(|| version(specialise(&kernel.function, &whole), &whole, groups))
        });
        let has_unknown_loop = inner
            .function
            .body
            .any(&mut |inst| matches!(inst, Inst::Loop(repeat) if repeat.count.and_then(Operand::integer).is_none()));
        let shared = if inner.groups > 0 { width.min(MAX_SHARING) } else { SCALAR_SHARING };
        let margin = if has_unknown_loop { UNKNOWN_LOOP_MARGIN } else { 1.0 };
        let cost = cost_of_memory.max(cost::instructions(&inner.function.body) / shared as f64 * margin);
        let iterations: f64 = counts.iter().map(|count| count.unwrap_or(UNKNOWN_COUNT).max(0) as f64).product();
        let chunks = schedule::chunk_count(iterations * cost);
        let is_small = counts.iter().all(Option::is_some) && chunks == 1;
        let footprints = lane_axis.filter(|_| !is_team).and_then(|axis| footprint::of(kernel, axis));
        let bands = footprints.as_ref().and_then(|footprints| Bands::of(kernel, footprints, iterations * cost));
        let is_threaded = threads > 1 && !is_small && lane_axis.is_some();
        let fields = || (0..kernel.fields.len() as u32).map(FieldId);
        let scatter = |field| {
            if is_threaded && bands.is_none() {
                choose_scatter(kernel, field, iterations, threads)
            } else {
                Scatter::Alone
            }
        };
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
            bands,
            footprints: footprints.filter(|_| bands.is_some() || sweeps::is_stencil(kernel)),
            cost,
            is_threaded,
        }
    }
}

/// For a body that runs one vector at a time, and so has no other to fill its waits.
fn tuned(kernel: &Kernel, mut function: Function, known: &[Interval], room: usize) -> Function {
    // A check may keep a later load inside its field, and an update that gives the old value may publish earlier ones.
    if function.body.any(&mut |inst| matches!(inst.plain(), Inst::Check { .. } | Inst::Atomic { old: Some(_), .. })) {
        return function;
    }
    if additions::join(kernel, &mut function, room) {
        function = specialise(&function, known);
    }
    stretches::overlap(&mut function, room);
    function
}
