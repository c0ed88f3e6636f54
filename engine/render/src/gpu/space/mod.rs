//! Paints a panel's 3D layers together.
//!
//! 1. Every solid casts its depth on the sun's shadow map, and the volumes are lit in one texture.
//! 2. The opaque solids leave their colours, normals and depths on the multisampled *stage*, which is then lit.
//! 3. Glowing particles are added.
//! 4. Each pixel's *veils*, which are its translucent solids, are sorted and mixed with the volumes, around any liquid.

mod daylight;
mod liquid;
mod solids;
mod veils;
mod volumes;

use glam::{DVec2, DVec3, UVec2};
use vortica_ir::LayerShape;
use vortica_shaders::Shader;
use vortica_view::{Camera, Lighting, Orbit};
use wgpu::TextureView;

use self::solids::Solid;
use super::Canvas;
use super::bindings::{Binding, Group};
use super::easel::{Easel, Geometry, Onto};
use super::layers::Prepared;
use super::pipelines::{Blend, DEPTH_FORMAT, Step};
use super::uniforms::LightingUniform;
use super::variant::Trait;
use crate::view::{PixelRect, Viewport};
use crate::{Look, Picture};

/// In radii of the scene: how far away the sun is, and how far to each side its shadow map reaches.
const SUN_DISTANCE: f64 = 64.0;
const SHADOW_REACH: f64 = 1.4;

/// How a panel is seen and lit.
pub struct Space {
    pub corners: [DVec3; 2],
    pub camera: Camera,
    pub lighting: LightingUniform,
    sun: Camera,
    shadow_size: UVec2,
}

/// What the passes of one panel hand on.
pub struct Stage {
    depths: TextureView,
    shadow_map: TextureView,
    /// The shadow map and its sampler, as group 2.
    sun: Group,
    /// All volumes in one texture, with the greatest of their opacities.
    volume: Option<(TextureView, f32)>,
}

impl Space {
    pub fn new(picture: &Picture, viewport: &Viewport, look: Look) -> Space {
        let (aspect, corners @ [low, high]) = (viewport.target_size.x / viewport.target_size.y, picture.space());
        // A scene that sets a camera and no view is wherever the camera first looks.
        let (centre, radius) = if picture.panel.depth.is_some() || picture.panel.camera.is_empty() {
            (low.midpoint(high), low.distance(high) / 2.0)
        } else {
            let first = Camera::new(&Picture { frame: 0, orbit: Orbit::default(), ..*picture }, aspect);
            (first.target, 1.3 * first.eye.distance(first.target) * first.lens.y)
        };
        let light = Lighting::new(picture);
        let sun = Camera::looking(
            centre,
            -light.toward_sun,
            SUN_DISTANCE * radius,
            DVec2::splat(SHADOW_REACH / SUN_DISTANCE),
        );
        let texels = viewport.target_size.min_element() * if look.is_draft { 0.7 } else { 1.2 };
        let shadow_size = UVec2::splat((texels as u32).clamp(256, 4096).next_multiple_of(64));
        let lighting = LightingUniform {
            sun: (&sun).into(),
            color: light.sun.as_vec3().into(),
            softness: light.softness as f32,
            sky: light.sky.as_vec3().into(),
            texel: (2.0 * SHADOW_REACH * radius / f64::from(shadow_size.x)) as f32,
            ambient: light.ambient.as_vec3().into(),
            radius: radius as f32,
            centre: centre.as_vec3().into(),
            shadowing: f32::from(u8::from(light.has_shadows)),
        };
        Space { corners, camera: Camera::new(picture, aspect), lighting, sun, shadow_size }
    }

    /// The pixels of a sheet of that size in which a camera sees the view box.
    fn area_of_box(&self, camera: &Camera, size: UVec2) -> Option<PixelRect> {
        let [low, high] = self.corners;
        let corner = |k: u32| DVec3::select([1, 2, 4].map(|bit| k & bit != 0).into(), high, low);
        let places: Option<Vec<DVec2>> = (0..8).map(|k| camera.place_of(corner(k))).collect();
        let widened = |[start, end]: [DVec2; 2], &place: &DVec2| [start.min(place), end.max(place)];
        let [start, end] =
            places?.iter().fold([DVec2::INFINITY, DVec2::NEG_INFINITY], widened).map(|it| it * size.as_dvec2());
        PixelRect::between([start - 2.0, end + 2.0].map(|pixel| pixel.clamp(DVec2::ZERO, size.as_dvec2())))
    }

    pub(super) fn paint(&self, easel: &mut Easel, canvas: &Canvas, layers: &[&Prepared]) {
        if layers.is_empty() {
            return;
        }
        let of_kind = |is_wanted: fn(&LayerShape) -> bool| -> Vec<&Prepared> {
            layers.iter().copied().filter(|it| is_wanted(&it.layer.shape)).collect()
        };
        let solids: Vec<Solid> =
            layers.iter().enumerate().filter_map(|(k, it)| Solid::of(easel, canvas, self, it, k)).collect();
        let shadow_map = easel.pool.texture(("shadow map", 0), self.shadow_size, DEPTH_FORMAT);
        let casters = solids.iter().filter(|_| self.lighting.shadowing > 0.0);
        let shadows: Vec<_> = casters.filter_map(|solid| solid.shadow(easel, self)).collect();
        easel.paint(Onto { depths: Some(&shadow_map), ..Onto::fresh(&[], Blend::Replace) }, &shadows);

        let sun = easel.bind(&[Binding::Texture(&shadow_map), Binding::Comparison(&easel.comparison.clone())]);
        let volume = volumes::mix(easel, canvas, &of_kind(|shape| matches!(shape, LayerShape::Volume { .. })), &sun);
        let depths = easel.pool.multisampled(("depths", 0), canvas.sheet.size(), DEPTH_FORMAT);
        let stage = Stage { depths, shadow_map, sun, volume };
        daylight::paint(easel, canvas, &stage, &solids);
        for glow in of_kind(|shape| matches!(shape, LayerShape::Particles { additive: true, .. })) {
            let inputs =
                glow.inputs.with(Trait::IsAdditive, true).with(Trait::IsLater, solids.iter().any(Solid::is_opaque));
            let (step, quads) = (Step::new(Shader::Spheres, "place_sphere", "paint_glow"), inputs.uniform.elements);
            let call = easel.call(&inputs, step, Geometry::Quads(quads), &[Binding::Texture(&stage.depths)]);
            easel.paint_on(canvas.sheet, Blend::Over, None, &[call]);
        }
        let liquid =
            liquid::Body::of(easel, canvas, &stage, &of_kind(|shape| matches!(shape, LayerShape::Liquid { .. })));
        veils::paint(easel, canvas, self, &stage, &solids, liquid.as_ref());
    }
}

/// Behind a panel with 3D layers, unless the scene has a `background`.
pub(super) fn paint_sky(easel: &mut Easel, canvas: &Canvas) {
    let Picture { module, panel, .. } = canvas.picture;
    if module.drawing.background.is_none()
        && !canvas.look.is_transparent
        && panel.layers.iter().any(|it| it.shape.is_3d())
    {
        let call = easel.cover(canvas.inputs, Shader::Daylight, "paint_sky", &[]);
        easel.fill(&canvas.sheet.encoded, call);
    }
}
