//! The 2D `particles` layer: a quad for each disc, clipped to the view box.

use wgpu::util::DeviceExt;

use crate::Target;
use crate::pipelines::Step;
use crate::renderer::LayerPass;
use crate::target::paint_over;
use crate::uniforms::LayerUniform;
use crate::view::{PixelRect, Viewport};

/// An instance of a single quad would leave most of a vertex shader's lanes idle.
pub const QUADS_PER_INSTANCE: u16 = 1024;
const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

pub struct ParticlePainter {
    indices: wgpu::Buffer,
}

/// Where and how one layer's discs are shown.
pub struct Discs {
    area: PixelRect,
    additive: bool,
}

impl ParticlePainter {
    pub fn new(device: &wgpu::Device) -> ParticlePainter {
        let indices: Vec<u16> = (0..QUADS_PER_INSTANCE).flat_map(|quad| QUAD_INDICES.map(|k| 4 * quad + k)).collect();
        let indices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("quads"),
            contents: bytemuck::cast_slice(&indices),
            usage: wgpu::BufferUsages::INDEX,
        });
        ParticlePainter { indices }
    }

    /// Fills in the geometry of `uniform`. Gives nothing if the view box covers no pixel.
    pub fn place(viewport: &Viewport, additive: bool, uniform: &mut LayerUniform) -> Option<Discs> {
        uniform.scale = viewport.scale.as_vec2().into();
        uniform.shift = viewport.shift.as_vec2().into();
        uniform.target_size = viewport.target_size.as_vec2().into();
        Some(Discs { area: viewport.clip(viewport.corners)?, additive })
    }

    pub fn encode(&self, layer: &mut LayerPass, discs: &Discs, target: &Target) {
        let (length, quads) = (layer.shape[0], u32::from(QUADS_PER_INSTANCE));
        let mut pass = paint_over(layer.encoder, target.light_view(), discs.area);
        pass.set_pipeline(layer.pipelines.render(Step::Discs { additive: discs.additive }, layer.variant));
        pass.set_bind_group(0, &layer.group, &[]);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..length.min(quads) * QUAD_INDICES.len() as u32, 0, 0..length.div_ceil(quads));
    }
}
