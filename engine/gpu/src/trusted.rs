//! The two things that wgpu takes on trust: that a shader's loops end, and that a cache of pipelines is the driver's.

use std::path::PathBuf;
use std::time::Duration;

/// wgpu would count the passes of every loop in 64 bits, which a tight one feels.
pub(crate) fn shader_module(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: bounds checks stay on, and every loop that the generator writes ends or has effects: it has a count or a
    // budget, was shown to end within that, is one of the library's own, or retries an atomic exchange.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

/// Past this size a cache starts afresh, as drivers never drop anything from one.
const MAX_CACHE_BYTES: u64 = 16 << 20;
/// About how fast a cache is taken from the driver and written.
const SAVED_BYTES_A_SECOND: f64 = 100e6;

/// Pipelines that outlive the process, where the driver can give them out. Failing to keep them only costs time.
pub(crate) struct DiskCache {
    pub pipelines: wgpu::PipelineCache,
    path: PathBuf,
    saved_bytes: usize,
    /// Spent on compiling since the last save.
    unsaved_time: Duration,
}

impl DiskCache {
    pub fn open(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Option<DiskCache> {
        let key = wgpu::util::pipeline_cache_key(&adapter.get_info())?;
        let path = dirs::cache_dir()
            .filter(|_| device.features().contains(wgpu::Features::PIPELINE_CACHE))?
            .join("vortica")
            .join(key);
        let stored =
            path.metadata().ok().filter(|file| file.len() <= MAX_CACHE_BYTES).and_then(|_| std::fs::read(&path).ok());
        let data = stored
            .as_deref()
            .and_then(<[u8]>::split_last_chunk)
            .filter(|(data, sum)| crc32fast::hash(data).to_le_bytes() == **sum);
        let data = data.map(|(data, _)| data);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
        // SAFETY: the data is what `get_data` gave, as its checksum shows. wgpu drops that of another driver.
        let pipelines = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(DiskCache { pipelines, path, saved_bytes: data.map_or(0, <[u8]>::len), unsaved_time: Duration::ZERO })
    }

    /// The whole file is written each time, so that waits until it would save more time than it takes.
    pub fn save_after(&mut self, compiling: Duration) -> Option<()> {
        self.unsaved_time += compiling;
        (self.unsaved_time.as_secs_f64() * SAVED_BYTES_A_SECOND >= self.saved_bytes as f64).then_some(())?;
        let mut data = self.pipelines.get_data()?;
        let has_grown = data.len() != std::mem::replace(&mut self.saved_bytes, data.len());
        self.unsaved_time = Duration::ZERO;
        has_grown.then_some(())?;
        data.extend(crc32fast::hash(&data).to_le_bytes());
        std::fs::create_dir_all(self.path.parent()?).and_then(|()| vortica_files::replace(&self.path, &data)).ok()
    }
}
