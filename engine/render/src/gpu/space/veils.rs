//! Paints what light passes through: translucent solids, volumes and liquid.
//!
//! Each translucent solid adds a *veil* to a list for each pixel that it covers. A picture whose lists would not fit one
//! buffer is done in bands.

use glam::UVec2;
use vortica_shaders::Shader;
use wgpu::TextureFormat;

use super::liquid::Body;
use super::solids::Solid;
use super::{Space, Stage};
use crate::gpu::Canvas;
use crate::gpu::bindings::Binding::{Comparison, Reads, Sampler, Texture, Writes};
use crate::gpu::easel::{Call, Easel, Onto};
use crate::gpu::pipelines::Blend;

use crate::gpu::variant::Trait;
use crate::view::PixelRect;

const VEIL_BYTES: u32 = 16;
/// In the mean. Any more are blended behind the others, in the order in which they are drawn.
const VEILS_A_PIXEL: u32 = 8;
const MAX_BYTES: u32 = 128 << 20;

pub fn paint(
    easel: &mut Easel,
    canvas: &Canvas,
    space: &Space,
    stage: &Stage,
    solids: &[Solid],
    liquid: Option<&Body>,
) {
    let veils: Vec<Call> = solids.iter().filter(|solid| solid.is_veil()).map(|solid| solid.call(easel)).collect();
    if veils.is_empty() && stage.volume.is_none() {
        return liquid.into_iter().for_each(|liquid| liquid.paint(easel, canvas, stage, None));
    }
    let (size, has_veils) = (canvas.sheet.size(), !veils.is_empty());
    let rows = if has_veils { (MAX_BYTES / VEIL_BYTES / VEILS_A_PIXEL / size.x).min(size.y) } else { size.y };
    let pixels = if has_veils { rows * size.x } else { 1 };
    let latest = easel.pool.buffer(("latest veils", 0), 4 * (pixels + 1));
    let lists = easel.pool.buffer(("veils", 0), pixels * VEILS_A_PIXEL * VEIL_BYTES);
    let leftovers = easel.pool.multisampled(
        ("leftovers", 0),
        if has_veils { size } else { UVec2::ONE },
        TextureFormat::Rgba16Float,
    );
    let (voxels, bilinear, comparison) = (stage.voxels(easel), easel.bilinear.clone(), easel.comparison.clone());
    let adding = easel.bind(&[Texture(&stage.shadow_map), Comparison(&comparison), Writes(&latest), Writes(&lists)]);
    let veils: Vec<Call> = veils.into_iter().map(|call| call.binding(2, adding.clone())).collect();

    let mut inputs = canvas.inputs.with(Trait::HasVeils, has_veils).with(Trait::HasVolume, stage.volume.is_some());
    inputs.variant.set(Trait::IsDraft, canvas.look.is_draft);
    inputs.uniform.opacity = stage.volume.as_ref().map_or(1.0, |&(_, opacity)| opacity);
    inputs.uniform.number = liquid.map_or(1, |liquid| liquid.block);
    let no_liquid = easel.pool.texture(("no liquid", 0), UVec2::ONE, TextureFormat::Rg32Float);
    let surface = liquid.map_or(&no_liquid, |liquid| &liquid.surface);
    let own = [
        Texture(&voxels),
        Sampler(&bilinear),
        Texture(&stage.depths),
        Texture(&leftovers),
        Texture(surface),
        Reads(&latest),
        Reads(&lists),
    ];
    let mix = |easel: &mut Easel, side: Trait, band: Option<PixelRect>| {
        let mut call = easel.cover(&inputs.with(side, liquid.is_some()), Shader::Veils, "mix_veils", &own);
        call.area = space.area_of_box(&space.camera, size).filter(|_| !has_veils);
        easel.paint_on(canvas.sheet, Blend::Over, band, &[call]);
    };
    for top in (0..size.y).step_by(rows as usize) {
        let area = Some(PixelRect { origin: UVec2::new(0, top), size: UVec2::new(size.x, rows.min(size.y - top)) });
        if has_veils {
            easel.encoder.clear_buffer(&latest, 0, None);
            easel.paint(Onto { depths: Some(&stage.depths), area, ..Onto::fresh(&[&leftovers], Blend::Over) }, &veils);
        }
        if let Some(liquid) = liquid {
            mix(easel, Trait::IsBehindLiquid, area);
            liquid.paint(easel, canvas, stage, area);
        }
        mix(easel, Trait::IsBeforeLiquid, area);
    }
}
