//! Opens an adapter with its real limits and the optional features that kernels can use.

use std::sync::{Arc, OnceLock};

use vortica_wgsl::{Abilities, Unsupported};
use wgpu::Features;

use crate::{polling, receipt};

/// Of the widest that a shader reads at once. A buffer holds a whole number of them.
pub(crate) const VECTOR_BYTES: u64 = 16;

#[derive(Clone, Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no GPU adapter was found")]
    NoAdapter,
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// The device is still usable.
    #[error("the GPU has too little memory")]
    OutOfMemory,
    #[error("the GPU failed: {0}")]
    Failed(String),
}

#[derive(Clone)]
pub struct Gpu {
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first error that nobody was waiting for.
    failure: Arc<OnceLock<String>>,
    signing_pipeline: Arc<OnceLock<wgpu::ComputePipeline>>,
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    /// The fastest adapter that opens, which is a software one if there is no other. Of one card's, Vulkan's comes first.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Gpu, GpuError> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: surface, ..Default::default() };
        let fastest = pollster::block_on(instance.request_adapter(&options)).map_err(|_| GpuError::NoAdapter)?;
        let failed = fastest.get_info();
        Gpu::of(fastest).or_else(|error| {
            let mut others = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
            others
                .retain(|it| it.get_info() != failed && surface.is_none_or(|surface| it.is_surface_supported(surface)));
            others.sort_by_key(|it| it.get_info().device_type == wgpu::DeviceType::Cpu);
            others.into_iter().find_map(|it| Gpu::of(it).ok()).ok_or(error)
        })
    }

    pub fn of(adapter: wgpu::Adapter) -> Result<Gpu, GpuError> {
        let wanted = Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::SHADER_FLOAT32_ATOMIC
            | Features::SUBGROUP
            | Features::PIPELINE_CACHE;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(failed)?;
        let failure: Arc<OnceLock<String>> = Arc::default();
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(format!("the device was lost: {message}"))));
        Ok(Gpu { adapter, device, queue, failure, signing_pipeline: Arc::default() })
    }

    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether it is emulated on the CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether its buffers take the computer's own memory.
    pub fn shares_memory(&self) -> bool {
        self.is_software() || self.adapter.get_info().device_type == wgpu::DeviceType::IntegratedGpu
    }

    /// Whether it is Direct3D 12 with the compiler FXC, for which wgpu offers nothing of shader model 6.
    pub fn has_slow_compiler(&self) -> bool {
        self.adapter.get_info().backend == wgpu::Backend::Dx12
            && !self.adapter.features().intersects(Features::SUBGROUP | Features::SHADER_INT64)
    }

    /// The most that one buffer of fields can hold. Shaders address it with 32 bits.
    pub fn max_buffer_bytes(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into()) / VECTOR_BYTES
            * VECTOR_BYTES
    }

    pub fn abilities(&self) -> Abilities {
        let (features, limits) = (self.device.features(), self.device.limits());
        Abilities {
            has_f64: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
            has_wide_atomics: features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
            has_float_atomics: features.contains(Features::SHADER_FLOAT32_ATOMIC),
            has_subgroups: features.contains(Features::SUBGROUP),
            is_software: self.is_software(),
            is_browser: false,
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage,
            max_team_bytes: limits.max_compute_workgroup_storage_size,
        }
    }

    /// Fails if the device has.
    pub fn check(&self) -> Result<(), GpuError> {
        self.failure.get().map_or(Ok(()), |message| Err(failed(message)))
    }

    /// Gives the device up, as nothing on it can be trusted any more. An earlier failure is the likelier cause.
    pub(crate) fn fail(&self, why: impl ToString) -> GpuError {
        failed(self.failure.get_or_init(|| why.to_string()))
    }

    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<(), GpuError> {
        polling::poll(&self.device, how).map_err(|why| self.fail(why))?;
        self.check()
    }

    /// Waits for one submission, or for all.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<(), GpuError> {
        self.poll(wgpu::PollType::Wait { submission_index, timeout: None })
    }

    /// Runs `make`, and gives any error that it causes to the caller, leaving the device usable.
    pub fn guarded<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T, GpuError> {
        use wgpu::ErrorFilter::*;
        let scopes = [OutOfMemory, Validation, Internal].map(|filter| self.device.push_error_scope(filter));
        let made = make(&self.device);
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        // No scope hears of a lost device.
        self.check()?;
        match errors.last() {
            None => Ok(made),
            Some(wgpu::Error::OutOfMemory { .. }) => Err(GpuError::OutOfMemory),
            Some(error) => Err(failed(error)),
        }
    }

    pub(crate) fn signing_pipeline(&self) -> Result<wgpu::ComputePipeline, GpuError> {
        let known = self.signing_pipeline.get().cloned();
        let pipeline = known.map_or_else(|| self.guarded(receipt::signing_pipeline), Ok)?;
        Ok(self.signing_pipeline.get_or_init(|| pipeline).clone())
    }

    /// A zeroed buffer.
    pub fn buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer, GpuError> {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes.max(1).next_multiple_of(VECTOR_BYTES),
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.guarded(|device| device.create_buffer(&descriptor));
        buffer.map_err(|error| match error {
            GpuError::Failed(why) => failed(format!("it cannot give a buffer of {bytes} bytes: {why}")),
            other => other,
        })
    }

    pub(crate) fn finish_mapping(&self, mapping: &Mapping, submission: wgpu::SubmissionIndex) -> Result<(), GpuError> {
        // Another thread's poll may have taken the callback and not yet run it.
        while mapping.get().is_none() {
            self.wait(Some(submission.clone()))?;
        }
        mapping.wait().clone().map_err(|error| self.fail(error))
    }
}

/// Set when a buffer has been mapped.
pub(crate) type Mapping = Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>;

pub(crate) fn begin_mapping(buffer: &wgpu::Buffer) -> Mapping {
    let mapping = Mapping::default();
    let done = mapping.clone();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(done.set(result)));
    mapping
}

fn failed(error: impl ToString) -> GpuError {
    GpuError::Failed(error.to_string())
}

impl From<GpuError> for vortica_ir::device::Stop {
    fn from(error: GpuError) -> Self {
        Self::Device(error.to_string())
    }
}
