//! How the runner and generated code talk.
//!
//! A kernel is `fn(*mut Call) -> status`. Columns run along the axis that is put in lanes, and rows through all the
//! others. The status is 0, or a failed check's site plus 1, with the number of its values in the high byte.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use vortica_ir::device::Prints;
use vortica_ir::plan::Kernel;
use vortica_ir::{Site, SiteId};

/// The most iterations that run at once.
pub const MAX_LANES: usize = 64;
/// Generated code may read this far outside a buffer, in idle lanes and past the end of an element.
pub const GUARD_BYTES: usize = 16384;
pub const CACHE_LINE: usize = 64;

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

/// What belongs to one run of a chunk.
#[repr(C)]
pub struct Call {
    pub words: *const u64,
    /// Of each reduction, in its accumulator's type. The code combines its own terms with these.
    pub totals: *mut u64,
    /// The thread's own memory.
    pub locals: *mut u8,
    /// The first iteration's index along each axis.
    pub start: *const u32,
    pub rows: u64,
    pub end_column: u32,
    /// When a check fails, the code fills these in for each of its lanes.
    pub has_failed: [MaybeUninit<u32>; MAX_LANES],
    pub values: [[MaybeUninit<u32>; MAX_LANES]; Site::MAX_FAULT_VALUES],
}

pub struct Printer<'a> {
    pub prints: &'a Mutex<Prints>,
    pub sites: &'a [SiteId],
}
