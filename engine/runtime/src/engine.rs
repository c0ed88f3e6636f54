//! Chooses a back end for a scene, and compiles the scene for it.

use std::sync::{Arc, OnceLock};

use vortica_cpu::{Cpu, CpuProgram};
use vortica_gpu::{Gpu, GpuCompiler, GpuProgram};
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Plan, Target};

use crate::{Error, Scene, Test};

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
    pub gpu: Option<Gpu>,
    /// Whether to cut a long GPU frame into short submissions, for a window that shares the device.
    pub is_paced: bool,
}

/// The back ends. A kernel that some program still holds is not compiled again.
#[derive(Clone)]
pub struct Engine(Arc<Backends>);

struct Backends {
    options: EngineOptions,
    cpu: OnceLock<Result<Cpu, Error>>,
    gpu: OnceLock<Result<GpuCompiler, Error>>,
}

/// A scene, laid out and compiled for one back end.
#[derive(Clone)]
pub struct Program {
    pub(crate) scene: Scene,
    pub(crate) layout: Arc<Layout>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) code: Code,
    pub(crate) seed: u64,
    fallback_reason: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Code {
    Interp,
    Cpu(CpuProgram),
    Gpu { program: GpuProgram, gpu: Gpu, is_paced: bool },
}

impl Program {
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn backend_name(&self) -> String {
        match &self.code {
            Code::Interp => "interpreter".into(),
            Code::Cpu(_) => "CPU".into(),
            Code::Gpu { gpu, .. } => format!("GPU ({})", gpu.name()),
        }
    }

    /// Why [`Backend::Auto`] took the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }
}

impl Engine {
    pub fn new(options: EngineOptions) -> Engine {
        Engine(Arc::new(Backends { options, cpu: OnceLock::new(), gpu: OnceLock::new() }))
    }

    pub fn prepare(&self, scene: &Scene) -> Result<Program, Error> {
        self.prepare_with(scene, None)
    }

    /// A program that can also run this test.
    pub fn prepare_test(&self, scene: &Scene, test: &Test) -> Result<Program, Error> {
        self.prepare_with(scene, Some(test.entry))
    }

    /// The adapter, which also draws for the other back ends.
    pub fn gpu(&self) -> Result<&Gpu, Error> {
        self.gpu_compiler().map(GpuCompiler::gpu)
    }

    fn gpu_compiler(&self) -> Result<&GpuCompiler, Error> {
        let open =
            || Ok(GpuCompiler::new(self.0.options.gpu.clone().map_or_else(|| Gpu::open(&Gpu::instance(), None), Ok)?));
        self.0.gpu.get_or_init(open).as_ref().map_err(Error::clone)
    }

    pub(crate) fn cpu(&self) -> Result<&Cpu, Error> {
        self.0
            .cpu
            .get_or_init(|| Cpu::new(self.0.options.threads).map_err(Error::Device))
            .as_ref()
            .map_err(Error::clone)
    }

    fn prepare_with(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        match self.0.options.backend {
            Backend::Interp => {
                Ok(self.program(scene, scene.layout(Layout::DEFAULT_BUFFER_BYTES), Arc::default(), Code::Interp))
            }
            Backend::Cpu => self.for_cpu(scene, test),
            Backend::Gpu => self.for_gpu(scene, test),
            Backend::Auto => {
                let reason = match self.gpu() {
                    Ok(gpu) if gpu.is_software() => format!("the only GPU adapter, {}, is a software one", gpu.name()),
                    Ok(_) => match self.for_gpu(scene, test) {
                        Ok(program) => return Ok(program),
                        Err(error) => error.to_string(),
                    },
                    Err(Error::NoAdapter) => "no GPU adapter was found".into(),
                    Err(error) => error.to_string(),
                };
                Ok(Program { fallback_reason: Some(reason), ..self.for_cpu(scene, test)? })
            }
        }
    }

    fn program(&self, scene: &Scene, layout: Layout, plan: Arc<Plan>, code: Code) -> Program {
        Program {
            scene: scene.clone(),
            layout: Arc::new(layout),
            plan,
            code,
            seed: self.0.options.seed,
            fallback_reason: None,
        }
    }

    fn for_cpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        let layout = scene.layout(Layout::DEFAULT_BUFFER_BYTES);
        let plan = scene.plan(&layout, Target::Cpu, |entry| Some(entry) == test);
        let code = Code::Cpu(self.cpu()?.compile(&plan).map_err(Error::Device)?);
        Ok(self.program(scene, layout, Arc::new(plan), code))
    }

    fn for_gpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        let compiler = self.gpu_compiler()?;
        let most = compiler.gpu().max_buffer_bytes();
        let layout = scene.layout(most.min(Layout::DEFAULT_BUFFER_BYTES));
        if let Some(field) = scene.module().field_ids().find(|&field| layout.buffers[layout[field].buffer] > most) {
            let (name, bytes) = (&scene.module()[field].name, layout.buffers[layout[field].buffer]);
            return Err(Error::Unsupported(format!(
                "`{name}` needs a buffer of {bytes} bytes, and this adapter allows {most}"
            )));
        }
        let plan = Arc::new(scene.plan(&layout, Target::Gpu, |entry| Some(entry) == test));
        let program = compiler.compile(plan.clone(), &layout)?;
        Ok(self.program(
            scene,
            layout,
            plan,
            Code::Gpu { program, gpu: compiler.gpu().clone(), is_paced: self.0.options.is_paced },
        ))
    }
}
