//! The one IR that every Vortica feature lowers to, and all that back ends share.
//!
//! A front end makes a [`Module`]. [`passes`] optimise its functions, [`plan`] cuts them into launches, and
//! [`layout`] says where fields live. [`interp`] runs the same functions before any of that, as the oracle.
//!
//! Nothing here knows the syntax, wgpu or Cranelift.

mod builder;
pub mod cache;
mod calls;
pub mod cancellation;
pub mod cost;
pub mod derivative;
pub mod device;
mod drawing;
pub mod effects;
mod element;
mod function;
mod host_call;
mod inputs;
pub mod interp;
pub mod lanes;
mod layers;
pub mod layout;
pub mod locals;
mod module;
mod ops;
pub mod ownership;
pub mod passes;
pub mod plan;
pub mod print;
pub mod races;
mod scalar;
mod small;
mod solve;
mod storage;
mod strokes;
mod structured;
mod subscript;
pub mod verify;

pub use builder::Builder;
pub use calls::*;
pub use drawing::*;
pub use element::*;
pub use function::*;
pub use host_call::*;
pub use inputs::*;
pub use layers::*;
pub use module::*;
pub use ops::*;
pub use scalar::*;
pub use small::Small;
pub use solve::*;
pub use storage::*;
pub use strokes::*;
pub use structured::{Emit, Writer};
pub use subscript::*;
