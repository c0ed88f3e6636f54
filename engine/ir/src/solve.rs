//! Linear algebra that the host does on whole fields, as no kernel could do it well.

use crate::FieldId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Solve {
    pub task: SolveTask,
    /// Tensors, or plain fields.
    pub matrices: Vec<FieldId>,
    /// The fields in which those are stored.
    pub arrays: Vec<FieldId>,
    /// Plain fields, which it reads and replaces. The last takes two integers: a [`SolveReport`] and a number for it.
    pub results: Vec<FieldId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SolveTask {
    /// Takes a matrix. Its result comes in as the right-hand side.
    Direct,
    /// The same with the matrix's conjugate transpose, by the same factors.
    Transposed,
    /// Takes the stiffness and the mass, and gives values and shapes.
    Modes,
}

/// `assets/lib/factors.vort` turns these numbers into faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolveReport {
    Solved = 0,
    NotFinite = 1,
    EmptyRow = 2,
    Singular = 3,
    NotSymmetric = 4,
    NegativeMass = 5,
    TooFewModes = 6,
    NoConvergence = 7,
    OutOfMemory = 8,
}

impl SolveTask {
    pub fn matrices(self) -> usize {
        if self == SolveTask::Modes { 2 } else { 1 }
    }
}
