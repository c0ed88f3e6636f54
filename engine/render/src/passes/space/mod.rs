//! Paints a panel's 3D layers together.
//!
//! 1. Every solid casts its depth on the sun's shadow map, and the volumes are lit in one texture.
//! 2. The opaque solids leave their colours, normals and depths on the multisampled *stage*, which is then lit.
//! 3. Glowing particles are added.
//! 4. Each pixel's *veils*, which are its translucent solids, are sorted and mixed with the volumes, around any liquid.

mod daylight;
mod light;
mod liquid;
mod solids;
mod veils;
mod volumes;

use std::array::from_fn;

use vortica_ir::LayerShape;
use vortica_shaders::Shader;

use self::solids::Solid;
use self::volumes::Volume;
use super::Canvas;
use super::easel::Easel;
use super::layers::Prepared;
use super::uniforms::LightingUniform;
use super::variant::Trait;
use crate::Look;
use crate::score::{Area, Binding, Blend, Format, Num, Onto, Step, Texture, Vector};
use crate::sight::{Eye, Sight};

/// How a panel is seen and lit.
pub struct Space {
    pub corners: [Vector<3>; 2],
    pub camera: Eye,
    pub lighting: LightingUniform,
    shadow_size: Vector<2>,
}

/// What the passes of one panel hand on.
pub struct Stage {
    depths: Texture,
    /// The shadow map and its sampler, as group 2.
    sun: [Binding; 2],
    volume: Volume,
}

impl Space {
    pub fn new(sight: &Sight, look: Look) -> Space {
        let texels = (sight.size.least() * if look.is_draft { 0.7 } else { 1.2 }).floor();
        let shadow_side = (texels.clamp(256, 4096) / 64).ceil() * 64;
        let lighting = light::lighting(sight, shadow_side);
        Space { corners: sight.space(), camera: sight.camera(), lighting, shadow_size: Vector::splat(shadow_side) }
    }

    /// The pixels of a sheet of that size in which a camera may see the view box.
    fn area_of_box(&self, camera: &Eye, size: Vector<2>) -> Area {
        let (mut start, mut end, mut is_ahead) =
            (Vector::splat(f64::INFINITY), Vector::splat(-f64::INFINITY), Num::ONE);
        for corner in 0..8 {
            let offset = Vector(from_fn(|axis| self.corners[corner >> axis & 1][axis])) - camera.place;
            let [right, up, ahead] = camera.basis.map(|axis| offset.dot(axis));
            let pixel = (Vector([right, -up]) / camera.lens / ahead + 1) * size / 2;
            (start, end, is_ahead) = (start.min(pixel), end.max(pixel), is_ahead & ahead.is_above(camera.near));
        }
        Area::between([start - 2, end + 2].map(|pixel| pixel.clamp(0, size))).if_else(is_ahead, Area::ALL)
    }

    pub(super) fn paint(&self, easel: &mut Easel, canvas: &Canvas, layers: &[&Prepared]) {
        let of_kind = |is_wanted: fn(&LayerShape) -> bool| -> Vec<&Prepared> {
            layers.iter().copied().filter(|it| is_wanted(&it.layer.shape)).collect()
        };
        let solids = layers.iter().filter_map(|it| easel.when(it.is_shown, |easel| Solid::of(easel, canvas, self, it)));
        let solids: Vec<Solid> = solids.flatten().collect();
        let shadow_map = Texture::plain("shadow map", self.shadow_size, Format::Depth);
        let shadows = solids.iter().flat_map(|solid| solid.shadows(self)).map(|it| it.only_if(self.lighting.shadowing));
        easel.paint(Onto { depths: Some(shadow_map), ..Onto::fresh(&[], Blend::Replace) }, shadows);

        let sun = [Binding::Texture(shadow_map), Binding::Comparison];
        let volume = Volume::of(easel, canvas, &of_kind(|shape| matches!(shape, LayerShape::Volume { .. })), &sun);
        let stage = Stage { depths: Texture::multisampled("depths", canvas.sight.size, Format::Depth), sun, volume };
        daylight::paint(easel, canvas, &stage, &solids);
        for glow in of_kind(|shape| matches!(shape, LayerShape::Particles { additive: true, .. })) {
            let has_opaque = Num::any(solids.iter().map(|solid| solid.is_opaque));
            let inputs = glow.inputs.with(Trait::IsAdditive, true).with(Trait::IsLater, has_opaque);
            let step = Step::new(Shader::Spheres, "place_sphere", "paint_glow");
            let call = inputs.call(step, inputs.quads(), &[Binding::Texture(stage.depths)]);
            easel.paint_on(canvas.sheet, Blend::Over, call.only_if(glow.is_shown));
        }
        let liquids = of_kind(|shape| matches!(shape, LayerShape::Liquid { .. }));
        let liquid = liquid::Body::of(easel, canvas, &stage, &liquids);
        veils::paint(easel, canvas, self, &stage, &solids, &liquid);
    }
}

/// Behind a panel with 3D layers, unless the scene has a `background`.
pub(super) fn paint_sky(easel: &mut Easel, canvas: &Canvas) {
    let Sight { module, panel, .. } = canvas.sight;
    if module.drawing.background.is_none()
        && !canvas.look.is_transparent
        && panel.layers.iter().any(|it| it.shape.is_3d())
    {
        easel.fill(canvas.sheet.encoded(), canvas.inputs.cover(Shader::Daylight, "paint_sky", &[]));
    }
}
