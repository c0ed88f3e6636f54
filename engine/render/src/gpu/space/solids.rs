//! The 3D layers that have a surface, and the calls that paint each on the stage, as veils, and on the shadow map.

use glam::{UVec2, UVec3};
use vortica_ir::LayerShape;
use vortica_shaders::Shader;
use wgpu::TextureFormat;

use super::{Space, volumes};
use crate::gpu::Canvas;
use crate::gpu::bindings::Binding::{Reads, Sampler, Texture, Writes};
use crate::gpu::easel::{Call, Easel, Geometry, Inputs, Onto};
use crate::gpu::layers::Prepared;
use crate::gpu::pipelines::Blend;
use crate::gpu::resources::ENCODED_FORMAT;
use crate::gpu::shapes::{self, Shape};
use crate::gpu::variant::Trait;
use crate::range::Coloring;
use crate::view::PixelRect;

/// Of a slice's texture. A finer grid is averaged down.
const MAX_SLICE_SIDE: u32 = 2048;
/// The share of the sun that a liquid keeps off.
const LIQUID_SHADE: f32 = 0.5;
const WORKGROUP_SIZE: u32 = 64;
const MAX_WORKGROUPS: u32 = 65_535;
/// As `MISS` in `isosurface.wgsl`.
const MISS: f64 = 1e30;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Opaque,
    Veil,
    /// It is painted in another way, and is here for its shadow.
    Caster,
}

pub struct Solid {
    shape: Shape,
    role: Role,
    /// Outside it there is nothing to paint.
    area: Option<PixelRect>,
}

impl Solid {
    /// `index` tells its textures and buffers from those of the panel's other layers.
    pub fn of(easel: &mut Easel, canvas: &Canvas, space: &Space, prepared: &Prepared, index: usize) -> Option<Solid> {
        let (picture, layer, mut inputs) = (canvas.picture, prepared.layer, prepared.inputs.clone());
        let is_clear = inputs.uniform.opacity < 1.0 || inputs.variant.coloring == Coloring::Rgba;
        let role = match layer.shape {
            LayerShape::Liquid { .. } => Role::Caster,
            LayerShape::Trails { .. } => Role::Veil,
            _ if is_clear => Role::Veil,
            _ => Role::Opaque,
        };
        let area = space
            .area_of_box(&space.camera, canvas.sheet.size())
            .filter(|_| matches!(layer.shape, LayerShape::Isosurface { .. }));
        let (Inputs { uniform, variant, .. }, quads) = (&mut inputs, Geometry::Quads(prepared.inputs.uniform.elements));
        let shape = match layer.shape {
            LayerShape::Volume { .. } | LayerShape::Particles { additive: true, .. } => return None,
            LayerShape::Particles { .. } | LayerShape::Circle { .. } | LayerShape::Liquid { .. } => {
                uniform.opacity *= if role == Role::Caster { LIQUID_SHADE } else { 1.0 };
                Shape::new(inputs, Shader::Spheres, "place_sphere", quads)
            }
            LayerShape::Surface { ref grid, scale } => {
                let [width, height, _] = uniform.shape;
                uniform.measure = picture.number(scale) as f32;
                variant.set(Trait::HasHeights, grid.components() == 1);
                variant.set(Trait::IsSmooth, variant.has(Trait::IsLit));
                Shape::new(inputs, Shader::Triangles, "place_patch", Geometry::Quads((width - 1) * (height - 1)))
            }
            LayerShape::Mesh { smooth, .. } if picture.flag(smooth) && variant.has(Trait::IsLit) => {
                smoothed(easel, shapes::shape(canvas, prepared), index)
            }
            LayerShape::Ground { height } => {
                uniform.measure =
                    height.map_or(uniform.low[1].min(uniform.high[1]), |height| picture.number(height) as f32);
                variant.set(Trait::IsGround, true);
                let nothing = easel.pool.texture(("no slice", 0), UVec2::ONE, ENCODED_FORMAT);
                let own = easel.bind(&[Texture(&nothing), Sampler(&easel.nearest.clone())]);
                Shape { own: Some(own), ..Shape::new(inputs, Shader::Planes, "place_ground", Geometry::Quads(1)) }
            }
            LayerShape::Slice { axis, at, smooth, .. } => {
                (uniform.number, uniform.measure) = ((picture.number(axis) as u32).min(2), picture.fraction(at) as f32);
                slice(easel, inputs, picture.flag(smooth), index)
            }
            LayerShape::Isosurface { level, .. } => {
                uniform.measure = picture.number(level) as f32;
                variant.set(Trait::HasVeils, role == Role::Veil);
                variant.set(Trait::IsDraft, canvas.look.is_draft);
                isosurface(easel, inputs, canvas.sheet.size(), area, index)
            }
            _ => shapes::shape(canvas, prepared),
        };
        Some(Solid { shape, role, area })
    }

    pub fn is_opaque(&self) -> bool {
        self.role == Role::Opaque
    }

    pub fn has(&self, which: Trait) -> bool {
        self.shape.inputs.variant.has(which)
    }

    pub fn is_veil(&self) -> bool {
        self.role == Role::Veil
    }

    /// On the stage, or into the lists of veils.
    pub fn call(&self, easel: &mut Easel) -> Call {
        let fragment = match (self.shape.shader, self.is_opaque()) {
            (Shader::Isosurface, true) => "stage_isosurface",
            (Shader::Isosurface, false) => "veil_isosurface",
            (Shader::Spheres, true) => "stage_with_depth",
            (_, true) => "stage",
            (_, false) => "veil",
        };
        let mut call = self.shape.call(easel, fragment);
        call.area = self.area;
        if fragment == "stage_isosurface" && !self.shape.inputs.variant.has(Trait::IsDraft) {
            call.geometry = Geometry::Triangles(2);
        }
        call
    }

    /// What only explains a picture casts none.
    pub fn shadow(&self, easel: &mut Easel, space: &Space) -> Option<Call> {
        let mut shape = self.shape.clone();
        let Inputs { uniform, variant, .. } = &mut shape.inputs;
        let fragment = match shape.shader {
            Shader::Planes | Shader::Arrows => return None,
            Shader::Lines if variant.has(Trait::IsPath) => return None,
            Shader::Spheres | Shader::Isosurface => "shadow_with_depth",
            Shader::Triangles if self.is_opaque() && !variant.has(Trait::IsWireframe) => "",
            _ => "shadow",
        };
        let camera = &space.camera;
        let pixel = 2.0 * camera.eye.distance(camera.target) * camera.lens.y / f64::from(uniform.target_size[1]);
        let texels_per_pixel = pixel as f32 / space.lighting.texel;
        uniform.measure *= if shape.shader == Shader::Lines { texels_per_pixel } else { 1.0 };
        (uniform.camera, uniform.target_size) = (space.lighting.sun, space.shadow_size.as_vec2().into());
        (uniform.pixel, uniform.gap) = (uniform.pixel * texels_per_pixel, 0.0);
        variant.set(Trait::IsSmooth, false);
        // Only the alpha of a colour counts here, and the others are not worth reading.
        if variant.coloring != Coloring::Rgba {
            (variant.coloring, variant.fixed_sources) = (Coloring::Rgb, variant.fixed_sources | 1);
        }
        let mut call = shape.call(easel, fragment);
        call.area = space.area_of_box(&space.sun, space.shadow_size).filter(|_| shape.shader == Shader::Isosurface);
        Some(call)
    }
}

/// Lists the corners at each vertex. A mesh whose lists no buffer can hold stays faceted.
fn smoothed(easel: &mut Easel, mesh: Shape, index: usize) -> Shape {
    let (vertices, triangles) = (mesh.inputs.uniform.shape[0], mesh.inputs.uniform.elements);
    let most_bytes = easel.device.limits().max_storage_buffer_binding_size.min(i32::MAX as _) as u32;
    let [first_bytes, corner_bytes] = [vertices.saturating_mul(4), triangles.saturating_mul(24)];
    if first_bytes.max(corner_bytes) > most_bytes {
        return mesh;
    }
    let (firsts, corners) =
        (easel.pool.buffer(("first corners", index), first_bytes), easel.pool.buffer(("corners", index), corner_bytes));
    easel.encoder.clear_buffer(&firsts, 0, None);
    let (groups, count) = ([easel.bind(&[Writes(&firsts), Writes(&corners)])], triangles.div_ceil(WORKGROUP_SIZE));
    let workgroups = UVec3::new(count.min(MAX_WORKGROUPS), count.div_ceil(MAX_WORKGROUPS), 1);
    easel.dispatch(&mesh.inputs, (Shader::Triangles, "link_corners"), &groups, workgroups);
    let own = Some(easel.bind(&[Reads(&firsts), Reads(&corners)]));
    Shape { inputs: mesh.inputs.with(Trait::IsSmooth, true), vertex: "place_linked_triangle", own, ..mesh }
}

fn slice(easel: &mut Easel, mut inputs: Inputs, is_smooth: bool, index: usize) -> Shape {
    let uniform = &mut inputs.uniform;
    let cells = UVec2::from([1, 2].map(|k| uniform.shape[(uniform.number as usize + k) % 3]));
    let block = (cells + MAX_SLICE_SIDE - 1) / MAX_SLICE_SIDE;
    (uniform.cells_per_texel, uniform.texel_scale) = (block.into(), (cells.as_vec2() / block.as_vec2()).into());
    let texture = easel.pool.texture(("slice", index), (cells + block - 1) / block, ENCODED_FORMAT);
    let resolving = inputs.with(Trait::IsSmooth, is_smooth).with(Trait::IsReduced, block != UVec2::ONE);
    let call = easel.cover(&resolving, Shader::Image, "resolve_slice", &[]);
    easel.fill(&texture, call);
    let sampler = if is_smooth { easel.bilinear.clone() } else { easel.nearest.clone() };
    let own = Some(easel.bind(&[Texture(&texture), Sampler(&sampler)]));
    Shape { own, ..Shape::new(inputs, Shader::Planes, "place_slice", Geometry::Quads(1)) }
}

fn isosurface(easel: &mut Easel, inputs: Inputs, size: UVec2, area: Option<PixelRect>, index: usize) -> Shape {
    let (voxels, bilinear) = (volumes::of_isosurface(easel, &inputs, index), easel.bilinear.clone());
    let crossings = easel.pool.texture(("crossings", index), size, TextureFormat::Rg32Float);
    let march = easel.cover(&inputs, Shader::Isosurface, "march", &[Texture(&voxels), Sampler(&bilinear)]);
    let clear = Some(wgpu::Color { r: MISS, ..wgpu::Color::TRANSPARENT });
    easel.paint(Onto { clear, area, ..Onto::fresh(&[&crossings], Blend::Replace) }, &[march]);
    let own = Some(easel.bind(&[Texture(&voxels), Sampler(&bilinear), Texture(&crossings)]));
    Shape { own, ..Shape::new(inputs, Shader::Isosurface, "cover_twice", Geometry::Triangles(1)) }
}
