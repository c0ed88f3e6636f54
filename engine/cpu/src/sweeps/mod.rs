//! Runs several launches of stencils in one sweep through memory, so that each finds in the cache what the last left.
//!
//! Launches wait in a [`Sweep`] until one comes that does not fit, or the fields are wanted. Each then lags behind
//! those that it depends on by as many slices as their footprints reach. The slices form a ring, which is cut into
//! bands. First each band runs all launches as a wavefront, on the slices that need nothing from another band; then
//! the wedges around the cuts are filled. Every iteration runs the code that it would have run alone, on the same
//! numbers, so no result changes.

mod prelude;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use vortica_ir::plan::Kernel;
use vortica_ir::{Inst, cancellation};

pub use self::prelude::Prelude;
use crate::compiler::Compiled;
use crate::footprint::{Footprint, Reach};
use crate::pool::Pool;
use crate::ring::Ring;
use crate::schedule::Domain;

/// What a wavefront may keep in a core's own cache, or failing that in its share of the last level.
const NEAR_BYTES: u64 = 384 << 10;
const FAR_BYTES: u64 = 4 << 20;
/// Slices that are so large that fewer than this fit in the near cache go for the far one.
const LEAST_NEAR_SLICES: u64 = 6;
/// One call runs at least this many bytes of slices.
const STEP_BYTES: u64 = 32 << 10;
const MAX_LAUNCHES: usize = 64;
/// More bands than threads even out their work, if each is this many times as high as its wedges are wide.
const MAX_BANDS_A_THREAD: u64 = 8;
const BAND_TO_WEDGE: u64 = 16;

/// Whether the kernel does nothing but plain loads and stores.
pub fn is_stencil(kernel: &Kernel) -> bool {
    let is_other = &mut |inst: &Inst| {
        use Inst::*;
        matches!(inst.plain(), Atomic { .. } | Check { .. } | Print { .. } | Loop(_) | Forall(_))
    };
    // A reduction has a total even if all its terms were optimised away.
    kernel.reductions.is_empty() && !kernel.function.body.any(is_other)
}

/// Where a field lies now.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    /// Its position in the layout.
    pub home: usize,
    pub addresses: Range<u64>,
    /// Whether other temporaries use its bytes at other times.
    pub is_shared: bool,
}

pub struct Waiting {
    pub compiled: Arc<Compiled>,
    pub words: Vec<u64>,
    pub domain: Domain,
    /// Of each of its fields.
    pub places: Vec<Place>,
}

/// What the launches so far do to a field.
struct Use {
    place: Place,
    /// Each reach with the lag of the last launch that has one, and whether it writes.
    reaches: Vec<(Reach, u64, bool)>,
}

#[derive(Default)]
pub struct Sweep {
    /// Each with how many slices it lags behind the first.
    launches: Vec<(Waiting, u64)>,
    uses: Vec<Use>,
    /// The numbers of slices that indices wrap around.
    rings: Vec<u32>,
    slices: u64,
    /// Of one slice of all the fields.
    slice_bytes: u64,
}

fn reaches(footprint: &Footprint) -> impl Iterator<Item = (Reach, bool)> + use<> {
    [(footprint.reads, false), (footprint.writes, true)]
        .into_iter()
        .filter_map(|(reach, writes)| Some((reach?, writes)))
}

impl Waiting {
    fn touches(&self) -> impl Iterator<Item = (&Place, Reach, bool)> {
        let fields = self
            .places
            .iter()
            .zip(self.compiled.footprints.as_ref().expect("a stencil or a scatter in bands has them"));
        fields.flat_map(|(place, footprint)| reaches(footprint).map(move |(reach, writes)| (place, reach, writes)))
    }

    fn run(&self, slices: Range<u64>) {
        let slices = slices.start..slices.end.min(self.domain.slices());
        if !slices.is_empty() {
            let outcome = self.compiled.code.run(&self.words, &self.domain.chunk_of_slices(slices), &mut []);
            assert!(outcome.is_ok(), "a stencil has no check");
        }
    }
}

impl Sweep {
    /// Runs the launches that wait first, if this one cannot join them.
    pub fn add(&mut self, launch: Waiting, pool: &Pool, is_cancelled: &AtomicBool) {
        let lag = self.lag_of(&launch, pool.threads() as u64).unwrap_or_else(|| {
            self.run(pool, is_cancelled);
            0
        });
        (self.slice_bytes, self.slices) = (self.slice_bytes_with(&launch), self.slices.max(launch.domain.slices()));
        for (place, reach, writes) in launch.touches() {
            self.rings.extend(ring_of(reach).filter(|ring| !self.rings.contains(ring)));
            let known = self.uses.iter().position(|it| it.place == *place).unwrap_or_else(|| {
                self.uses.push(Use { place: place.clone(), reaches: Vec::new() });
                self.uses.len() - 1
            });
            let reaches = &mut self.uses[known].reaches;
            reaches.retain(|&(earlier, _, wrote)| wrote != writes || earlier != reach);
            reaches.push((reach, lag, writes));
        }
        self.launches.push((launch, lag));
    }

    pub fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    fn slice_bytes_with(&self, launch: &Waiting) -> u64 {
        let fields = launch.places.iter().zip(launch.compiled.footprints.iter().flatten());
        let new = fields.filter(|(place, _)| self.uses.iter().all(|it| it.place != **place));
        let bytes = new.map(|(place, footprint)| (place.addresses.end - place.addresses.start) / footprint.layers);
        self.slice_bytes + bytes.sum::<u64>() / launch.domain.slices()
    }

    /// None if the launch cannot join, or would not gain by it.
    fn lag_of(&self, launch: &Waiting, threads: u64) -> Option<u64> {
        let mut lag = self.launches.last().filter(|_| self.launches.len() < MAX_LAUNCHES)?.1;
        let (slices, fewest) = (self.slices.max(launch.domain.slices()), self.slices.min(launch.domain.slices()));
        let mut rings = launch.touches().filter_map(|(_, reach, _)| ring_of(reach)).chain(self.rings.iter().copied());
        if 2 * fewest < slices || rings.any(|ring| u64::from(ring) != slices) {
            return None;
        }
        for (place, reach, writes) in launch.touches() {
            for Use { place: other, reaches } in &self.uses {
                let overlap =
                    other.addresses.start < place.addresses.end && place.addresses.start < other.addresses.end;
                let conflicts = reaches.iter().filter(|&&(.., wrote)| writes || wrote);
                for &(earlier, earlier_lag, _) in conflicts.filter(|_| other == place || (overlap && place.is_shared)) {
                    lag = lag.max(earlier_lag + reach.distance(earlier).filter(|_| other == place)?);
                }
            }
        }
        let slice_bytes = self.slice_bytes_with(launch);
        let room = if slice_bytes * LEAST_NEAR_SLICES <= NEAR_BYTES { NEAR_BYTES } else { FAR_BYTES };
        ((lag + 2) * slice_bytes <= room && 4 * lag * threads <= slices).then_some(lag)
    }

    /// Runs the launches that wait.
    pub fn run(&mut self, pool: &Pool, is_cancelled: &AtomicBool) {
        let Some(&(_, greatest_lag)) = self.launches.last() else { return };
        let Sweep { launches, slices, slice_bytes, .. } = std::mem::take(self);
        let (threads, step) = (pool.threads() as u64, STEP_BYTES.div_ceil(slice_bytes.max(1)));
        let bands =
            threads * (slices / threads / (BAND_TO_WEDGE * greatest_lag).max(step)).clamp(1, MAX_BANDS_A_THREAD);
        let ring = Ring { slices, bands: bands as usize };
        pool.run(ring.bands, &|band| {
            let Range { start, end } = ring.band(band);
            for front in (start..end).step_by(step as usize).take_while(|_| !cancellation::is_cancelled(is_cancelled)) {
                for &(ref launch, lag) in &launches {
                    launch.run(front.saturating_sub(lag).max(start + lag)..(front + step).min(end).saturating_sub(lag));
                }
            }
        });
        if greatest_lag > 0 && !cancellation::is_cancelled(is_cancelled) {
            pool.run(ring.bands, &|band| {
                let start = ring.band(band).start;
                for &(ref launch, lag) in &launches {
                    launch.run(ring.before(band, lag));
                    launch.run(start..start + lag);
                }
            });
        }
    }
}

fn ring_of(reach: Reach) -> Option<u32> {
    if let Reach::Near { ring, .. } = reach { ring } else { None }
}
