//! The colormaps, as the rows of one texture.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use vortica_ir::Colormap;

pub const LEVELS: u32 = 256;

pub fn row(colormap: Colormap) -> u32 {
    Colormap::NAMED.iter().position(|&(_, named)| named == colormap).expect("every colormap has a name") as u32
}

/// RGBA, with a row for each.
pub fn texels() -> Vec<u8> {
    let levels = |(_, colormap)| (0..LEVELS).flat_map(move |k| sample(colormap, k as f32 / (LEVELS - 1) as f32));
    Colormap::NAMED.into_iter().flat_map(levels).collect()
}

pub fn sample(colormap: Colormap, level: f32) -> [u8; 4] {
    let published = |gradient: colorous::Gradient| {
        Vec3::from(gradient.eval_continuous(f64::from(level)).into_array().map(f32::from)) / 255.0
    };
    let color = match colormap {
        Colormap::Viridis => published(colorous::VIRIDIS),
        Colormap::Inferno => published(colorous::INFERNO),
        Colormap::Magma => published(colorous::MAGMA),
        Colormap::Turbo => published(colorous::TURBO),
        Colormap::Coolwarm => coolwarm(level),
        Colormap::Twilight => twilight(level),
        Colormap::Gray => Vec3::splat(level),
    };
    color.extend(1.0).to_array().map(|channel| (channel * 255.0).round() as u8)
}

/// Blue through light grey to red. Each half is a quadratic Bezier curve, bent toward a bright tint.
fn coolwarm(level: f32) -> Vec3 {
    let (tint, end) = if level < 0.5 {
        (Vec3::new(0.56, 0.74, 1.12), Vec3::new(0.23, 0.3, 0.75))
    } else {
        (Vec3::new(1.12, 0.7, 0.5), Vec3::new(0.7, 0.02, 0.15))
    };
    let outward = (2.0 * level - 1.0).abs();
    Vec3::splat(0.87).lerp(tint, outward).lerp(tint.lerp(end, outward), outward)
}

/// A cycle: from pale through blue to dark purple, and back through red.
fn twilight(level: f32) -> Vec3 {
    let (pale, dark) = (Vec3::new(0.89, 0.85, 0.89), Vec3::new(0.19, 0.08, 0.22));
    let darkness = ((PI * level).sin() + 1.0 - (2.0 * level - 1.0).abs()) / 2.0;
    pale.lerp(dark, darkness) + (TAU * level).sin() * Vec3::new(-0.17, 0.04, 0.22)
}
