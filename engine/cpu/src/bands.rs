//! Shares out a launch that scatters only near each iteration's own slice, with no atomic and no private copy.
//!
//! The slices are cut into bands, each of which ends in a seam as wide as the scatters reach. The bands run without
//! their seams, and each seam after both bands that it joins. What runs at once never meets, and no result depends on
//! the threads.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::AcqRel;

use vortica_ir::Inst;
use vortica_ir::plan::Kernel;

use crate::footprint;
use crate::pool::Pool;

/// Fewer would not even out the threads' work.
const LEAST_BANDS: u64 = 8;
/// The least that keeps the seams apart.
const SEAMS_A_BAND: u64 = 2;

#[derive(Clone, Copy)]
pub struct Bands {
    pub count: usize,
    slices: u64,
    seam: u64,
    /// How many slices run between two chances to cancel.
    step: u64,
}

impl Bands {
    /// For a launch that is worth that many chunks.
    pub fn of(kernel: &Kernel, lane_axis: usize, chunks: u64) -> Option<Bands> {
        let mut scattered = Vec::new();
        kernel.function.body.walk(&mut |inst| {
            if let Inst::Atomic { access, .. } = inst.plain() {
                scattered.push(access.field.index());
            }
        });
        if scattered.is_empty() || kernel.has_teams() {
            return None;
        }
        let (footprints, slices) = (footprint::of(kernel, lane_axis)?, kernel.constant_counts()[0]?.max(0) as u64);
        let mut seam = 0;
        for footprint in scattered.into_iter().map(|field| footprints[field]) {
            let reach = footprint.reads.into_iter().fold(footprint.writes?, footprint::Reach::union);
            seam = seam.max(reach.distance(reach)?);
        }
        let count = chunks.min(slices / (SEAMS_A_BAND * seam).max(1));
        let bands = Bands { count: count as usize, slices, seam, step: slices.div_ceil(chunks) };
        (count >= LEAST_BANDS).then_some(bands)
    }

    /// The job takes a band and a run of its slices. A band's runs come in their order, and never two at once.
    pub fn run(self, pool: &Pool, job: &(impl Fn(usize, Range<u64>) + Sync)) {
        let cut = |band: usize| self.slices * band as u64 / self.count as u64;
        let run = |band: usize, Range { start, end }: Range<u64>| {
            (start..end).step_by(self.step as usize).for_each(|start| job(band, start..end.min(start + self.step)))
        };
        let has_one_side: Vec<AtomicBool> = (0..self.count).map(|_| AtomicBool::new(false)).collect();
        pool.run(self.count, &|band| {
            run(band, cut(band)..cut(band + 1) - self.seam);
            // The last seam joins the first band, as a scatter may wrap around.
            for seam in [(band + self.count - 1) % self.count, band] {
                if has_one_side[seam].swap(true, AcqRel) {
                    run(seam, cut(seam + 1) - self.seam..cut(seam + 1));
                }
            }
        });
    }
}
