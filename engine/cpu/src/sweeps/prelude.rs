//! Lets the bands of a scatter run the short launches that wait before it, such as one that clears its target.
//!
//! That spares the threads a meeting, and each band finds in the cache what the prelude wrote.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use vortica_ir::cancellation;

use super::{Sweep, Waiting};

/// Launches of which none needs what another does in other slices.
#[derive(Default)]
pub struct Prelude {
    launches: Vec<Waiting>,
    /// How many slices from its own the scatter may depend on them.
    pub reach: u64,
}

impl Prelude {
    pub fn run(&self, slices: Range<u64>, is_cancelled: &AtomicBool) {
        if !cancellation::is_cancelled(is_cancelled) {
            self.launches.iter().for_each(|launch| launch.run(slices.clone()));
        }
    }
}

impl Sweep {
    /// Takes the launches that wait, if they suit a scatter whose bands allow that much reach.
    pub fn take_prelude(&mut self, scatter: &Waiting, max_reach: u64, threads: usize) -> Option<Prelude> {
        let cost = |it: &Waiting| it.compiled.cost * it.domain.rows as f64 * f64::from(it.domain.columns);
        // Longer work is shared out more evenly by a sweep of its own.
        let is_short = self.launches.iter().map(|(launch, _)| cost(launch)).sum::<f64>() <= cost(scatter);
        if !is_short || self.slices != scatter.domain.slices() || self.launches.last()?.1 > 0 {
            return None;
        }
        let reach = self.lag_of(scatter, threads as u64).filter(|&reach| reach <= max_reach)?;
        Some(Prelude { launches: std::mem::take(self).launches.into_iter().map(|(launch, _)| launch).collect(), reach })
    }
}
