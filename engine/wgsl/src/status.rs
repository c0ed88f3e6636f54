//! The words of the status buffer, in which shaders report faults and printed lines to the host.

use vortica_ir::device::MAX_PRINTS;
use vortica_ir::plan::Plan;
use vortica_ir::{Inst, Site};

/// Positions of words. The first is nonzero once a fault has been claimed.
pub const CLAIMED: usize = 0;
pub const LAUNCH: usize = 1;
pub const FRAME: usize = 2;
/// The launch's own number for a site, or one of the two codes below.
pub const SITE: usize = 3;
pub const VALUES: usize = 4;
pub const PRINT_COUNT: usize = VALUES + Site::MAX_FAULT_VALUES;
/// Each line is its launch, its site, and two words for each value.
pub const LINES: usize = PRINT_COUNT + 1;

pub const LOOPS_CUT: u32 = u32::MAX;
pub const TOO_MANY_ITERATIONS: u32 = u32::MAX - 1;

/// The words of a line; 0 if nothing prints.
pub fn line_stride(plan: &Plan) -> usize {
    let mut stride = 0;
    for launch in &plan.launches {
        launch.kernel.function.body.walk(&mut |inst| {
            if let Inst::Print { values, .. } = inst {
                stride = stride.max(2 + 2 * values.len());
            }
        });
    }
    stride
}

pub fn bytes(line_stride: usize) -> u64 {
    (4 * (LINES + MAX_PRINTS * line_stride) as u64).next_multiple_of(8)
}
