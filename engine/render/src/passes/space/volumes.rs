//! Resolves grids of rank 3 to textures, through which rays march.

use vortica_ir::LayerShape;
use vortica_shaders::Shader;

use crate::passes::Canvas;
use crate::passes::easel::{Easel, Inputs};
use crate::passes::layers::Prepared;
use crate::passes::variant::Trait;
use crate::score::{Binding, Num, Texture, Vector};

/// A finer grid is averaged down. At this size a texture takes 128 MiB.
const MAX_SIDE: u32 = 256;
/// A coarser volume is interpolated, as the light in it has finer detail than it has.
const LEAST_LIT_SIDE: u32 = 32;
const WORKGROUP_SIDE: u32 = 4;

fn run(easel: &mut Easel, inputs: &Inputs, entry: &'static str, groups: [&[Binding]; 2], sides: Vector<3>) {
    let excess = Vector::from(inputs.uniform.shape) - sides;
    let inputs = inputs
        .with(Trait::IsReduced, excess.greatest().is_above(0))
        .with(Trait::IsMagnified, excess.least().is_below(0));
    easel.dispatch(&inputs, (Shader::Voxels, entry), groups, sides.div_ceil(WORKGROUP_SIDE));
}

pub fn of_isosurface(easel: &mut Easel, inputs: &Inputs, index: u32) -> Texture {
    let voxels = Texture::voxels("isosurface", Vector::from(inputs.uniform.shape).min(MAX_SIDE)).numbered(index);
    run(easel, inputs, "resolve_isosurface", [&[Binding::Store(voxels)], &[]], voxels.size);
    voxels
}

/// All of a panel's volumes as one.
pub struct Volume {
    pub is_shown: Num,
    /// With their light and their density.
    pub voxels: Texture,
    /// The greatest of theirs.
    pub opacity: Num,
}

impl Volume {
    pub fn of(easel: &mut Easel, canvas: &Canvas, volumes: &[&Prepared], sun: &[Binding]) -> Volume {
        let (sight, mut finest, mut opacity) = (canvas.sight, Vector::splat(1), Num::ZERO);
        for &&Prepared { is_shown, ref inputs, .. } in volumes {
            finest = finest.max(Vector::from(inputs.uniform.shape) * is_shown);
            opacity = opacity.max(inputs.uniform.opacity * is_shown);
        }
        let sides = (finest * (Num::from(LEAST_LIT_SIDE) / finest.greatest()).ceil()).min(MAX_SIDE);
        // Each pass reads what the last one wrote into the other of two.
        let (texture, mut written) = (|number: Num| Texture::voxels("volumes", sides).numbered(number), Num::ZERO);
        for entry in ["add_density", "add_light"] {
            let mut is_later = Num::ZERO;
            for volume in volumes {
                let LayerShape::Volume { density, glow, tint } = volume.layer.shape else { unreachable!("it is one") };
                let mut inputs = volume.inputs.with(Trait::IsLater, is_later);
                inputs.uniform.measure = sight.number(density).clamp(0, 6e4) * inputs.uniform.opacity / opacity;
                let color = tint.map_or(Vector::splat(-1), |tint| sight.color(tint).to_light());
                inputs.uniform.tint = color.resized(sight.fraction(glow));
                let own = [Binding::Store(texture(!written)), Binding::Texture(texture(written)), Binding::BILINEAR];
                easel.when(volume.is_shown, |easel| run(easel, &inputs, entry, [&own, sun], sides));
                (written, is_later) = (volume.is_shown.choose(!written, written), is_later | volume.is_shown);
            }
        }
        let is_shown = Num::any(volumes.iter().map(|volume| volume.is_shown));
        Volume { is_shown, voxels: texture(written).only_if(is_shown), opacity: is_shown.choose(opacity, 1) }
    }
}
