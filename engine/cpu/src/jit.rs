//! Executable memory for one kernel, and calls into it.

use std::cell::Cell;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use vortica_ir::Site;

use crate::abi::{MAX_LANES, Printer, Report};
use crate::codegen::Generated;
use crate::schedule::Chunk;

type Entry = unsafe extern "C" fn(*const u64, *mut Report, u64, u64, u32, u32) -> u32;

thread_local! {
    /// For local arrays. A thread's stack would not hold a long one for each lane.
    static LOCALS: Cell<Vec<u128>> = const { Cell::new(Vec::new()) };
}

pub struct Code {
    /// Only there to be freed; the lock makes it shareable.
    module: std::sync::Mutex<Option<JITModule>>,
    entry: Entry,
    _tables: Vec<Box<[u64]>>,
    local_bytes: usize,
}

/// A failed check: the kernel's own number for its site, and what it reports.
pub struct Failure {
    pub site: usize,
    pub values: Vec<u64>,
}

impl Code {
    pub fn compile(isa: OwnedTargetIsa, generated: Generated) -> Result<Code, Box<cranelift_module::ModuleError>> {
        let mut module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        let id = module.declare_anonymous_function(&generated.function.signature)?;
        module.define_function(id, &mut cranelift_codegen::Context::for_function(generated.function))?;
        module.finalize_definitions()?;
        // SAFETY: the code generator gives every function this signature, in the platform's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Code { module: Some(module).into(), entry, _tables: generated.tables, local_bytes: generated.local_bytes })
    }

    /// Runs one chunk. `words` must be laid out for this code's kernel, with addresses of buffers that hold its fields
    /// and slots, as `CpuDevice` makes them; `totals` has a word for each reduction.
    pub(crate) fn run(&self, words: &[u64], chunk: Chunk, totals: &mut [u64]) -> Result<(), Failure> {
        let mut report = std::mem::MaybeUninit::<Report>::uninit();
        let report = report.as_mut_ptr();
        let mut locals = LOCALS.take();
        locals.resize(locals.len().max(self.local_bytes.div_ceil(size_of::<u128>())), 0);
        // SAFETY: the code lives as long as `self`. It reads `words`, and writes `report`, `totals` and as much of
        // `locals` as it asked for. Otherwise it reaches only its fields and the guard bytes around their buffers,
        // since every access and item in the IR is behind a check or an edge rule. No Rust reference to those buffers
        // exists during a launch. Iterations that race on a scalar do so in machine code, where that gives the old or
        // the new value.
        let status = unsafe {
            (&raw mut (*report).totals).write(totals.as_mut_ptr());
            (&raw mut (*report).locals).write(locals.as_mut_ptr());
            let _flushing = FlushSubnormals::begin();
            (self.entry)(
                words.as_ptr(),
                report,
                chunk.rows.start,
                chunk.rows.end,
                chunk.columns.start,
                chunk.columns.end,
            )
        };
        LOCALS.set(locals);
        let Some(site) = status.checked_sub(1) else { return Ok(()) };
        // SAFETY: on a failure the code has set the lanes, and those lanes of as many values as the status's high
        // byte says.
        let values = unsafe {
            let lane = (*report).failed_lanes.trailing_zeros() as usize % MAX_LANES;
            (0..Site::MAX_FAULT_VALUES.min(site as usize >> 24)).map(|k| u64::from((*report).values[k][lane])).collect()
        };
        Err(Failure { site: site as usize & 0xff_ffff, values })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: `entry` is called only through `&self`, so no call is running or can start.
            unsafe { module.free_memory() }
        }
    }
}

/// What generated code calls for `print`.
///
/// # Safety
/// `printer` must point to a live `Printer`, and `values` to `count` words.
pub unsafe extern "C" fn print(printer: *const Printer, site: u32, values: *const u64, count: u32) {
    // SAFETY: as the caller promises.
    let (printer, values) = unsafe { (&*printer, std::slice::from_raw_parts(values, count as usize)) };
    if let Ok(mut prints) = printer.prints.lock() {
        prints.push(printer.sites[site as usize], values);
    }
}

/// While it lives, subnormal numbers count as zero. Many x86 processors take a hundred cycles over each, and a
/// field that decays is full of them.
struct FlushSubnormals {
    #[cfg(target_arch = "x86_64")]
    before: u32,
}

#[cfg(target_arch = "x86_64")]
impl FlushSubnormals {
    const FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO: u32 = 0x8040;

    /// # Safety
    /// No floating-point Rust code may run until it is dropped.
    unsafe fn begin() -> FlushSubnormals {
        let mut before = 0;
        // SAFETY: this reads and sets the control register of this thread only.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut before, options(nostack));
            let flushing = before | Self::FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO;
            std::arch::asm!("ldmxcsr [{}]", in(reg) &flushing, options(nostack));
        }
        FlushSubnormals { before }
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for FlushSubnormals {
    fn drop(&mut self) {
        // SAFETY: this puts back the register's earlier value.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &self.before, options(nostack)) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl FlushSubnormals {
    unsafe fn begin() -> FlushSubnormals {
        FlushSubnormals {}
    }
}
