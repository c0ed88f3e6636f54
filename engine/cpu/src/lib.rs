//! The CPU back end: kernels become SIMD code through Cranelift, and run on all cores.
//!
//! This is the only crate with `unsafe`, in `jit` (calling generated code) and `pool` (lending a job to threads).
//! It relies on the IR's invariant that every access that runs is inside its field.

mod abi;
mod codegen;
mod compiler;
mod device;
#[allow(unsafe_code)]
mod jit;
mod memory;
mod merge;
#[allow(unsafe_code)]
mod pool;
mod schedule;
mod strategy;

pub use compiler::{Cpu, CpuProgram, Listing};
pub use device::CpuDevice;
