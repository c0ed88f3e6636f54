//! Bind group layouts, and pipelines that are compiled on first use and then kept.

use std::collections::HashMap;

use vortica_shaders::Shader;
use wgpu::{BindingType, BlendState, BufferBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use crate::resources::{ENCODED_FORMAT, LIGHT_FORMAT};
use crate::shapes::QUADS_PER_INSTANCE;
use crate::source::Variant;
use crate::stage::{DEPTH_FORMAT, SAMPLES};
use crate::voxels::VOXEL_FORMAT;

/// One way of painting.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub shader: Shader,
    pub vertex: &'static str,
    pub fragment: &'static str,
    pub group: Option<Group>,
    pub output: Output,
}

/// What a pipeline binds as group 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// With a sampler.
    Texture,
    Extremes,
    VoxelStore,
    /// With a sampler.
    Voxels,
    /// With a sampler, and then the stage's depths.
    VoxelsAndDepths,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Output {
    /// Writes encoded values as they are, which spares a software rasteriser two conversions and a blend.
    Encoded,
    /// Blends light over the target.
    Light,
    Stage {
        writes_depth: bool,
    },
}

pub struct Pipelines {
    device: wgpu::Device,
    /// Group 0 of every pipeline.
    pub layer_layout: wgpu::BindGroupLayout,
    /// In the order of [`Group`].
    group_layouts: [wgpu::BindGroupLayout; 5],
    render: HashMap<(Step, Variant), wgpu::RenderPipeline>,
    compute: HashMap<(&'static str, Variant), wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Pipelines {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let field = buffer(BufferBindingType::Storage { read_only: true });
        let sample_type = TextureSampleType::Float { filterable: true };
        let [texture, voxels] = [TextureViewDimension::D2, TextureViewDimension::D3]
            .map(|view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false });
        let depths = BindingType::Texture {
            sample_type: TextureSampleType::Depth,
            view_dimension: TextureViewDimension::D2,
            multisampled: true,
        };
        let store = BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: VOXEL_FORMAT,
            view_dimension: TextureViewDimension::D3,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layer = [field, field, field, field, buffer(BufferBindingType::Uniform), texture];
        Pipelines {
            device: device.clone(),
            layer_layout: group_layout(device, ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE, &layer),
            group_layouts: [
                group_layout(device, ShaderStages::FRAGMENT, &[texture, sampler]),
                group_layout(device, ShaderStages::COMPUTE, &[buffer(BufferBindingType::Storage { read_only: false })]),
                group_layout(device, ShaderStages::COMPUTE, &[store]),
                group_layout(device, ShaderStages::FRAGMENT, &[voxels, sampler]),
                group_layout(device, ShaderStages::FRAGMENT, &[voxels, sampler, depths]),
            ],
            render: HashMap::new(),
            compute: HashMap::new(),
        }
    }

    pub fn bind(&self, group: Group, resources: &[wgpu::BindingResource]) -> wgpu::BindGroup {
        bind_group(&self.device, &self.group_layouts[group as usize], resources.iter().cloned())
    }

    fn layout(&self, group: Option<Group>) -> wgpu::PipelineLayout {
        let second = group.map(|group| &self.group_layouts[group as usize]);
        let groups: Vec<_> = std::iter::once(&self.layer_layout).chain(second).map(Some).collect();
        let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        self.device.create_pipeline_layout(&descriptor)
    }

    fn module(&self, shader: Shader) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(shader.wgsl().into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("layer"), source })
    }

    pub fn compute(
        &mut self,
        shader: Shader,
        entry: &'static str,
        group: Group,
        variant: Variant,
    ) -> &wgpu::ComputePipeline {
        if !self.compute.contains_key(&(entry, variant)) {
            let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&self.layout(Some(group))),
                module: &self.module(shader),
                entry_point: Some(entry),
                compilation_options: options(&constants(variant)),
                cache: None,
            });
            self.compute.insert((entry, variant), pipeline);
        }
        &self.compute[&(entry, variant)]
    }

    pub fn render(&mut self, step: Step, variant: Variant) -> &wgpu::RenderPipeline {
        if !self.render.contains_key(&(step, variant)) {
            self.render.insert((step, variant), self.compile(step, variant));
        }
        &self.render[&(step, variant)]
    }

    fn compile(&self, step: Step, variant: Variant) -> wgpu::RenderPipeline {
        let (module, constants) = (&self.module(step.shader), constants(variant));
        let depth_stencil = match step.output {
            Output::Encoded | Output::Light => None,
            Output::Stage { writes_depth } => Some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(writes_depth),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
        };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(step.fragment),
            layout: Some(&self.layout(step.group)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(step.vertex),
                compilation_options: options(&constants),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(step.fragment),
                compilation_options: options(&constants),
                targets: &[Some(color_target(step.output))],
            }),
            primitive: Default::default(),
            multisample: wgpu::MultisampleState {
                count: if depth_stencil.is_some() { SAMPLES } else { 1 },
                ..Default::default()
            },
            depth_stencil,
            multiview_mask: None,
            cache: None,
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

fn constants(variant: Variant) -> Vec<(&'static str, f64)> {
    vec![
        ("COLORING", f64::from(variant.coloring as u8)),
        ("TRAITS", f64::from(variant.traits)),
        ("QUADS_PER_INSTANCE", f64::from(QUADS_PER_INSTANCE)),
        ("FIXED_SOURCES", f64::from(variant.fixed_sources)),
        ("TILED_SOURCES", f64::from(variant.tiled_sources)),
        ("F64_SOURCES", f64::from(variant.f64_sources)),
        ("SMALL_SOURCES", f64::from(variant.small_sources)),
    ]
}

fn options<'a>(constants: &'a [(&'a str, f64)]) -> wgpu::PipelineCompilationOptions<'a> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

fn color_target(output: Output) -> wgpu::ColorTargetState {
    let write_mask = match output {
        Output::Encoded => return ENCODED_FORMAT.into(),
        // The target stays opaque.
        Output::Light => wgpu::ColorWrites::COLOR,
        Output::Stage { .. } => wgpu::ColorWrites::ALL,
    };
    wgpu::ColorTargetState { format: LIGHT_FORMAT, blend: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING), write_mask }
}
