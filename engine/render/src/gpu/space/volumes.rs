//! Resolves grids of rank 3 to textures, through which rays march.

use glam::{DVec3, UVec3};
use vortica_ir::LayerShape;
use vortica_shaders::Shader;
use vortica_view::to_light;
use wgpu::TextureView;

use crate::gpu::Canvas;
use crate::gpu::bindings::Binding::{Sampler, Store, Texture};
use crate::gpu::bindings::Group;
use crate::gpu::easel::{Easel, Inputs};
use crate::gpu::layers::Prepared;
use crate::gpu::variant::Trait;

/// A finer grid is averaged down. At this size a texture takes 128 MiB.
const MAX_SIDE: u32 = 256;
/// A coarser volume is interpolated, as the light in it has finer detail than it has.
const LEAST_LIT_SIDE: u32 = 32;
const WORKGROUP_SIDE: u32 = 4;

fn run(easel: &mut Easel, inputs: &Inputs, entry: &'static str, groups: &[Group], sides: UVec3) {
    let shape = UVec3::from(inputs.uniform.shape);
    let inputs =
        inputs.with(Trait::IsReduced, shape.cmpgt(sides).any()).with(Trait::IsMagnified, shape.cmplt(sides).any());
    easel.dispatch(&inputs, (Shader::Voxels, entry), groups, (sides + WORKGROUP_SIDE - 1) / WORKGROUP_SIDE);
}

pub fn of_isosurface(easel: &mut Easel, inputs: &Inputs, index: usize) -> TextureView {
    let sides = UVec3::from(inputs.uniform.shape).min(UVec3::splat(MAX_SIDE));
    let voxels = easel.pool.voxels(("isosurface", index), sides);
    let groups = [easel.bind(&[Store(&voxels)])];
    run(easel, inputs, "resolve_isosurface", &groups, sides);
    voxels
}

/// One texture with the light and the density of them all, and the greatest of their opacities.
pub fn mix(easel: &mut Easel, canvas: &Canvas, volumes: &[&Prepared], sun: &Group) -> Option<(TextureView, f32)> {
    let finest = volumes.iter().map(|volume| UVec3::from(volume.inputs.uniform.shape)).reduce(UVec3::max)?;
    let sides = (finest * LEAST_LIT_SIDE.div_ceil(finest.max_element())).min(UVec3::splat(MAX_SIDE));
    let opacity = volumes.iter().map(|volume| volume.inputs.uniform.opacity).fold(0.0, f32::max);
    let (mut textures, bilinear) = ([0, 1].map(|k| easel.pool.voxels(("volumes", k), sides)), easel.bilinear.clone());
    for entry in ["add_density", "add_light"] {
        for (k, volume) in volumes.iter().enumerate() {
            let LayerShape::Volume { density, glow, tint } = volume.layer.shape else { unreachable!("it is one") };
            let (picture, mut inputs) = (canvas.picture, volume.inputs.with(Trait::IsLater, k > 0));
            inputs.uniform.measure = picture.number(density).clamp(0.0, 6e4) as f32 * inputs.uniform.opacity / opacity;
            let color = tint.map_or(DVec3::NEG_ONE, |tint| to_light(picture.color(tint)));
            inputs.uniform.tint = color.extend(picture.fraction(glow)).as_vec4().into();
            textures.swap(0, 1);
            let groups = [easel.bind(&[Store(&textures[0]), Texture(&textures[1]), Sampler(&bilinear)]), sun.clone()];
            run(easel, &inputs, entry, &groups, sides);
        }
    }
    Some((textures[0].clone(), opacity))
}
