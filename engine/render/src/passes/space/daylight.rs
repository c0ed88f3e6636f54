//! Paints the opaque solids on the stage, and lights it.

use vortica_shaders::Shader;

use super::Stage;
use super::solids::Solid;
use crate::passes::Canvas;
use crate::passes::easel::{Easel, Inputs};
use crate::passes::uniforms::whole;
use crate::passes::variant::Trait;
use crate::score::{Binding, Blend, Format, Geometry, Num, Onto, Step, Texture};
use crate::spacing;

/// In pixels, as in `daylight.wgsl`. It is a whole number of blocks.
const TILE_SIDE: u32 = 24;

pub fn paint(easel: &mut Easel, canvas: &Canvas, stage: &Stage, solids: &[Solid]) {
    let has_opaque = Num::any(solids.iter().map(|solid| solid.is_opaque));
    let onto = |colors: &[Texture]| Onto { depths: Some(stage.depths), ..Onto::fresh(colors, Blend::Replace) };
    easel.when(!has_opaque, |easel| easel.paint(onto(&[]), []));
    easel.when(has_opaque, |easel| {
        let staged = [0, 1].map(|k| Texture::multisampled("stage", canvas.sight.size, Format::Encoded).numbered(k));
        easel.paint(onto(&staged), solids.iter().filter_map(Solid::on_stage));
        light(easel, canvas, stage, solids, staged);
    });
}

fn light(easel: &mut Easel, canvas: &Canvas, stage: &Stage, solids: &[Solid], [colors, finishes]: [Texture; 2]) {
    let (size, look) = (canvas.sight.size, canvas.look);
    let mut inputs = canvas.inputs.with(Trait::HasVolume, stage.volume.is_shown).with(Trait::IsDraft, look.is_draft);
    inputs.variant.set(Trait::HasVeils, Num::any(solids.iter().map(|solid| solid.is_shown & !solid.is_opaque)));
    for which in [Trait::IsLit, Trait::IsGround] {
        inputs.variant.set(which, Num::any(solids.iter().map(|solid| solid.is_opaque & solid.has(which))));
    }
    let block = spacing::block_side(size) + look.is_draft;
    let (blocks, tile_count) = (size.div_ceil(block), size.div_ceil(TILE_SIDE));
    let reaches = [0, 1].map(|k| Texture::plain("reaches", blocks, Format::Halves).numbered(k));
    let tiles = Texture::plain("tiles", tile_count, Format::Encoded);
    let [voxels, depths, finishes, colors] =
        [stage.volume.voxels, stage.depths, finishes, colors].map(Binding::Texture);
    let staged = [voxels, Binding::BILINEAR, depths, finishes, colors];
    easel.fill(tiles, inputs.cover(Shader::Daylight, "find_tiles", &staged));

    let on_tiles = |inputs: &Inputs, fragment, reaches: Texture| {
        let (step, quads) = (Step::new(Shader::Daylight, "cover_tiles", fragment), tile_count.product());
        let own = [&staged[..], &[reaches, tiles].map(Binding::Texture)].concat();
        inputs.call(step, Geometry::Quads(quads), &own).binding(2, &stage.sun)
    };
    (inputs.uniform.number, inputs.uniform.texel_scale) = (whole(block), (blocks * block).recip());
    easel.when(inputs.variant.has(Trait::IsLit), |easel| {
        for (fragment, is_later, written) in
            [("find_reach", false, 0), ("blur_reach", false, 1), ("blur_reach", true, 0)]
        {
            let call = on_tiles(&inputs.with(Trait::IsLater, is_later), fragment, reaches[1 - written]);
            easel.paint(Onto::fresh(&[reaches[written]], Blend::Replace), [call]);
        }
    });
    inputs.uniform.texel_scale = size.recip();
    inputs.uniform.measure = match canvas.sight.module.drawing.background {
        _ if look.is_transparent => -Num::ONE,
        Some(_) => canvas.sight.background()[1],
        None => inputs.uniform.lighting.sky[1],
    };
    easel.paint_on(canvas.sheet, Blend::Over, on_tiles(&inputs, "light_stage", reaches[0]));
}
