//! Shares out a launch that scatters only near each iteration's own slice, with no atomic and no private copy.
//!
//! The slices are cut into bands, each of which ends in a seam as wide as the scatters reach. First all bands run
//! without their seams, and then all seams. What runs at once never meets, and no result depends on the threads.

use std::ops::Range;

use vortica_ir::Inst;
use vortica_ir::plan::Kernel;

use crate::footprint;

/// Fewer would not even out the threads' work.
const LEAST_BANDS: u64 = 8;
/// Two would keep the seams apart. More let a band use its neighbouring slices while they are in the cache.
const SEAMS_A_BAND: u64 = 4;

#[derive(Clone, Copy)]
pub struct Bands {
    pub count: usize,
    slices: u64,
    seam: u64,
    /// How many slices run between two chances to cancel.
    step: u64,
}

#[derive(Clone, Copy)]
pub enum Phase {
    Bodies,
    Seams,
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

    /// The runs of slices that a band has in a phase.
    pub fn steps(self, band: usize, phase: Phase) -> impl Iterator<Item = Range<u64>> {
        let [first, end] = [band, band + 1].map(|band| self.slices * band as u64 / self.count as u64);
        let Range { start, end } = match phase {
            Phase::Bodies => first..end - self.seam,
            Phase::Seams => end - self.seam..end,
        };
        (start..end).step_by(self.step as usize).map(move |start| start..end.min(start + self.step))
    }
}
