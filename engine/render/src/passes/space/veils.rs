//! Paints what light passes through: translucent solids, volumes and liquid.
//!
//! Each translucent solid adds a *veil* to a list for each pixel that it covers. A picture whose lists would not fit one
//! buffer is done in bands.

use vortica_shaders::Shader;

use super::liquid::Body;
use super::solids::Solid;
use super::{Space, Stage};
use crate::passes::Canvas;
use crate::passes::easel::{Easel, pooled};
use crate::passes::uniforms::whole;
use crate::passes::variant::Trait;
use crate::score::{Area, Binding, Blend, Call, Format, Num, Onto, Texture, Vector};

const VEIL_BYTES: u32 = 16;
/// In the mean. Any more are blended behind the others, in the order in which they are drawn.
const VEILS_A_PIXEL: u32 = 8;
const MAX_BYTES: u32 = 128 << 20;
const MAX_BAND_PIXELS: u32 = MAX_BYTES / VEIL_BYTES / VEILS_A_PIXEL;

pub fn paint(easel: &mut Easel, canvas: &Canvas, space: &Space, stage: &Stage, solids: &[Solid], liquid: &Body) {
    let (size, has_veils) = (canvas.sight.size, Num::any(solids.iter().map(|solid| solid.is_veil)));
    let has_mix = has_veils | stage.volume.is_shown;
    let rows = has_veils.choose((Num::from(MAX_BAND_PIXELS) / size[0]).floor().min(size[1]), size[1]);
    let pixels = has_veils.choose(rows * size[0], 1);
    let latest_bytes = (pixels + 1) * 4;
    let lists = [pooled("latest veils", 0, latest_bytes), pooled("veils", 0, pixels * (VEILS_A_PIXEL * VEIL_BYTES))];
    let leftovers = Texture::multisampled("leftovers", size, Format::Halves).only_if(has_veils);
    let adding = [&stage.sun[..], &lists.clone().map(Binding::Writes)].concat();
    let veils: Vec<Call> = solids.iter().filter_map(Solid::as_veil).map(|call| call.binding(2, &adding)).collect();

    let mut inputs = canvas.inputs.with(Trait::HasVeils, has_veils).with(Trait::HasVolume, stage.volume.is_shown);
    inputs.variant.set(Trait::IsDraft, canvas.look.is_draft);
    (inputs.uniform.opacity, inputs.uniform.number) = (stage.volume.opacity, whole(liquid.block));
    let textures = [stage.depths, leftovers, liquid.surface].map(Binding::Texture);
    let volume = [Binding::Texture(stage.volume.voxels), Binding::BILINEAR];
    let own = [&volume[..], &textures, &lists.clone().map(Binding::Reads)].concat();
    let mixed = Area::ALL.if_else(has_veils, space.area_of_box(&space.camera, size));
    let mix = |easel: &mut Easel, side: Trait, band: Area| {
        let call = || inputs.with(side, liquid.is_shown).cover(Shader::Veils, "mix_veils", &own);
        easel.when(has_mix, |easel| easel.paint_on(canvas.sheet, Blend::Over, call().within(mixed.shared_with(band))));
    };
    let most_bands = match (size[1] / rows).ceil() {
        Num::Known(bands) => bands as u32,
        // A band of whole rows may fall short of the most pixels.
        Num::Open(_) => canvas.limits.target_pixels.div_ceil(MAX_BAND_PIXELS - canvas.limits.texture_side),
    };
    for top in (0..most_bands).map(|band| rows * band) {
        let area = Area { start: Vector([Num::ZERO, top]), end: Vector([size[0], top + rows]) };
        easel.when(top.is_below(size[1]), |easel| {
            easel.when(has_veils, |easel| {
                easel.clear(&lists[0], latest_bytes);
                let onto = Onto { depths: Some(stage.depths), area, ..Onto::fresh(&[leftovers], Blend::Over) };
                easel.paint(onto, veils.clone());
            });
            easel.when(liquid.is_shown, |easel| {
                mix(easel, Trait::IsBehindLiquid, area);
                liquid.paint(easel, canvas, stage, area);
            });
            mix(easel, Trait::IsBeforeLiquid, area);
        });
    }
}
