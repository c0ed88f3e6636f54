//! Solves sparse linear systems by their factors, and finds the lowest modes of a pair of matrices.
//!
//! All is real and in 64 bits. Nothing here knows of scenes, layouts or devices.

mod cholesky;
mod direct;
mod matrix;
mod modes;
mod singularity;

pub use direct::Factors;
pub use matrix::Matrix;
pub use modes::{Modes, lowest_modes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NotFinite,
    /// This row is all zero.
    EmptyRow(usize),
    Singular,
    NotSymmetric,
    NegativeMass,
    /// There are only so many.
    TooFewModes(usize),
    NoConvergence,
    OutOfMemory,
}

/// What a job may take of the machine.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub threads: usize,
    pub has_room_for_bytes: &'a dyn Fn(u64) -> bool,
}

impl Resources<'_> {
    /// Faer's operators and its LU read this from a global.
    fn share_threads(&self) {
        faer::set_global_parallelism(if self.threads > 1 { faer::Par::rayon(self.threads) } else { faer::Par::Seq });
    }

    fn require_numbers(&self, count: usize) -> Result<(), Failure> {
        if (self.has_room_for_bytes)(8 * count as u64) { Ok(()) } else { Err(Failure::OutOfMemory) }
    }
}

impl From<faer::sparse::FaerError> for Failure {
    fn from(_: faer::sparse::FaerError) -> Failure {
        Failure::OutOfMemory
    }
}

/// Numbers between -1 and 1 that no matrix has a reason to be orthogonal to, and the same on every run.
fn scrambled(rows: usize, columns: usize) -> faer::Mat<f64> {
    faer::Mat::from_fn(rows, columns, |i, j| {
        let mut bits = ((j * rows + i) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits as i64 as f64 / i64::MAX as f64
    })
}
