//! Paints the opaque solids on the stage, and lights it.

use glam::UVec3;
use vortica_shaders::Shader;
use wgpu::{TextureFormat, TextureView};

use super::Stage;
use super::solids::Solid;
use crate::gpu::Canvas;
use crate::gpu::bindings::Binding::{Sampler, Texture};
use crate::gpu::easel::{Easel, Geometry, Inputs, Onto};
use crate::gpu::pipelines::{Blend, Step};
use crate::gpu::resources::ENCODED_FORMAT;
use crate::gpu::variant::Trait;
use crate::spacing;

/// In pixels, as in `daylight.wgsl`. It is a whole number of blocks.
const TILE_SIDE: u32 = 24;

impl Stage {
    /// With no volume, a texture that stands in for one.
    pub fn voxels(&self, easel: &mut Easel) -> TextureView {
        self.volume
            .as_ref()
            .map_or_else(|| easel.pool.voxels(("no volume", 0), UVec3::ONE), |(voxels, _)| voxels.clone())
    }
}

pub fn paint(easel: &mut Easel, canvas: &Canvas, stage: &Stage, solids: &[Solid]) {
    let calls: Vec<_> = solids.iter().filter(|solid| solid.is_opaque()).map(|solid| solid.call(easel)).collect();
    if calls.is_empty() {
        return easel.paint(Onto { depths: Some(&stage.depths), ..Onto::fresh(&[], Blend::Replace) }, &[]);
    }
    let size = canvas.sheet.size();
    let [colors, finishes] = [0, 1].map(|k| easel.pool.multisampled(("stage", k), size, ENCODED_FORMAT));
    easel.paint(Onto { depths: Some(&stage.depths), ..Onto::fresh(&[&colors, &finishes], Blend::Replace) }, &calls);

    let mut inputs =
        canvas.inputs.with(Trait::HasVolume, stage.volume.is_some()).with(Trait::IsDraft, canvas.look.is_draft);
    inputs.variant.set(Trait::HasVeils, !solids.iter().all(Solid::is_opaque));
    for which in [Trait::IsLit, Trait::IsGround] {
        inputs.variant.set(which, solids.iter().any(|solid| solid.is_opaque() && solid.has(which)));
    }
    let block = spacing::block_side(size) + u32::from(canvas.look.is_draft);
    let [blocks, tile_count] = [block, TILE_SIDE].map(|side| (size + side - 1) / side);
    let reaches = [0, 1].map(|k| easel.pool.texture(("reaches", k), blocks, TextureFormat::Rgba16Float));
    let tiles = easel.pool.texture(("tiles", 0), tile_count, ENCODED_FORMAT);
    let (voxels, bilinear) = (stage.voxels(easel), easel.bilinear.clone());
    let staged = [Texture(&voxels), Sampler(&bilinear), Texture(&stage.depths), Texture(&finishes), Texture(&colors)];
    let call = easel.cover(&inputs, Shader::Daylight, "find_tiles", &staged);
    easel.fill(&tiles, call);

    let on_tiles = |easel: &mut Easel, inputs: &Inputs, fragment, reaches: &TextureView| {
        let (step, quads) = (Step::new(Shader::Daylight, "cover_tiles", fragment), tile_count.element_product());
        let own = [&staged[..], &[Texture(reaches), Texture(&tiles)]].concat();
        easel.call(inputs, step, Geometry::Quads(quads), &own).binding(2, stage.sun.clone())
    };
    (inputs.uniform.number, inputs.uniform.texel_scale) = (block, (blocks * block).as_vec2().recip().into());
    if inputs.variant.has(Trait::IsLit) {
        for (fragment, is_later, written) in
            [("find_reach", false, 0), ("blur_reach", false, 1), ("blur_reach", true, 0)]
        {
            let call = on_tiles(easel, &inputs.with(Trait::IsLater, is_later), fragment, &reaches[1 - written]);
            easel.paint(Onto::fresh(&[&reaches[written]], Blend::Replace), &[call]);
        }
    }
    inputs.uniform.texel_scale = size.as_vec2().recip().into();
    let backdrop = canvas
        .picture
        .module
        .drawing
        .background
        .map_or(inputs.uniform.lighting.sky[1], |_| canvas.picture.background().y as f32);
    inputs.uniform.measure = if canvas.look.is_transparent { -1.0 } else { backdrop };
    let call = on_tiles(easel, &inputs, "light_stage", &reaches[0]);
    easel.paint_on(canvas.sheet, Blend::Over, None, &[call]);
}
