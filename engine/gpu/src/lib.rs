//! The GPU back end: kernels run as WGSL, fields live in a few packed buffers, and a frame is one submission.
//!
//! A steady frame makes no pipeline, bind group or buffer, and reads back only a small status, without waiting for it.
//! Every submission proves that it ran before anything that follows from it is believed.

mod adapter;
mod compiler;
mod device;
mod pacing;
mod polling;
mod receipt;
mod status;
#[allow(unsafe_code)]
mod trusted;

pub use adapter::{Gpu, GpuError};
pub use compiler::{GpuCompiler, GpuProgram};
pub use device::{GpuCounters, GpuDevice};
