//! Writes the IR of what the typed tree says: branches, loops, accesses, whole fields, sparse cells and tensors.
//!
//! Nothing here reads syntax or the tree. It is given values, and holds them as the operands that they have now.

pub mod assign;
pub mod assign_whole;
mod code;
pub mod domains;
pub mod elements;
mod flow;
pub mod loaded;
pub mod location;
pub mod loops;
pub mod messages;
pub mod nan_checks;
pub mod packing;
pub mod parallel;
pub mod sampling;
pub mod sections;
pub mod sharing;
pub mod sparse;
pub mod strokes;
pub mod tensors;
mod unit;
pub mod variables;
pub mod whole;
pub mod widths;

pub use code::*;
pub use flow::Flow;
pub use unit::Unit;
