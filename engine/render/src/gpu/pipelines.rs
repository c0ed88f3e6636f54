//! Pipelines that are compiled on first use, and then kept.

use std::collections::HashMap;

use vortica_shaders::Shader;
use wgpu::{BlendComponent, BlendFactor, BlendState, TextureFormat};

use super::variant::Variant;

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// One way of painting. With no name for a fragment shader, it gives only depth.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub shader: Shader,
    pub vertex: &'static str,
    pub fragment: &'static str,
}

impl Step {
    pub const fn new(shader: Shader, vertex: &'static str, fragment: &'static str) -> Step {
        Step { shader, vertex, fragment }
    }

    /// One triangle over all pixels.
    pub const fn covering(shader: Shader, fragment: &'static str) -> Step {
        Step::new(shader, "cover", fragment)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Blend {
    Replace,
    /// Of premultiplied light.
    Over,
    Add,
}

/// What a pass paints on. Only one that replaces colours writes depth too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Output {
    pub formats: Vec<TextureFormat>,
    pub samples: u32,
    pub has_depth: bool,
    pub blend: Blend,
}

/// What a pipeline is made for, besides its entry points.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Setting {
    pub variant: Variant,
    pub layouts: [Option<wgpu::BindGroupLayout>; 3],
}

pub struct Pipelines {
    device: wgpu::Device,
    modules: HashMap<Shader, wgpu::ShaderModule>,
    render: HashMap<(Step, Setting, Output), wgpu::RenderPipeline>,
    compute: HashMap<(&'static str, Setting), wgpu::ComputePipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Pipelines {
        Pipelines { device: device.clone(), modules: HashMap::new(), render: HashMap::new(), compute: HashMap::new() }
    }

    fn module(&mut self, shader: Shader) -> wgpu::ShaderModule {
        let compile = || {
            let source = wgpu::ShaderSource::Wgsl(shader.wgsl().into());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("layer"), source })
        };
        self.modules.entry(shader).or_insert_with(compile).clone()
    }

    pub fn compute(&mut self, shader: Shader, entry: &'static str, setting: Setting) -> &wgpu::ComputePipeline {
        let module = &self.module(shader);
        self.compute.entry((entry, setting)).or_insert_with_key(|(_, setting)| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&layout(&self.device, setting)),
                module,
                entry_point: Some(entry),
                compilation_options: options(&setting.variant.constants()),
                cache: None,
            })
        })
    }

    pub fn render(&mut self, step: Step, setting: Setting, output: Output) -> &wgpu::RenderPipeline {
        let module = &self.module(step.shader);
        self.render.entry((step, setting, output)).or_insert_with_key(|(_, setting, output)| {
            let (constants, targets) = (setting.variant.constants(), color_targets(output));
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(step.fragment),
                layout: Some(&layout(&self.device, setting)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(step.vertex),
                    compilation_options: options(&constants),
                    buffers: &[],
                },
                fragment: (!step.fragment.is_empty()).then(|| wgpu::FragmentState {
                    module,
                    entry_point: Some(step.fragment),
                    compilation_options: options(&constants),
                    targets: &targets,
                }),
                primitive: Default::default(),
                multisample: wgpu::MultisampleState { count: output.samples, ..Default::default() },
                depth_stencil: output.has_depth.then(|| wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(output.blend == Blend::Replace),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multiview_mask: None,
                cache: None,
            })
        })
    }
}

fn layout(device: &wgpu::Device, setting: &Setting) -> wgpu::PipelineLayout {
    let bind_group_layouts = &setting.layouts.each_ref().map(Option::as_ref);
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
}

fn options<'a>(constants: &'a [(&'a str, f64)]) -> wgpu::PipelineCompilationOptions<'a> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

fn color_targets(output: &Output) -> Vec<Option<wgpu::ColorTargetState>> {
    let sum = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
    let blend = match output.blend {
        Blend::Replace => None,
        Blend::Over => Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        Blend::Add => Some(BlendState { color: sum, alpha: sum }),
    };
    output.formats.iter().map(|&format| Some(wgpu::ColorTargetState { blend, ..format.into() })).collect()
}
