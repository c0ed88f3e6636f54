//! What shaders are specialised for. A software rasteriser runs both sides of a branch, so all this is settled before
//! compiling.

use crate::range::Coloring;
use crate::score::{Num, QUADS_PER_INSTANCE};

macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident = $constant:literal,)*) => {
        /// Each is an `override` of `layer.wgsl`.
        #[derive(Clone, Copy)]
        pub enum Trait {
            $($(#[$doc])* $name,)*
        }

        const TRAIT_CONSTANTS: &[&str] = &[$($constant),*];
    };
}

traits! {
    Is3d = "IS_3D",
    HasIndices = "HAS_INDICES",
    /// Arrows or a text stand where their detail says.
    HasPositions = "HAS_POSITIONS",
    HasHeights = "HAS_HEIGHTS",
    IsColoredByElement = "IS_COLORED_BY_ELEMENT",
    IsLogarithmic = "IS_LOGARITHMIC",
    IsSegment = "IS_SEGMENT",
    IsPath = "IS_PATH",
    IsGround = "IS_GROUND",
    IsAdditive = "IS_ADDITIVE",
    IsWireframe = "IS_WIREFRAME",
    IsLit = "IS_LIT",
    /// Normals or cells are interpolated, or contours' levels are evenly spread.
    IsSmooth = "IS_SMOOTH",
    /// A texel or a pixel stands for several cells.
    IsReduced = "IS_REDUCED",
    /// A grid has fewer cells than its texture has voxels.
    IsMagnified = "IS_MAGNIFIED",
    IsDraft = "IS_DRAFT",
    /// It builds on a pass before it: the first half of a blur, another volume, or the stage.
    IsLater = "IS_LATER",
    /// A veil is one pixel of a translucent solid.
    HasVeils = "HAS_VEILS",
    HasVolume = "HAS_VOLUME",
    IsBehindLiquid = "IS_BEHIND_LIQUID",
    IsBeforeLiquid = "IS_BEFORE_LIQUID",
}

/// Each mask has a bit for each source.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    pub coloring: Coloring,
    traits: [Num; TRAIT_CONSTANTS.len()],
    pub fixed_sources: u8,
    pub tiled_sources: u8,
    pub f64_sources: u8,
    pub small_sources: u8,
}

impl Variant {
    pub fn set(&mut self, which: Trait, holds: impl Into<Num>) {
        self.traits[which as usize] = holds.into();
    }

    pub fn has(&self, which: Trait) -> Num {
        self.traits[which as usize]
    }

    pub fn constants(&self) -> Vec<(&'static str, Num)> {
        let traits = TRAIT_CONSTANTS.iter().copied().zip(self.traits).filter(|&(_, holds)| holds != Num::ZERO);
        let others = [
            ("COLORING", f64::from(self.coloring as u8)),
            ("QUADS_PER_INSTANCE", f64::from(QUADS_PER_INSTANCE)),
            ("FIXED_SOURCES", f64::from(self.fixed_sources)),
            ("TILED_SOURCES", f64::from(self.tiled_sources)),
            ("F64_SOURCES", f64::from(self.f64_sources)),
            ("SMALL_SOURCES", f64::from(self.small_sources)),
        ];
        traits.chain(others.map(|(name, value)| (name, value.into()))).collect()
    }
}
