//! Shares out a launch that scatters only near each iteration's own slice, with no atomic and no private copy.
//!
//! The slices are cut into bands, each of which ends in a seam as wide as the scatters reach. The bands run without
//! their seams, and each seam after both bands that it joins. What runs at once never meets, and no result depends on
//! the threads.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;
use vortica_ir::Inst;
use vortica_ir::plan::Kernel;

use crate::footprint::{Footprint, Reach};
use crate::pool::{Pool, wait_until};
use crate::ring::Ring;
use crate::schedule;

/// Fewer would not even out the threads' work.
const LEAST_BANDS: u64 = 8;
/// The least that keeps the seams apart.
const SEAMS_A_BAND: u64 = 2;
/// So many neighbours, which one thread mostly runs, have their states in one line of the cache.
const STATES_A_LINE: usize = 8;

const FREE: u8 = 0;
const TAKEN: u8 = 1;
const DONE: u8 = 2;

#[derive(Clone, Copy)]
pub struct Bands {
    ring: Ring,
    seam: u64,
    /// How many slices run between two chances to cancel.
    step: u64,
}

impl Bands {
    /// For a launch of that many instructions in all.
    pub fn of(kernel: &Kernel, footprints: &[Footprint], cost: f64) -> Option<Bands> {
        let mut scattered = Vec::new();
        kernel.function.body.walk(&mut |inst| {
            if let Inst::Atomic { access, .. } = inst.plain() {
                scattered.push(access.field.index());
            }
        });
        if scattered.is_empty() {
            return None;
        }
        let slices = kernel.constant_counts()[0]?.max(0) as u64;
        let mut seam = 0;
        for footprint in scattered.into_iter().map(|field| footprints[field]) {
            let reach = footprint.reads.into_iter().fold(footprint.writes?, Reach::union);
            seam = seam.max(reach.distance(reach)?);
        }
        let count = schedule::chunk_count(cost).min(slices / (SEAMS_A_BAND * seam).max(1));
        let (ring, step) = (Ring { slices, bands: count as usize }, slices.div_ceil(schedule::least_parts(cost)));
        (count >= LEAST_BANDS).then_some(Bands { ring, seam, step })
    }

    pub fn count(self) -> usize {
        self.ring.bands
    }

    /// How many slices a band has with its seam.
    pub fn height(self) -> u64 {
        self.ring.band(0).end
    }

    /// A prelude that reaches further would meet the next band.
    pub fn max_prelude_reach(self) -> u64 {
        self.seam / 2
    }

    /// The job takes a band and a run of its slices. A band's runs come in their order, and never two at once. Before
    /// each, the prelude has run on all slices within `reach` of it.
    pub fn run(
        self,
        pool: &Pool,
        reach: u64,
        prelude: &(impl Fn(Range<u64>) + Sync),
        job: &(impl Fn(usize, Range<u64>) + Sync),
    ) {
        let steps = |Range { start, end }| {
            (start..end).step_by(self.step as usize).map(move |start: u64| start..end.min(start + self.step))
        };
        let run = |band: usize, slices: Range<u64>| steps(slices).for_each(|slices| job(band, slices));
        let lines: Vec<CachePadded<[AtomicU8; STATES_A_LINE]>> =
            (0..self.count().div_ceil(STATES_A_LINE)).map(|_| CachePadded::default()).collect();
        let state = |band: usize| &lines[band / STATES_A_LINE][band % STATES_A_LINE];
        // Threads share out the seams, so that a launch ends with one seam, and not with a band and both of its own.
        pool.run(self.count(), &|seam| {
            // The last seam joins the first band, as a scatter may wrap around.
            let sides = [seam, (seam + 1) % self.count()];
            for band in sides.into_iter().filter(|&band| state(band).load(Relaxed) == FREE) {
                if state(band).compare_exchange(FREE, TAKEN, Relaxed, Relaxed).is_ok() {
                    let Range { start, end } = self.ring.band(band);
                    [self.ring.before(band, reach), start..end - reach].into_iter().flat_map(steps).for_each(prelude);
                    run(band, start..end - self.seam);
                    state(band).store(DONE, Release);
                }
            }
            wait_until(|| sides.iter().all(|&band| state(band).load(Acquire) == DONE));
            run(seam, self.ring.before(sides[1], self.seam));
        });
    }
}
