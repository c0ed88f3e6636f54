//! The words of the status buffer, in which shaders report faults and printed lines to the host.

use vortica_ir::Site;

/// Positions of words. The first is nonzero once a fault has been claimed.
pub const CLAIMED: usize = 0;
pub const LAUNCH: usize = 1;
/// The launch's own number for a site, or one of the two codes below.
pub const SITE: usize = 2;
pub const VALUES: usize = 3;
pub const PRINT_COUNT: usize = VALUES + Site::MAX_FAULT_VALUES;
/// Each line is its launch, its site, and two words for each value.
pub const LINES: usize = PRINT_COUNT + 1;

pub const LOOPS_CUT: u32 = u32::MAX;
pub const TOO_MANY_ITERATIONS: u32 = u32::MAX - 1;
