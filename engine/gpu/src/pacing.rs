//! Keeps submissions short, so that a window that shares the queue can draw between them.
//!
//! A launch's time is guessed from its size, and the guesses in each submission are corrected by how long it took.

use std::time::Duration;

const SUBMISSION_SECONDS: f64 = 0.010;
/// The first guess, for one instruction of one iteration. It is that of a slow device, and is soon corrected.
const INSTRUCTION_SECONDS: f64 = 2e-10;
/// Fewer than this would leave even a small device idle.
const MIN_SLICE_GROUPS: u32 = 2;

pub struct Pacer {
    /// Of one iteration of each launch.
    iteration_seconds: Vec<f64>,
    pending_launches: Vec<usize>,
    pending_seconds: f64,
}

impl Pacer {
    pub fn new(instructions: impl Iterator<Item = f64>) -> Pacer {
        let iteration_seconds = instructions.map(|count| count * INSTRUCTION_SECONDS).collect();
        Pacer { iteration_seconds, pending_launches: Vec::new(), pending_seconds: 0.0 }
    }

    /// How many of the `groups` that are left to encode now.
    pub fn slice(&mut self, launch: usize, groups: u32, iterations_a_group: f64) -> u32 {
        let group_seconds = self.iteration_seconds[launch] * iterations_a_group;
        let taken = ((SUBMISSION_SECONDS / group_seconds) as u32).max(MIN_SLICE_GROUPS).min(groups);
        self.pending_seconds += f64::from(taken) * group_seconds;
        if !self.pending_launches.contains(&launch) {
            self.pending_launches.push(launch);
        }
        taken
    }

    pub fn is_full(&self) -> bool {
        self.pending_seconds >= SUBMISSION_SECONDS / 2.0
    }

    /// Learns from the time that the pending work took.
    pub fn measured(&mut self, time: Duration) {
        let correction = (time.as_secs_f64() / std::mem::take(&mut self.pending_seconds)).clamp(0.1, 1000.0);
        self.pending_launches.drain(..).for_each(|launch| self.iteration_seconds[launch] *= correction);
    }
}
