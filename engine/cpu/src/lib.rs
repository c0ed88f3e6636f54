//! The CPU back end: kernels become vector IR, and that becomes SIMD code, which runs on all cores.
//!
//! Its `unsafe` is in `jit` (calling generated code) and `pool` (lending a job to threads).
//! It relies on the IR's invariant that every access that runs is inside its field.

mod abi;
mod bands;
mod compiler;
mod device;
mod footprint;
#[allow(unsafe_code)]
mod jit;
mod memory;
mod merge;
#[allow(unsafe_code)]
mod pool;
mod portable;
mod processor;
mod ring;
mod schedule;
mod strategy;
mod sweeps;
mod vector;
mod vectorise;
mod x86;

pub use compiler::{Cpu, CpuProgram, Listing};
pub use device::CpuDevice;
pub use processor::Processor;
