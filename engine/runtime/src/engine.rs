//! Chooses a back end for a scene, and compiles the scene for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use vortica_cpu::{Cpu, CpuProgram, Processor};
use vortica_ir::device::Stop;
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Plan, Target};
use vortica_ir::{FieldId, Module, Span};
use vortica_lang::printable;

use crate::storage::Storage;
use crate::{Error, Fault, Scene, Test};

/// What runs a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// A hardware GPU that can run the scene, else the CPU.
    #[default]
    Auto,
    /// Any adapter, software ones too.
    Gpu,
    Cpu,
    /// The reference interpreter.
    Interp,
}

#[derive(Clone, Default)]
pub struct EngineOptions {
    pub backend: Backend,
    /// Of the CPU back end. Without it, one for each core.
    pub threads: Option<usize>,
    pub seed: u64,
}

/// The back ends. A kernel that some program still holds is not compiled again.
#[derive(Clone)]
pub struct Engine {
    backend: Backend,
    pub(crate) shared: Arc<Backends>,
}

#[derive(Default)]
pub(crate) struct Backends {
    pub options: EngineOptions,
    pub cpu: OnceLock<Result<Cpu, Error>>,
    #[cfg(feature = "gpu")]
    pub gpu: crate::gpu::GpuBackend,
}

static CORES: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// A scene, laid out and compiled for one back end.
#[derive(Clone)]
pub struct Program {
    pub(crate) scene: Scene,
    /// After the passes. The interpreter has none, and runs the scene's own.
    optimised: Option<Arc<Module>>,
    /// The entry point of the test that it can run.
    pub(crate) test: Option<usize>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) code: Code,
    pub(crate) seed: u64,
    /// For the host's own work.
    pub(crate) threads: usize,
    fallback_reason: Option<String>,
    /// The engine, if [`Backend::Auto`] took the GPU. Whether that has the memory shows only when it is asked for.
    second_choice: Option<Engine>,
}

#[derive(Clone)]
pub(crate) enum Code {
    Interp,
    Cpu(CpuProgram),
    #[cfg(feature = "gpu")]
    Gpu(crate::gpu::GpuCode),
}

impl Program {
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub(crate) fn module(&self) -> &Module {
        self.optimised.as_deref().unwrap_or(self.scene.module())
    }

    pub(crate) fn is_placed(&self, field: FieldId) -> bool {
        self.optimised.is_none() || !self.layout[field].addressing.components.is_empty()
    }

    /// Takes the fields' memory. If the GPU has too little, and was not asked for by name, this becomes a CPU program.
    pub(crate) fn materialize(&mut self, is_cancelled: &Arc<AtomicBool>) -> Result<Storage, Error> {
        let lack = match Storage::materialize(self, is_cancelled) {
            Err(lack @ Error::GpuMemory) => format!("{lack} for {} bytes of fields", self.layout.total_bytes()),
            outcome => return outcome,
        };
        let engine =
            self.second_choice.as_ref().ok_or_else(|| Error::Device(format!("{lack}; use the CPU back end")))?;
        *self = Program { fallback_reason: Some(lack), ..engine.for_cpu(&self.scene, self.test)? };
        Storage::materialize(self, is_cancelled)
    }

    /// Says why a run stopped, in the scene's words. `frame` is the one being run.
    pub(crate) fn explain(&self, stop: Stop, frame: i32) -> Error {
        let fault = |span: Span, message: String, frame: i32| Fault {
            location: self.scene.sources().locate(span),
            span,
            message: printable(&message),
            frame,
        };
        match stop {
            Stop::Fault { site, values, frame: when } => {
                let site = &self.module()[site];
                Error::Fault(fault(site.span, site.format(&values), when.unwrap_or(frame)))
            }
            Stop::Race(racers) => {
                let module = self.module();
                let [first, second] = racers.each_ref().map(|racer| {
                    let [iteration, element] =
                        [&racer.iteration, &racer.element].map(|(site, values)| module[*site].format(values));
                    let location = self.scene.sources().locate(module[racer.element.0].span);
                    format!("the iteration {iteration} {} {element} at {location}", racer.deed.verb())
                });
                Error::Fault(fault(module[racers[1].element.0].span, format!("a race: {first}, and {second}"), frame))
            }
            Stop::LoopsCut { driver, span } => {
                let message =
                    format!("the driver, {driver}, cut a long loop short; use the CPU back end, or a newer driver");
                Error::LoopsCut(fault(span, message, frame))
            }
            Stop::Cancelled => Error::Cancelled,
            Stop::Device(message) => Error::Device(message),
        }
    }

    /// The same code for a scene that differs only in the `setup` at its end. Nothing is compiled.
    pub fn with_setup_of(&self, scene: &Scene) -> Option<Program> {
        (self.test.is_none() && self.scene.has_code_of(scene)).then(|| Program { scene: scene.clone(), ..self.clone() })
    }

    /// Of its random numbers.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn is_on_gpu(&self) -> bool {
        !matches!(self.code, Code::Interp | Code::Cpu(_))
    }

    pub fn backend_name(&self) -> String {
        match &self.code {
            Code::Interp => "interpreter".into(),
            Code::Cpu(_) => "CPU".into(),
            #[cfg(feature = "gpu")]
            Code::Gpu(code) => format!("GPU ({})", code.gpu.name()),
        }
    }

    /// Why [`Backend::Auto`] took the CPU, if it did. For a lack of memory, only a started simulation's program tells.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }
}

impl Engine {
    pub fn new(options: EngineOptions) -> Engine {
        Engine::of(Backends { options, ..Backends::default() })
    }

    pub(crate) fn of(backends: Backends) -> Engine {
        Engine { backend: backends.options.backend, shared: Arc::new(backends) }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// An engine that shares this one's threads, device and compiled kernels.
    pub fn with_backend(&self, backend: Backend) -> Engine {
        Engine { backend, ..self.clone() }
    }

    /// Lays the scene out, and compiles it for this engine's back end.
    pub fn prepare(&self, scene: &Scene) -> Result<Program, Error> {
        self.prepare_with(scene, None)
    }

    /// A program that can also run this test.
    pub fn prepare_test(&self, scene: &Scene, test: &Test) -> Result<Program, Error> {
        self.prepare_with(scene, Some(test.entry))
    }

    pub(crate) fn cpu(&self) -> Result<&Cpu, Error> {
        self.shared
            .cpu
            .get_or_init(|| Ok(Cpu::new(Processor::chosen().map_err(Error::Request)?, self.shared.options.threads)))
            .as_ref()
            .map_err(Error::clone)
    }

    fn prepare_with(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        match self.backend {
            Backend::Interp => {
                // It needs a layout only for the fields that it hands to the renderer.
                let layout = Layout::new(&scene.module().without_code(), Layout::DEFAULT_BUFFER_BYTES);
                Ok(self.program(scene, test, None, layout, Arc::default(), Code::Interp))
            }
            Backend::Cpu => self.for_cpu(scene, test),
            Backend::Gpu => self.for_gpu(scene, test),
            Backend::Auto => {
                let reason = match self.for_hardware_gpu(scene, test) {
                    Ok(program) => return Ok(Program { second_choice: Some(self.clone()), ..program }),
                    Err(reason) => reason,
                };
                Ok(Program { fallback_reason: Some(reason), ..self.for_cpu(scene, test)? })
            }
        }
    }

    pub(crate) fn program(
        &self,
        scene: &Scene,
        test: Option<usize>,
        optimised: Option<Module>,
        layout: Layout,
        plan: Arc<Plan>,
        code: Code,
    ) -> Program {
        Program {
            scene: scene.clone(),
            test,
            threads: self.shared.options.threads.unwrap_or(*CORES),
            optimised: optimised.map(Arc::new),
            layout: Arc::new(layout),
            plan,
            code,
            seed: self.shared.options.seed,
            fallback_reason: None,
            second_choice: None,
        }
    }

    fn for_cpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        let module = scene.optimised(Target::Cpu, test);
        let layout = Layout::new(&module, Layout::DEFAULT_BUFFER_BYTES);
        let plan = Plan::new(&module, &layout, Target::Cpu);
        let code = Code::Cpu(self.cpu()?.compile(&plan).map_err(Error::Device)?);
        Ok(self.program(scene, test, Some(module), layout, Arc::new(plan), code))
    }
}

#[cfg(not(feature = "gpu"))]
impl Engine {
    const NO_GPU: &str = "`vortica-runtime` was built without its feature `gpu`";

    fn for_gpu(&self, _: &Scene, _: Option<usize>) -> Result<Program, Error> {
        Err(Error::Unsupported(Engine::NO_GPU.into()))
    }

    fn for_hardware_gpu(&self, _: &Scene, _: Option<usize>) -> Result<Program, String> {
        Err(Engine::NO_GPU.into())
    }
}
