//! Chooses a back end for a scene, and compiles the scene for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use vortica_cpu::{Cpu, CpuProgram};
use vortica_gpu::{Gpu, GpuCompiler, GpuProgram};
use vortica_ir::device::Stop;
use vortica_ir::layout::{Layout, Region};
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
    /// Without it, an adapter is opened when one is first needed.
    #[doc(hidden)]
    pub gpu: Option<Gpu>,
    /// Whether a window shares the device, so that submissions must be very short.
    #[doc(hidden)]
    pub has_window: bool,
}

/// The back ends. A kernel that some program still holds is not compiled again.
#[derive(Clone)]
pub struct Engine {
    backend: Backend,
    shared: Arc<Backends>,
}

struct Backends {
    options: EngineOptions,
    cpu: OnceLock<Result<Cpu, Error>>,
    gpu: OnceLock<Result<GpuCompiler, Error>>,
}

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
    fallback_reason: Option<String>,
    /// The engine, if [`Backend::Auto`] took the GPU. Whether that has the memory shows only when it is asked for.
    second_choice: Option<Engine>,
}

#[derive(Clone)]
pub(crate) enum Code {
    Interp,
    Cpu(CpuProgram),
    Gpu { program: GpuProgram, gpu: Gpu, has_window: bool },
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

    /// What lies in each of its buffers.
    #[doc(hidden)]
    pub fn memory_map(&self) -> Vec<Region> {
        self.layout.regions(self.module())
    }

    pub fn is_on_gpu(&self) -> bool {
        matches!(self.code, Code::Gpu { .. })
    }

    pub fn backend_name(&self) -> String {
        match &self.code {
            Code::Interp => "interpreter".into(),
            Code::Cpu(_) => "CPU".into(),
            Code::Gpu { gpu, .. } => format!("GPU ({})", gpu.name()),
        }
    }

    /// Why [`Backend::Auto`] took the CPU, if it did. For a lack of memory, only a started simulation's program tells.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }
}

impl Engine {
    pub fn new(options: EngineOptions) -> Engine {
        Engine {
            backend: options.backend,
            shared: Arc::new(Backends { options, cpu: OnceLock::new(), gpu: OnceLock::new() }),
        }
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
    #[doc(hidden)]
    pub fn prepare_test(&self, scene: &Scene, test: &Test) -> Result<Program, Error> {
        self.prepare_with(scene, Some(test.entry))
    }

    /// The adapter, which also draws for the other back ends.
    #[doc(hidden)]
    pub fn gpu(&self) -> Result<&Gpu, Error> {
        self.gpu_compiler().map(GpuCompiler::gpu)
    }

    fn gpu_compiler(&self) -> Result<&GpuCompiler, Error> {
        let open = || {
            Ok(GpuCompiler::new(self.shared.options.gpu.clone().map_or_else(|| Gpu::open(&Gpu::instance(), None), Ok)?))
        };
        self.shared.gpu.get_or_init(open).as_ref().map_err(Error::clone)
    }

    pub(crate) fn cpu(&self) -> Result<&Cpu, Error> {
        self.shared
            .cpu
            .get_or_init(|| Cpu::new(self.shared.options.threads).map_err(Error::Device))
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
                let reason = match self.gpu() {
                    Ok(gpu) if gpu.is_software() => format!("the only GPU adapter, {}, is a software one", gpu.name()),
                    Ok(_) => match self.for_gpu(scene, test) {
                        Ok(program) => return Ok(Program { second_choice: Some(self.clone()), ..program }),
                        Err(error) => error.to_string(),
                    },
                    Err(Error::NoAdapter) => "no GPU adapter was found".into(),
                    Err(error) => error.to_string(),
                };
                Ok(Program { fallback_reason: Some(reason), ..self.for_cpu(scene, test)? })
            }
        }
    }

    fn program(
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

    fn for_gpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        let compiler = self.gpu_compiler()?;
        let most = compiler.gpu().max_buffer_bytes();
        let module = scene.optimised(Target::Gpu, test);
        let layout = Layout::new(&module, most.min(Layout::DEFAULT_BUFFER_BYTES));
        let is_too_large = |&field: &FieldId| {
            layout[field].addressing.extent() > 0 && layout.buffers.get(layout[field].buffer) > Some(&most)
        };
        if let Some(field) =
            module.field_ids().filter(is_too_large).max_by_key(|&field| layout[field].addressing.extent())
        {
            let (name, bytes) = (&module[field].name, layout.buffers[layout[field].buffer]);
            return Err(Error::Unsupported(format!(
                "`{name}` needs a buffer of {bytes} bytes, and this adapter allows {most}"
            )));
        }
        let plan = Arc::new(Plan::new(&module, &layout, Target::Gpu));
        let program = compiler.compile(plan.clone(), &layout)?;
        Ok(self.program(
            scene,
            test,
            Some(module),
            layout,
            plan,
            Code::Gpu { program, gpu: compiler.gpu().clone(), has_window: self.shared.options.has_window },
        ))
    }
}
