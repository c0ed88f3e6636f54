//! Compiles the launches of a plan, in parallel, and only those that it has not seen.

use std::sync::{Arc, Mutex};

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vortica_ir::cache::CodeCache;
use vortica_ir::plan::{Kernel, Plan};

use crate::codegen::generate;
use crate::jit::Code;
use crate::pool::Pool;
use crate::strategy::{Scatter, Strategy};

/// This machine's processor: its threads, and the kernels compiled for it that some program still holds.
pub struct Cpu {
    isa: OwnedTargetIsa,
    pool: Arc<Pool>,
    compiled: Mutex<CodeCache<Arc<Kernel>, Compiled>>,
}

pub(crate) struct Compiled {
    pub code: Code,
    pub lane_axis: Option<usize>,
    pub scatters: Vec<Scatter>,
    pub cost: f64,
    pub is_threaded: bool,
    /// How many iterations run at once.
    pub lanes: usize,
}

/// The code of each launch of one plan.
#[derive(Clone)]
pub struct CpuProgram {
    pub(crate) launches: Vec<Arc<Compiled>>,
    pub(crate) slot_count: usize,
    pub(crate) pool: Arc<Pool>,
}

#[derive(Clone, Copy)]
pub enum Listing<'a> {
    Clif,
    /// For this machine, or for a target such as `aarch64-unknown-linux-gnu`.
    Assembly(Option<&'a str>),
}

fn isa(target: Option<&str>) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    // The IR has been verified, and Cranelift's own verifier would take a third of the time.
    let verifies = if target.is_some() || cfg!(debug_assertions) { "true" } else { "false" };
    let chosen = [
        ("opt_level", "speed"),
        ("enable_verifier", verifies),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ];
    chosen.into_iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
    let builder = match target {
        Some(target) => isa::lookup_by_name(target).map_err(|error| error.to_string())?,
        None => cranelift_native::builder()?,
    };
    builder.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

impl Cpu {
    /// Without a number of threads, it uses every core.
    pub fn new(threads: Option<usize>) -> Result<Cpu, String> {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        Ok(Cpu { isa: isa(None)?, pool: Arc::new(Pool::new(threads)), compiled: Mutex::default() })
    }

    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    pub fn compile(&self, plan: &Plan) -> Result<CpuProgram, String> {
        let mut cache = self.compiled.lock().expect("compiling does not panic");
        let known = cache.look_up(plan.launches.iter().map(|launch| &launch.kernel));
        let mut kernels: Vec<_> = known.into_iter().collect();
        // The longest first, so that no thread starts on it when the others are done.
        kernels.sort_by_key(|(kernel, _)| std::cmp::Reverse(kernel.function.types.len()));
        let compiled = kernels
            .into_iter()
            .par_bridge()
            .map(|(kernel, known)| Ok((kernel, known.map_or_else(|| self.compile_kernel(kernel), Ok)?)));
        let compiled: FxHashMap<&Arc<Kernel>, Arc<Compiled>> = compiled.collect::<Result<_, String>>()?;
        cache.keep(&compiled);
        let launches = plan.launches.iter().map(|launch| compiled[&launch.kernel].clone()).collect();
        Ok(CpuProgram { launches, slot_count: plan.slot_count as usize, pool: self.pool.clone() })
    }

    fn compile_kernel(&self, kernel: &Kernel) -> Result<Arc<Compiled>, String> {
        let strategy = Strategy::choose(kernel, self.threads());
        let code = Code::compile(self.isa.clone(), generate(kernel, &strategy, &*self.isa))
            .map_err(|error| format!("{error:?}"))?;
        let Strategy { lane_axis, scatters, cost, is_threaded, inner, .. } = strategy;
        Ok(Arc::new(Compiled { code, lane_axis, scatters, cost, is_threaded, lanes: inner.lanes() }))
    }

    pub fn listing(&self, kernel: &Kernel, listing: Listing) -> Result<String, String> {
        let isa = if let Listing::Assembly(target @ Some(_)) = listing { isa(target)? } else { self.isa.clone() };
        let function = generate(kernel, &Strategy::choose(kernel, self.threads()), &*isa).function;
        if matches!(listing, Listing::Clif) {
            return Ok(function.display().to_string());
        }
        let mut context = cranelift_codegen::Context::for_function(function);
        context.set_disasm(true);
        let code = context.compile(&*isa, &mut Default::default()).map_err(|error| format!("{:?}", error.inner))?;
        Ok(code.vcode.clone().expect("a listing was asked for"))
    }
}
