//! Makes the pipelines of a plan, in parallel, and only those that it has not seen.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vortica_ir::cache::CodeCache;
use vortica_ir::layout::Layout;
use vortica_ir::plan::Plan;
use vortica_wgsl::interface::FIXED_BINDINGS;
use vortica_wgsl::{Interface, interfaces, shader};

use crate::trusted::{self, DiskCache};
use crate::{Gpu, GpuError};

/// One adapter, and the pipelines made for it that some program still holds.
pub struct GpuCompiler {
    gpu: Gpu,
    caches: Mutex<Caches>,
}

#[derive(Default)]
struct Caches {
    held: CodeCache<Interface, Compiled>,
    /// It is read when the first pipeline is made, and an adapter may have none.
    on_disk: Option<Option<DiskCache>>,
}

pub(crate) struct Compiled {
    pub interface: Interface,
    pub bind_group_layout: wgpu::BindGroupLayout,
    pub main: wgpu::ComputePipeline,
    /// Combines the workgroups' partial results, if the kernel reduces.
    pub finish: Option<wgpu::ComputePipeline>,
}

/// The pipelines of each launch of one plan.
#[derive(Clone)]
pub struct GpuProgram {
    pub(crate) gpu: Gpu,
    pub(crate) plan: Arc<Plan>,
    pub(crate) launches: Vec<Arc<Compiled>>,
}

impl GpuCompiler {
    pub fn new(gpu: Gpu) -> GpuCompiler {
        GpuCompiler { gpu, caches: Mutex::default() }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn compile(&self, plan: Arc<Plan>, layout: &Layout) -> Result<GpuProgram, GpuError> {
        let interfaces = interfaces(&plan, layout, self.gpu.abilities())?;
        self.gpu.check()?;
        let Caches { held, on_disk } = &mut *self.caches.lock().expect("compiling does not panic");
        let known = held.look_up(interfaces.iter());
        let open = || self.gpu.guarded(|device| DiskCache::open(self.gpu.adapter(), device)).ok().flatten();
        let on_disk = known.values().any(Option::is_none).then(|| on_disk.get_or_insert_with(open).as_mut()).flatten();
        let (pipelines, began) = (on_disk.as_ref().map(|cache| &cache.pipelines), Instant::now());
        let compiled = known.into_par_iter().map(|(interface, known)| {
            Ok((
                interface,
                known.map_or_else(
                    || self.gpu.guarded(|device| Arc::new(make_pipelines(device, interface, pipelines))),
                    Ok,
                )?,
            ))
        });
        let compiled: FxHashMap<&Interface, Arc<Compiled>> =
            compiled.collect::<Result<_, _>>().map_err(blame_compiler)?;
        held.keep(&compiled);
        on_disk.and_then(|cache| cache.save_after(began.elapsed()));
        Ok(GpuProgram {
            gpu: self.gpu.clone(),
            plan,
            launches: interfaces.iter().map(|interface| compiled[interface].clone()).collect(),
        })
    }
}

/// wgpu says only that the device is lost.
fn blame_compiler(error: GpuError) -> GpuError {
    match error {
        GpuError::Failed(why) => {
            GpuError::Failed(format!("its driver could not compile a kernel, which may be too long for it ({why})"))
        }
        other => other,
    }
}

/// For uniforms at a dynamic offset, and then storage buffers.
pub(crate) fn layouts(device: &wgpu::Device, bindings: u32) -> (wgpu::BindGroupLayout, wgpu::PipelineLayout) {
    let entry = |binding: u32| {
        let ty = if binding == 0 {
            wgpu::BufferBindingType::Uniform
        } else {
            wgpu::BufferBindingType::Storage { read_only: false }
        };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    };
    let entries: Vec<_> = (0..bindings).map(entry).collect();
    let bind_group_layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&bind_group_layout)],
        ..Default::default()
    });
    (bind_group_layout, layout)
}

fn make_pipelines(device: &wgpu::Device, interface: &Interface, cache: Option<&wgpu::PipelineCache>) -> Compiled {
    let (bind_group_layout, layout) = layouts(device, FIXED_BINDINGS + interface.bindings.len() as u32);
    let module = trusted::shader_module(device, &shader(interface));
    let pipeline = |entry_point: &str| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry_point),
            // Reductions write workgroup memory before they read it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache,
        })
    };
    let finish = (!interface.kernel.reductions.is_empty()).then(|| pipeline("finish"));
    Compiled { interface: interface.clone(), main: pipeline("main"), finish, bind_group_layout }
}
