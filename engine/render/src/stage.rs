//! The stage: a clear, multisampled sheet with depth. Solids are painted on it, and it is then laid over the target.

use vortica_shaders::Shader;
use wgpu::{BindingResource, LoadOp, StoreOp, TextureUsages};

use crate::Target;
use crate::pass::LayerPass;
use crate::pipelines::{Group, Output, Step};
use crate::resources::{LIGHT_FORMAT, paint_over, texture_descriptor};
use crate::view::PixelRect;

/// Every adapter has this count. `geometry.wgsl` knows it too.
pub const SAMPLES: u32 = 4;
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const LAY_OVER: Step = Step {
    shader: Shader::Image,
    vertex: "cover",
    fragment: "paint_stage",
    group: Some(Group::Texture),
    output: Output::Light,
};

pub struct Stage {
    samples: wgpu::TextureView,
    pub depths: wgpu::TextureView,
    resolved: wgpu::TextureView,
}

impl Stage {
    pub fn new(device: &wgpu::Device, size: [u32; 2]) -> Stage {
        let texture = |format, sample_count| {
            let plain = texture_descriptor("stage", size, TextureUsages::RENDER_ATTACHMENT);
            device
                .create_texture(&wgpu::TextureDescriptor { format, sample_count, ..plain })
                .create_view(&Default::default())
        };
        Stage {
            samples: texture(LIGHT_FORMAT, SAMPLES),
            depths: texture(DEPTH_FORMAT, SAMPLES),
            resolved: texture(LIGHT_FORMAT, 1),
        }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.resolved.texture().width(), self.resolved.texture().height()]
    }

    /// Starts with nothing on the stage.
    pub fn begin<'e>(&self, encoder: &'e mut wgpu::CommandEncoder) -> wgpu::RenderPass<'e> {
        let color = wgpu::RenderPassColorAttachment {
            view: &self.samples,
            depth_slice: None,
            resolve_target: Some(&self.resolved),
            ops: wgpu::Operations { load: LoadOp::Clear(wgpu::Color::TRANSPARENT), store: StoreOp::Discard },
        };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depths,
                depth_ops: Some(wgpu::Operations { load: LoadOp::Clear(0.0), store: StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// `layer` is any layer, since every pipeline binds one.
    pub fn lay_over(&self, layer: &mut LayerPass, sampler: &wgpu::Sampler, target: &Target, area: PixelRect) {
        let resources = [BindingResource::TextureView(&self.resolved), BindingResource::Sampler(sampler)];
        let group = layer.pipelines.bind(Group::Texture, &resources);
        let mut pass = paint_over(layer.encoder, target.light_view(), area);
        layer.bound.bind(layer.pipelines, &mut pass, LAY_OVER, Some(&group));
        pass.draw(0..3, 0..1);
    }
}
