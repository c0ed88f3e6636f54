//! Compiles the launches of a plan, in parallel, and only those that it has not seen.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vortica_ir::cache::CodeCache;
use vortica_ir::plan::{Kernel, Plan};

use crate::bands::Bands;
use crate::footprint::Footprint;
use crate::jit::Code;
use crate::pool::Pool;
use crate::portable;
use crate::processor::Processor;
use crate::strategy::{Scatter, Strategy};
use crate::vector::Features;
use crate::vectorise::{Vectorised, vectorise};
use crate::x86::Extension;

/// This machine's processor: its threads, and the kernels compiled for it that some program still holds.
pub struct Cpu {
    processor: Processor,
    pool: Arc<Pool>,
    compiled: Mutex<CodeCache<Arc<Kernel>, Compiled>>,
}

pub(crate) struct Compiled {
    pub code: Code,
    pub lane_axis: Option<usize>,
    pub scatters: Vec<Scatter>,
    pub bands: Option<Bands>,
    pub cost: f64,
    pub is_threaded: bool,
    /// How many iterations run at once.
    pub lanes: usize,
    /// Of each field, if it runs in bands, or is a stencil that can wait for a sweep.
    pub footprints: Option<Vec<Footprint>>,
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
    Vector,
    Clif,
    /// For this machine, or for a target such as `aarch64-unknown-linux-gnu`.
    Assembly(Option<&'a str>),
}

impl Cpu {
    /// Without a number of threads, it uses every core.
    pub fn new(processor: Processor, threads: Option<usize>) -> Cpu {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        Cpu { processor, pool: Arc::new(Pool::new(threads)), compiled: Mutex::default() }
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

    fn vectorise(&self, kernel: &Kernel, features: Features) -> (Vectorised, Strategy) {
        let strategy = Strategy::choose(kernel, features, self.threads());
        (vectorise(kernel, &strategy), strategy)
    }

    fn features(&self) -> Result<Features, String> {
        Ok(match (self.processor, self.processor.extension()) {
            (_, Some(extension)) => extension.features(),
            (Processor::Interpreted(width), _) => Features { width, ..Extension::Avx512.features() },
            _ => portable::features(&*portable::isa(None)?),
        })
    }

    fn compile_kernel(&self, kernel: &Kernel) -> Result<Arc<Compiled>, String> {
        let compiled = |code: Code, strategy: Strategy| {
            let Strategy { lane_axis, scatters, bands, footprints, cost, is_threaded, inner, .. } = strategy;
            Ok(Arc::new(Compiled {
                code,
                lane_axis,
                scatters,
                bands,
                cost,
                is_threaded,
                lanes: inner.lanes(),
                footprints,
            }))
        };
        if self.processor != Processor::Portable {
            let (vectorised, strategy) = self.vectorise(kernel, self.features()?);
            let Some(extension) = self.processor.extension() else {
                return compiled(Code::interpreted(vectorised), strategy);
            };
            if let Some(code) = Code::x86(extension, vectorised).map_err(|error| error.to_string())? {
                return compiled(code, strategy);
            }
        }
        let isa = portable::isa(None)?;
        let (vectorised, strategy) = self.vectorise(kernel, portable::features(&*isa));
        compiled(Code::portable(isa, vectorised).map_err(|error| format!("{error:?}"))?, strategy)
    }

    pub fn listing(&self, kernel: &Kernel, listing: Listing) -> Result<String, String> {
        let function = |features: Features| self.vectorise(kernel, features).0.function;
        let target = match (listing, self.processor.extension()) {
            (Listing::Vector, _) => return Ok(function(self.features()?).to_string()),
            (Listing::Assembly(None), Some(extension)) => match extension.compile(&function(extension.features()), 0) {
                Some(assembled) => return Ok(assembled.listing()),
                None => None,
            },
            (Listing::Assembly(target), _) => target,
            (Listing::Clif, _) => None,
        };
        let isa = portable::isa(target)?;
        let function = portable::translate(&function(portable::features(&*isa)), &*isa, 0);
        if matches!(listing, Listing::Clif) {
            return Ok(function.display().to_string());
        }
        let mut context = cranelift_codegen::Context::for_function(function);
        context.set_disasm(true);
        let code = context.compile(&*isa, &mut Default::default()).map_err(|error| format!("{:?}", error.inner))?;
        Ok(code.vcode.clone().expect("a listing was asked for"))
    }
}
