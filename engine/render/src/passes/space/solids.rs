//! The 3D layers that have a surface, and the calls that paint each on the stage, as veils, and on the shadow map.

use vortica_ir::LayerShape;
use vortica_shaders::Shader;

use super::{Space, volumes};
use crate::passes::Canvas;
use crate::passes::easel::{Easel, Inputs, pooled};
use crate::passes::layers::Prepared;
use crate::passes::shapes::{self, Shape};
use crate::passes::uniforms::whole;
use crate::passes::variant::Trait;
use crate::range::Coloring;
use crate::score::{Area, Binding, Blend, Call, Format, Geometry, Num, Onto, Texture, Vector};

/// Of a slice's texture. A finer grid is averaged down.
const MAX_SLICE_SIDE: u32 = 2048;
/// The share of the sun that a liquid keeps off.
const LIQUID_SHADE: f64 = 0.5;
const WORKGROUP_SIZE: u32 = 64;
const MAX_WORKGROUPS: u32 = 65_535;
/// As `MISS` in `isosurface.wgsl`.
const MISS: f64 = 1e30;

/// One that is shown, and is neither opaque nor a veil, is painted in another way and is here for its shadow.
pub struct Solid {
    shape: Shape,
    pub is_shown: Num,
    pub is_opaque: Num,
    pub is_veil: Num,
    /// Outside it there is nothing to paint.
    area: Area,
}

impl Solid {
    /// Of a mesh there may be two, a smooth and a faceted one, of which one is shown.
    pub fn of(easel: &mut Easel, canvas: &Canvas, space: &Space, prepared: &Prepared) -> Vec<Solid> {
        let (sight, &Prepared { layer, index, .. }, mut inputs) = (canvas.sight, prepared, prepared.inputs.clone());
        let is_liquid = matches!(layer.shape, LayerShape::Liquid { .. });
        let is_clear = inputs.uniform.opacity.is_below(1)
            | (inputs.variant.coloring == Coloring::Rgba || matches!(layer.shape, LayerShape::Trails { .. }));
        let is_isosurface = matches!(layer.shape, LayerShape::Isosurface { .. });
        let area = if is_isosurface { space.area_of_box(&space.camera, sight.size) } else { Area::ALL };
        let solid = |shape: Shape, is_chosen: Num| {
            let is_shown = prepared.is_shown & is_chosen;
            let [is_opaque, is_veil] = [!is_clear, is_clear].map(|role| is_shown & role & !is_liquid);
            Solid { shape, is_shown, is_opaque, is_veil, area }
        };
        let (Inputs { uniform, variant, .. }, quads) = (&mut inputs, prepared.inputs.quads());
        let shape = match layer.shape {
            LayerShape::Volume { .. } | LayerShape::Particles { additive: true, .. } => return Vec::new(),
            LayerShape::Particles { .. } | LayerShape::Circle { .. } | LayerShape::Liquid { .. } => {
                uniform.opacity = uniform.opacity * if is_liquid { LIQUID_SHADE } else { 1.0 };
                Shape::new(inputs, Shader::Spheres, "place_sphere", quads)
            }
            LayerShape::Surface { ref grid, scale } => {
                let [width, height, _] = uniform.shape;
                uniform.measure = sight.number(scale);
                variant.set(Trait::HasHeights, grid.components() == 1);
                variant.set(Trait::IsSmooth, variant.has(Trait::IsLit));
                let patches = Geometry::Quads(((width - 1) * (height - 1)).into());
                Shape::new(inputs, Shader::Triangles, "place_patch", patches)
            }
            LayerShape::Mesh { smooth, .. } => {
                let (is_smooth, mesh) =
                    (sight.flag(smooth) & variant.has(Trait::IsLit), shapes::shape(sight, prepared));
                let smooth = easel.when(is_smooth, |easel| solid(smoothed(easel, canvas, &mesh, index), is_smooth));
                return smooth.into_iter().chain(easel.when(!is_smooth, |_| solid(mesh, !is_smooth))).collect();
            }
            LayerShape::Ground { height } => {
                uniform.measure = height.map_or(uniform.low[1].min(uniform.high[1]), |height| sight.number(height));
                variant.set(Trait::IsGround, true);
                let nothing = Texture::plain("no slice", Vector::splat(1), Format::Encoded);
                let own = vec![Binding::Texture(nothing), Binding::Sampler(Num::ZERO)];
                Shape { own, ..Shape::new(inputs, Shader::Planes, "place_ground", Geometry::Quads(Num::ONE)) }
            }
            LayerShape::Slice { axis, at, smooth, .. } => {
                uniform.measure = sight.fraction(at);
                slice(easel, inputs, sight.number(axis).floor().clamp(0, 2), sight.flag(smooth), index)
            }
            LayerShape::Isosurface { level, .. } => {
                uniform.measure = sight.number(level);
                variant.set(Trait::HasVeils, is_clear);
                variant.set(Trait::IsDraft, canvas.look.is_draft);
                isosurface(easel, inputs, sight.size, area, index)
            }
            _ => shapes::shape(sight, prepared),
        };
        vec![solid(shape, Num::ONE)]
    }

    pub fn has(&self, which: Trait) -> Num {
        self.shape.inputs.variant.has(which)
    }

    pub fn on_stage(&self) -> Option<Call> {
        (self.is_opaque != Num::ZERO).then_some(())?;
        let mut call = self.shape.call(match self.shape.shader {
            Shader::Isosurface => "stage_isosurface",
            Shader::Spheres => "stage_with_depth",
            _ => "stage",
        });
        if self.shape.shader == Shader::Isosurface {
            call.geometry = Geometry::Triangles(self.has(Trait::IsDraft).choose(1, 2));
        }
        Some(call.within(self.area).only_if(self.is_opaque))
    }

    pub fn as_veil(&self) -> Option<Call> {
        let fragment = if self.shape.shader == Shader::Isosurface { "veil_isosurface" } else { "veil" };
        (self.is_veil != Num::ZERO).then(|| self.shape.call(fragment).within(self.area).only_if(self.is_veil))
    }

    /// At most one of these is made. What only explains a picture casts none.
    pub fn shadows(&self, space: &Space) -> Vec<Call> {
        let mut shape = self.shape.clone();
        let Inputs { uniform, variant, .. } = &mut shape.inputs;
        let is_plain = self.is_opaque & !variant.has(Trait::IsWireframe);
        let fragments: &[(&str, Num)] = match shape.shader {
            Shader::Planes | Shader::Arrows => &[],
            Shader::Lines => &[("shadow", !variant.has(Trait::IsPath))],
            Shader::Spheres | Shader::Isosurface => &[("shadow_with_depth", Num::ONE)],
            _ => &[("", is_plain), ("shadow", !is_plain)],
        };
        let texels_per_pixel = space.camera.reach() * 2 / uniform.target_size[1] / space.lighting.texel;
        if shape.shader == Shader::Lines {
            uniform.measure = uniform.measure * texels_per_pixel;
        }
        (uniform.camera, uniform.target_size) = (space.lighting.sun, space.shadow_size);
        (uniform.pixel, uniform.gap) = (uniform.pixel * texels_per_pixel, Num::ZERO);
        variant.set(Trait::IsSmooth, false);
        // Only the alpha of a colour counts here, and the others are not worth reading.
        if variant.coloring != Coloring::Rgba {
            (variant.coloring, variant.fixed_sources) = (Coloring::Rgb, variant.fixed_sources | 1);
        }
        let is_boxed = shape.shader == Shader::Isosurface;
        let area = if is_boxed { space.area_of_box(&space.lighting.sun, space.shadow_size) } else { Area::ALL };
        let wanted = fragments.iter().filter(|(_, flag)| *flag != Num::ZERO);
        wanted.map(|&(fragment, flag)| shape.call(fragment).within(area).only_if(self.is_shown & flag)).collect()
    }
}

/// Lists the corners at each vertex. A mesh whose lists no buffer can hold stays faceted.
fn smoothed(easel: &mut Easel, canvas: &Canvas, mesh: &Shape, index: u32) -> Shape {
    let (vertices, triangles) = (mesh.inputs.uniform.shape[0], mesh.inputs.uniform.elements);
    let [first_bytes, corner_bytes] = [vertices.saturating_mul(4), triangles.saturating_mul(24)];
    if first_bytes.max(corner_bytes) > canvas.limits.binding_bytes {
        return mesh.clone();
    }
    let lists = [pooled("first corners", index, first_bytes), pooled("corners", index, corner_bytes)];
    easel.clear(&lists[0], first_bytes);
    let (count, written) = (triangles.div_ceil(WORKGROUP_SIZE), lists.clone().map(Binding::Writes));
    let workgroups = [count.min(MAX_WORKGROUPS), count.div_ceil(MAX_WORKGROUPS), 1];
    easel.dispatch(&mesh.inputs, (Shader::Triangles, "link_corners"), [&written, &[]], workgroups);
    let (inputs, own) = (mesh.inputs.with(Trait::IsSmooth, true), lists.map(Binding::Reads).into());
    Shape { inputs, vertex: "place_linked_triangle", own, ..*mesh }
}

fn slice(easel: &mut Easel, mut inputs: Inputs, axis: Num, is_smooth: Num, index: u32) -> Shape {
    let uniform = &mut inputs.uniform;
    let [x, y, z] = uniform.shape;
    let cells = Vector::from([y, z]).if_else(axis.equals(0), Vector::from([z, x]).if_else(axis.equals(1), [x, y]));
    let block = cells.div_ceil(MAX_SLICE_SIDE);
    (uniform.number, uniform.cells_per_texel, uniform.texel_scale) = (whole(axis), block.0.map(whole), cells / block);
    let texture = Texture::plain("slice", cells.div_ceil(block), Format::Encoded).numbered(index);
    let resolving = inputs.with(Trait::IsSmooth, is_smooth).with(Trait::IsReduced, block.greatest().is_above(1));
    easel.fill(texture, resolving.cover(Shader::Image, "resolve_slice", &[]));
    let own = vec![Binding::Texture(texture), Binding::Sampler(is_smooth)];
    Shape { own, ..Shape::new(inputs, Shader::Planes, "place_slice", Geometry::Quads(Num::ONE)) }
}

fn isosurface(easel: &mut Easel, inputs: Inputs, size: Vector<2>, area: Area, index: u32) -> Shape {
    let voxels = volumes::of_isosurface(easel, &inputs, index);
    let crossings = Texture::plain("crossings", size, Format::TwoFloats).numbered(index);
    let own = vec![Binding::Texture(voxels), Binding::BILINEAR, Binding::Texture(crossings)];
    let (march, clear) = (inputs.cover(Shader::Isosurface, "march", &own[..2]), Some([MISS, 0.0, 0.0, 0.0].into()));
    easel.paint(Onto { clear, area, ..Onto::fresh(&[crossings], Blend::Replace) }, [march]);
    Shape { own, ..Shape::new(inputs, Shader::Isosurface, "cover_twice", Geometry::Triangles(Num::ONE)) }
}
