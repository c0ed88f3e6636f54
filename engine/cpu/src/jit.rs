//! Executable memory for one kernel, and calls into it.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};
use memmap2::{Mmap, MmapMut};
use vortica_ir::Site;

use crate::abi::{CACHE_LINE, Call, MAX_LANES, Printer};
use crate::portable;
use crate::schedule::Chunk;
use crate::vector::{Function, interpret};
use crate::vectorise::Vectorised;
use crate::x86::{Assembled, Extension};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line {
    _bytes: [u8; CACHE_LINE],
}

thread_local! {
    /// A thread's stack would not hold a long array for each lane.
    static LOCALS: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

pub struct Code {
    body: Body,
    _tables: Vec<Box<[u64]>>,
    local_bytes: usize,
}

enum Body {
    /// The module is only there to be freed; the lock makes it shareable.
    Portable(Box<Mutex<Option<JITModule>>>, unsafe extern "C" fn(*mut Call) -> u32),
    /// With the position of the entry.
    X86(Mmap, usize),
    Interpreted(Function),
}

/// A failed check: the kernel's own number for its site, and what it reports.
pub struct Failure {
    pub site: usize,
    pub values: Vec<u64>,
}

impl Code {
    fn new(body: Body, tables: Vec<Box<[u64]>>, local_bytes: usize) -> Code {
        Code { body, _tables: tables, local_bytes }
    }

    pub fn portable(isa: OwnedTargetIsa, vectorised: Vectorised) -> Result<Code, Box<ModuleError>> {
        let function = portable::translate(&vectorised.function, &*isa, print as *const () as u64);
        let mut module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        let id = module.declare_anonymous_function(&function.signature)?;
        module.define_function(id, &mut cranelift_codegen::Context::for_function(function))?;
        module.finalize_definitions()?;
        // SAFETY: the translation gives every function this signature, in the platform's C convention.
        let entry = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Call) -> u32>(module.get_finalized_function(id))
        };
        Ok(Code::new(Body::Portable(Box::new(Some(module).into()), entry), vectorised.tables, vectorised.local_bytes))
    }

    /// None if the emitter declines the function, or the processor lacks the extension.
    pub fn x86(extension: Extension, vectorised: Vectorised) -> std::io::Result<Option<Code>> {
        let assembled = extension.is_here().then(|| extension.compile(&vectorised.function, system_v::print_address()));
        let Some(Assembled { bytes, entry }) = assembled.flatten() else { return Ok(None) };
        let mut memory = MmapMut::map_anon(bytes.len())?;
        memory.copy_from_slice(&bytes);
        Ok(Some(Code::new(Body::X86(memory.make_exec()?, entry), vectorised.tables, vectorised.local_bytes)))
    }

    pub fn interpreted(vectorised: Vectorised) -> Code {
        Code::new(Body::Interpreted(vectorised.function), vectorised.tables, vectorised.local_bytes)
    }

    /// Runs one chunk. `words` must be laid out for this code's kernel, with addresses of buffers that hold its fields
    /// and slots, as `CpuDevice` makes them; `totals` has a word for each reduction.
    pub(crate) fn run(&self, words: &[u64], chunk: &Chunk, totals: &mut [u64]) -> Result<(), Failure> {
        let mut locals = LOCALS.take();
        locals.resize(locals.len().max(self.local_bytes.div_ceil(CACHE_LINE)), Line { _bytes: [0; CACHE_LINE] });
        let mut call = Call {
            words: words.as_ptr(),
            totals: totals.as_mut_ptr(),
            locals: locals.as_mut_ptr().cast(),
            start: chunk.start.as_ptr(),
            rows: chunk.rows,
            end_column: chunk.end_column,
            has_failed: [MaybeUninit::uninit(); MAX_LANES],
            values: [[MaybeUninit::uninit(); MAX_LANES]; Site::MAX_FAULT_VALUES],
        };
        // SAFETY: the code lives as long as `self`. It reads `words` and the start, and writes `call`, `totals` and as
        // much of `locals` as it asked for. Otherwise it reaches only its fields and the guard bytes around their
        // buffers, since every access and item in the IR is behind a check or an edge rule. No Rust reference to those
        // buffers exists during a launch. Iterations that race on a scalar do so in machine code, or in atomic
        // accesses, where that gives the old or the new value.
        let status = unsafe {
            match &self.body {
                Body::Portable(_, entry) => FlushSubnormals::during(|| entry(&raw mut call)),
                Body::X86(memory, entry) => {
                    FlushSubnormals::during(|| system_v::call(memory[*entry..].as_ptr(), &raw mut call))
                }
                Body::Interpreted(function) => {
                    for pointer in [call.words.cast::<u8>(), call.totals.cast(), call.locals, call.start.cast()] {
                        pointer.expose_provenance();
                    }
                    interpret::run(function, (&raw mut call).expose_provenance() as u64, &RawMemory(()))
                }
            }
        };
        LOCALS.set(locals);
        let Some(site) = status.checked_sub(1) else { return Ok(()) };
        // SAFETY: on a failure the code has filled in its lanes, of which one has failed, and those lanes of as many
        // values as the status's high byte says.
        let values = unsafe {
            let lane = call.has_failed.iter().position(|lane| lane.assume_init() != 0).expect("a lane has failed");
            call.values.iter().take(site as usize >> 24).map(|lanes| u64::from(lanes[lane].assume_init())).collect()
        };
        Err(Failure { site: site as usize & 0xff_ffff, values })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Body::Portable(module, _) = &mut self.body
            && let Some(module) = module.get_mut().ok().and_then(Option::take)
        {
            // SAFETY: the entry is called only through `&self`, so no call is running or can start.
            unsafe { module.free_memory() }
        }
    }
}

/// What generated code calls for `print`.
///
/// # Safety
/// `printer` must point to a live `Printer`, and `line` to a site, a count, and that many words.
unsafe extern "C" fn print(printer: *const Printer, line: *const u64) {
    // SAFETY: as the caller promises.
    let (printer, site, values) =
        unsafe { (&*printer, *line, std::slice::from_raw_parts(line.add(2), *line.add(1) as usize)) };
    if let Ok(mut prints) = printer.prints.lock() {
        prints.push(printer.sites[site as usize], values);
    }
}

/// The convention of the x86-64 emitter's code, which on Windows is not the platform's.
#[cfg(target_arch = "x86_64")]
mod system_v {
    use super::{Call, Printer};

    /// # Safety
    /// As for [`super::print`].
    unsafe extern "sysv64" fn print(printer: *const Printer, line: *const u64) {
        // SAFETY: as the caller promises.
        unsafe { super::print(printer, line) }
    }

    pub fn print_address() -> u64 {
        print as *const () as u64
    }

    /// # Safety
    /// `entry` must be the emitter's code for this processor, and `call` fit its kernel.
    pub unsafe fn call(entry: *const u8, call: *mut Call) -> u32 {
        // SAFETY: as the caller promises.
        unsafe { std::mem::transmute::<*const u8, unsafe extern "sysv64" fn(*mut Call) -> u32>(entry)(call) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod system_v {
    pub fn print_address() -> u64 {
        unreachable!("no extension of x86-64 is here")
    }

    pub unsafe fn call(_entry: *const u8, _call: *mut super::Call) -> u32 {
        unreachable!("no extension of x86-64 is here")
    }
}

/// Made only for a run of the interpreter on a kernel, which reaches what that kernel's machine code would.
struct RawMemory(());

macro_rules! atomically {
    ($address:expr, $bytes:expr, |$atom:ident| $action:expr) => {{
        let address = $address as usize;
        // SAFETY: see `RawMemory`. The layout aligns every scalar to its size.
        unsafe {
            match $bytes {
                1 => {
                    let $atom = AtomicU8::from_ptr(with_exposed_provenance_mut(address));
                    $action
                }
                2 => {
                    let $atom = AtomicU16::from_ptr(with_exposed_provenance_mut(address));
                    $action
                }
                4 => {
                    let $atom = AtomicU32::from_ptr(with_exposed_provenance_mut(address));
                    $action
                }
                _ => {
                    let $atom = AtomicU64::from_ptr(with_exposed_provenance_mut(address));
                    $action
                }
            }
        }
    }};
}

#[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
impl interpret::World for RawMemory {
    fn read(&self, address: u64, bytes: u64) -> u64 {
        // A gather reads a whole word from where a small scalar begins.
        if !address.is_multiple_of(bytes) {
            return (0..bytes).rev().fold(0, |bits, byte| bits << 8 | self.read(address + byte, 1));
        }
        atomically!(address, bytes, |atom| atom.load(Relaxed).into())
    }

    fn write(&self, address: u64, bytes: u64, bits: u64) {
        atomically!(address, bytes, |atom| atom.store(bits as _, Relaxed))
    }

    fn update_atomically(&self, address: u64, bytes: u64, update: &dyn Fn(u64) -> u64) -> u64 {
        atomically!(address, bytes, |atom| atom.update(SeqCst, SeqCst, |old| update(old.into()) as _).into())
    }

    fn print(&self, printer: u64, line: u64) {
        // SAFETY: see `RawMemory`.
        unsafe { print(with_exposed_provenance_mut(printer as usize), with_exposed_provenance_mut(line as usize)) }
    }
}

/// Has subnormal numbers count as zero. Many x86 processors take a hundred cycles over each, and a field that decays
/// is full of them.
struct FlushSubnormals;

impl FlushSubnormals {
    /// # Safety
    /// `run` must run no floating-point Rust code.
    #[cfg(target_arch = "x86_64")]
    unsafe fn during(run: impl FnOnce() -> u32) -> u32 {
        const FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO: u32 = 0x8040;
        let mut before = 0;
        // SAFETY: this sets the control register of this thread only, and puts its earlier value back.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut before, options(nostack));
            let flushing = before | FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO;
            std::arch::asm!("ldmxcsr [{}]", in(reg) &flushing, options(nostack));
            let status = run();
            std::arch::asm!("ldmxcsr [{}]", in(reg) &before, options(nostack));
            status
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    unsafe fn during(run: impl FnOnce() -> u32) -> u32 {
        run()
    }
}
