//! Bind group layouts, and pipelines that are compiled on first use and then kept.

use std::collections::HashMap;

use wgpu::{BindingType, BlendComponent, BlendFactor, BufferBindingType, ShaderStages};

use crate::particles::QUADS_PER_INSTANCE;
use crate::source::Variant;
use crate::target::{ENCODED_FORMAT, LIGHT_FORMAT};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    ResolveGrid,
    /// Writes encoded values as they are, which spares a software rasteriser two conversions and a blend.
    OpaqueImage,
    TranslucentImage,
    Discs {
        additive: bool,
    },
}

pub struct Pipelines {
    device: wgpu::Device,
    /// Group 0 of every pipeline.
    pub layer_layout: wgpu::BindGroupLayout,
    pub grid_layout: wgpu::BindGroupLayout,
    pub extremes_layout: wgpu::BindGroupLayout,
    render: HashMap<(Step, Variant), wgpu::RenderPipeline>,
    range: HashMap<Variant, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Pipelines {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let field = buffer(BufferBindingType::Storage { read_only: true });
        let extremes = buffer(BufferBindingType::Storage { read_only: false });
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layer = [field, field, field, field, buffer(BufferBindingType::Uniform), texture];
        Pipelines {
            device: device.clone(),
            layer_layout: group_layout(device, ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE, &layer),
            grid_layout: group_layout(device, ShaderStages::FRAGMENT, &[texture, sampler]),
            extremes_layout: group_layout(device, ShaderStages::COMPUTE, &[extremes]),
            render: HashMap::new(),
            range: HashMap::new(),
        }
    }

    pub fn range(&mut self, variant: Variant) -> &wgpu::ComputePipeline {
        self.range.entry(variant).or_insert_with(|| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("find_range"),
                layout: Some(&pipeline_layout(&self.device, &[Some(&self.layer_layout), Some(&self.extremes_layout)])),
                module: &shader(&self.device, vortica_shaders::RANGE),
                entry_point: Some("find_range"),
                compilation_options: options(&constants(variant)),
                cache: None,
            })
        })
    }

    pub fn render(&mut self, step: Step, variant: Variant) -> &wgpu::RenderPipeline {
        self.render.entry((step, variant)).or_insert_with(|| {
            let mut constants = constants(variant);
            let mut groups = vec![Some(&self.layer_layout)];
            let (wgsl, vertex, fragment) = match step {
                Step::ResolveGrid => (vortica_shaders::IMAGE, "cover", "resolve"),
                Step::OpaqueImage => (vortica_shaders::IMAGE, "cover", "paint_opaque"),
                Step::TranslucentImage => (vortica_shaders::IMAGE, "cover", "paint_translucent"),
                Step::Discs { .. } => (vortica_shaders::PARTICLES, "place_disc", "paint_disc"),
            };
            match step {
                Step::ResolveGrid => {}
                Step::OpaqueImage | Step::TranslucentImage => groups.push(Some(&self.grid_layout)),
                Step::Discs { .. } => constants.push(("QUADS_PER_INSTANCE", f64::from(QUADS_PER_INSTANCE))),
            }
            let module = &shader(&self.device, wgsl);
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: Some(&pipeline_layout(&self.device, &groups)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: options(&constants),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: options(&constants),
                    targets: &[Some(color_target(step))],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        })
    }
}

/// Binds `resources` in order, from binding 0.
pub fn bind_group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

fn group_layout(device: &wgpu::Device, visibility: ShaderStages, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn pipeline_layout(device: &wgpu::Device, groups: &[Option<&wgpu::BindGroupLayout>]) -> wgpu::PipelineLayout {
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() })
}

fn shader(device: &wgpu::Device, wgsl: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("layer"), source })
}

fn constants(variant: Variant) -> Vec<(&'static str, f64)> {
    vec![
        ("COLORING", f64::from(variant.coloring as u8)),
        ("FIXED_SOURCES", f64::from(variant.fixed_sources)),
        ("TILED_SOURCES", f64::from(variant.tiled_sources)),
        ("F64_SOURCES", f64::from(variant.f64_sources)),
    ]
}

fn options<'a>(constants: &'a [(&'a str, f64)]) -> wgpu::PipelineCompilationOptions<'a> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

fn color_target(step: Step) -> wgpu::ColorTargetState {
    let color = match step {
        Step::ResolveGrid | Step::OpaqueImage => return ENCODED_FORMAT.into(),
        Step::TranslucentImage | Step::Discs { additive: false } => BlendComponent::OVER,
        Step::Discs { additive: true } => BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::OVER },
    };
    wgpu::ColorTargetState {
        format: LIGHT_FORMAT,
        blend: Some(wgpu::BlendState { color, alpha: color }),
        // The target stays opaque.
        write_mask: wgpu::ColorWrites::COLOR,
    }
}
