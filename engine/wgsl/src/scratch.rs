//! The buffer that all launches of a plan share: two words for each slot, one that a fault sets, the partial results
//! of one launch's reductions, the tables of every launch, and the local arrays of one dispatch.

use vortica_ir::plan::Plan;

use crate::Interface;
use crate::interface::MAX_PARTIALS;

pub struct Scratch {
    pub bytes: u64,
    pub first_partial: u32,
    /// They go at the first of `starts`.
    pub tables: Vec<u32>,
    /// The word at which each launch's tables start, and last that at which the arrays do.
    pub starts: Vec<u32>,
}

impl Scratch {
    pub fn new<'a>(plan: &Plan, interfaces: impl IntoIterator<Item = &'a Interface>) -> Scratch {
        let reductions = plan.launches.iter().map(|launch| launch.kernel.reductions.len()).max().unwrap_or(0) as u32;
        let (first_partial, mut tables, mut arrays) = (2 * plan.slot_count + 1, Vec::new(), 0);
        let mut starts = vec![first_partial + 2 * reductions * MAX_PARTIALS];
        for interface in interfaces {
            tables.extend(interface.spill.tables.iter().flatten());
            starts.push(starts[0] + tables.len() as u32);
            arrays = interface.spilled_words().max(arrays);
        }
        Scratch { bytes: 4 * (u64::from(starts[starts.len() - 1]) + arrays), first_partial, tables, starts }
    }

    /// The two uniform words of a launch that spills.
    pub fn spill_words(&self, launch: usize) -> [u32; 2] {
        [self.starts[launch], self.starts[self.starts.len() - 1]]
    }
}
