//! The two things that wgpu takes on trust: that a shader's loops end, and that a cache of pipelines is the driver's.

use std::path::PathBuf;

/// wgpu would count the passes of every loop in 64 bits, which a tight one feels.
pub(crate) fn shader_module(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: bounds checks stay on, and every loop that the generator writes ends or has effects: it has a count or a
    // budget, is one of the library's own, or retries an atomic exchange.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

/// Past this size a cache starts afresh, as drivers never drop anything from one.
const MAX_CACHE_BYTES: u64 = 64 << 20;

/// Pipelines that outlive the process, where the driver can give them out. Failing to keep them only costs time.
pub(crate) struct DiskCache {
    pub pipelines: wgpu::PipelineCache,
    path: PathBuf,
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
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: None, data: data.map(|(data, _)| data), fallback: true };
        // SAFETY: the data is what `get_data` gave, as its checksum shows. wgpu drops that of another driver.
        Some(DiskCache { pipelines: unsafe { device.create_pipeline_cache(&descriptor) }, path })
    }

    pub fn save(&self) -> Option<()> {
        let mut data = self.pipelines.get_data()?;
        data.extend(crc32fast::hash(&data).to_le_bytes());
        std::fs::create_dir_all(self.path.parent()?).and_then(|()| vortica_files::replace(&self.path, &data)).ok()
    }
}
