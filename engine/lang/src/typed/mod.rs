//! The typed tree: plain data that the checker writes, and that lowering, layouts, drawing and the editor read.
//!
//! Every name in it is resolved, every expression has its type and what is known of its value, and every call names
//! the instance that it runs. An `if` on constants is only the side that it takes.

mod effects;
mod picture;
mod scene;
pub mod terms;
mod tree;

pub use effects::*;
pub use picture::*;
pub use scene::*;
pub use tree::*;
