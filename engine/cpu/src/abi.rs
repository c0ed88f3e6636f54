//! How the runner and generated code talk.
//!
//! A kernel is `fn(words, report, first_row, end_row, first_column, end_column) -> status`. Columns run along the
//! axis that is put in lanes, and rows through all the others. The status is 0, or a failed check's site plus 1,
//! with the number of its values in the high byte.

use std::sync::Mutex;

use vortica_ir::device::Prints;
use vortica_ir::plan::Kernel;
use vortica_ir::{Site, SiteId};

/// The most iterations that run at once.
pub const MAX_LANES: usize = 16;

/// Generated code may read this far outside a buffer, in idle lanes and past the end of an element.
pub const GUARD_BYTES: usize = 4096;

/// Positions in `words`: each count, each input, each field's address, and two more addresses.
#[derive(Clone, Copy)]
pub struct Words {
    pub inputs: usize,
    pub fields: usize,
    pub slots: usize,
    pub printer: usize,
}

impl Words {
    pub fn of(kernel: &Kernel) -> Words {
        let (inputs, fields) = (kernel.counts.len(), kernel.counts.len() + kernel.inputs.len());
        Words { inputs, fields, slots: fields + kernel.fields.len(), printer: fields + kernel.fields.len() + 1 }
    }
}

/// What belongs to one run of a chunk. The lanes and the values are filled in when a check fails.
#[repr(C)]
pub struct Report {
    /// Where the code writes each reduction's total, in its accumulator's type.
    pub totals: *mut u64,
    /// The thread's memory for local arrays.
    pub locals: *mut u128,
    pub failed_lanes: u32,
    pub values: [[u32; MAX_LANES]; Site::MAX_FAULT_VALUES],
}

pub struct Printer<'a> {
    pub prints: &'a Mutex<Prints>,
    pub sites: &'a [SiteId],
}
