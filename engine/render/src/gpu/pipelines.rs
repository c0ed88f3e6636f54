//! Pipelines that are compiled on first use, and then kept.

use std::collections::HashMap;

use vortica_shaders::Shader;
use wgpu::{BlendComponent, BlendFactor, BlendState};

use super::pool::format_of;
use crate::score::{Blend, Format, Step, Texture};

/// What a pass paints on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Output {
    pub formats: Vec<Format>,
    pub is_multisampled: bool,
    pub has_depth: bool,
    pub blend: Blend,
}

/// What a pipeline is made for, besides its entry points.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Setting {
    pub constants: Vec<(&'static str, u32)>,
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
                compilation_options: options(&constants(setting)),
                cache: None,
            })
        })
    }

    pub fn render(&mut self, step: Step, setting: Setting, output: Output) -> &wgpu::RenderPipeline {
        let module = &self.module(step.shader.0);
        self.render.entry((step, setting, output)).or_insert_with_key(|(_, setting, output)| {
            let (constants, targets) = (constants(setting), color_targets(output));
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
                multisample: wgpu::MultisampleState {
                    count: if output.is_multisampled { Texture::SAMPLES } else { 1 },
                    ..Default::default()
                },
                depth_stencil: output.has_depth.then(|| wgpu::DepthStencilState {
                    format: format_of(Format::Depth),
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

fn constants(setting: &Setting) -> Vec<(&'static str, f64)> {
    setting.constants.iter().map(|&(name, value)| (name, value.into())).collect()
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
    output.formats.iter().map(|&format| Some(wgpu::ColorTargetState { blend, ..format_of(format).into() })).collect()
}
