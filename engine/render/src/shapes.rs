//! The layers that a vertex shader lays out: a quad for each particle, arrow, line or patch, or a mesh's triangles.

use glam::UVec3;
use vortica_ir::{Layer, LayerShape, Setting};
use vortica_shaders::Shader;

use crate::Picture;
use crate::pipelines::{Output, Step};
use crate::resources::buffer;
use crate::uniforms::LayerUniform;

/// An instance of a single quad would leave most of a vertex shader's lanes idle.
pub const QUADS_PER_INSTANCE: u16 = 1024;
const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];
/// Along a grid's longer side, unless `every` is given.
const ARROWS_ACROSS: u32 = 32;

#[derive(Clone, Copy)]
pub enum Geometry {
    Quads(u32),
    Triangles(u32),
}

pub struct ShapePainter {
    indices: wgpu::Buffer,
}

impl ShapePainter {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> ShapePainter {
        let indices: Vec<u16> = (0..QUADS_PER_INSTANCE).flat_map(|quad| QUAD_INDICES.map(|k| 4 * quad + k)).collect();
        let bytes = bytemuck::cast_slice(&indices);
        // `create_buffer_init` would panic on a lost device.
        let indices = buffer(device, "quads", bytes.len(), wgpu::BufferUsages::INDEX | wgpu::BufferUsages::COPY_DST);
        queue.write_buffer(&indices, 0, bytes);
        ShapePainter { indices }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, geometry: Geometry) {
        match geometry {
            Geometry::Triangles(count) => pass.draw(0..3 * count, 0..1),
            Geometry::Quads(count) => {
                let quads = u32::from(QUADS_PER_INSTANCE);
                pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
                pass.draw_indexed(0..count.min(quads) * QUAD_INDICES.len() as u32, 0, 0..count.div_ceil(quads));
            }
        }
    }
}

/// The cells from one arrow to the next.
pub fn arrow_spacing(picture: &Picture, every: Option<Setting>, shape: [u32; 3]) -> u32 {
    let longest = UVec3::from(shape).max_element();
    every.map_or(longest.div_ceil(ARROWS_ACROSS), |every| picture.number(every) as u32).clamp(1, longest)
}

/// Where a layer with depth, or with edges that only multisampling can smooth, is painted.
pub fn staged(uniform: &LayerUniform) -> Output {
    Output::Stage { writes_depth: uniform.opacity == 1.0 && uniform.is_additive == 0 }
}

/// Fills in the layer's own part of `uniform`, and says how to paint it.
pub fn place(picture: &Picture, layer: &Layer, uniform: &mut LayerUniform) -> (Step, Geometry) {
    let (is_3d, [width, height, _]) = (layer.shape.is_3d(), uniform.shape);
    let measure = |setting: Setting| picture.number(setting) as f32;
    let mut geometry = Geometry::Quads(uniform.elements);
    let (shader, vertex, fragment) = match layer.shape {
        LayerShape::Particles { additive, .. } => {
            uniform.is_additive = additive.into();
            match (is_3d, additive) {
                (false, _) => (Shader::Particles, "place_disc", "paint_disc"),
                (true, false) => (Shader::Particles, "place_sphere", "paint_sphere"),
                (true, true) => (Shader::Particles, "place_sphere", "paint_glow"),
            }
        }
        LayerShape::Circle { .. } if is_3d => (Shader::Particles, "place_sphere", "paint_sphere"),
        LayerShape::Circle { width, .. } => {
            uniform.measure = measure(width);
            (Shader::Particles, "place_disc", "paint_ring")
        }
        LayerShape::Arrows { every, scale, .. } => {
            (uniform.every, uniform.measure) =
                (arrow_spacing(picture, every, uniform.shape), scale.map_or(0.0, measure));
            let is_hidden = scale.is_some() && uniform.measure == 0.0;
            let count = width.div_ceil(uniform.every) * height.div_ceil(uniform.every);
            geometry = Geometry::Quads(if is_hidden { 0 } else { count });
            (Shader::Arrows, "place_arrow", "paint_arrow")
        }
        LayerShape::Lines { width, .. } | LayerShape::Segment { width, .. } => {
            uniform.measure = measure(width);
            (Shader::Lines, "place_stroke", if is_3d { "paint_staged_stroke" } else { "paint_stroke" })
        }
        LayerShape::Mesh { wireframe, .. } => {
            (uniform.is_wireframe, geometry) = (picture.flag(wireframe).into(), Geometry::Triangles(uniform.elements));
            (Shader::Triangles, "place_triangle", "paint_triangle")
        }
        LayerShape::Surface { scale, .. } => {
            (uniform.measure, geometry) = (measure(scale), Geometry::Quads((width - 1) * (height - 1)));
            (Shader::Triangles, "place_patch", "paint_patch")
        }
        _ => unreachable!("the other layers have painters of their own"),
    };
    let output = if is_3d || shader == Shader::Triangles { staged(uniform) } else { Output::Light };
    (Step { shader, vertex, fragment, group: None, output }, geometry)
}
