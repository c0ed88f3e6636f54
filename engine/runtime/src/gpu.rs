//! Compiles a scene for the GPU. Only the feature `gpu` brings this in.

use std::sync::{Arc, OnceLock};

use vortica_gpu::{Gpu, GpuCompiler, GpuError, GpuProgram};
use vortica_ir::FieldId;
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Plan, Target};

use crate::engine::Code;
use crate::{Engine, Error, Program, Scene};

#[derive(Default)]
pub(crate) struct GpuBackend {
    /// Unless it is given one, it opens an adapter when that is first needed.
    pub compiler: OnceLock<Result<GpuCompiler, Error>>,
    /// Whether a window shares the device, so that submissions must be very short.
    pub has_window: bool,
}

#[derive(Clone)]
pub(crate) struct GpuCode {
    pub program: GpuProgram,
    pub gpu: Gpu,
    pub has_window: bool,
}

impl Engine {
    pub(crate) fn gpu_compiler(&self) -> Result<&GpuCompiler, Error> {
        let open = || Ok(GpuCompiler::new(Gpu::open(&Gpu::instance(), None)?));
        self.shared.gpu.compiler.get_or_init(open).as_ref().map_err(Error::clone)
    }

    /// Fails with the reason to take the CPU instead.
    pub(crate) fn for_hardware_gpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, String> {
        match self.gpu_compiler().map(GpuCompiler::gpu) {
            Ok(gpu) if gpu.is_software() => Err(format!("the only GPU adapter, {}, is a software one", gpu.name())),
            Ok(_) => self.for_gpu(scene, test).map_err(|error| error.to_string()),
            Err(Error::NoAdapter) => Err("no GPU adapter was found".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    pub(crate) fn for_gpu(&self, scene: &Scene, test: Option<usize>) -> Result<Program, Error> {
        let compiler = self.gpu_compiler()?;
        // It takes minutes over some kernels, and fails on others.
        if compiler.gpu().has_slow_compiler() {
            return Err(Error::Unsupported(format!(
                "to run kernels, {} needs a Vulkan driver, or dxcompiler.dll beside the program or on the PATH",
                compiler.gpu().name()
            )));
        }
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
        let code = GpuCode { program, gpu: compiler.gpu().clone(), has_window: self.shared.gpu.has_window };
        Ok(self.program(scene, test, Some(module), layout, plan, Code::Gpu(code)))
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Error {
        match error {
            GpuError::NoAdapter => Error::NoAdapter,
            GpuError::Unsupported(lack) => Error::Unsupported(lack.to_string()),
            GpuError::OutOfMemory => Error::GpuMemory,
            GpuError::Failed(_) => Error::Device(error.to_string()),
        }
    }
}
