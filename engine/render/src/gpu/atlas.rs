//! The glyphs of one label, at its size.

use glam::UVec2;
use vortica_ir::Layer;

use super::player::Player;
use crate::font::Cells;
use crate::passes::letters_of;
use crate::score::{Format, Texture};

pub struct Atlas {
    letters: Vec<char>,
    cells: Cells,
    pub texture: wgpu::TextureView,
}

impl Atlas {
    /// `kept` holds the layer's atlas between pictures.
    pub fn update(kept: &mut Option<Atlas>, player: &Player, layer: &Layer, cells: Cells) {
        let (letters, columns) = (letters_of(layer), Texture::ATLAS_COLUMNS);
        if kept.as_ref().is_some_and(|atlas| atlas.letters == letters && atlas.cells == cells) {
            return;
        }
        let size = cells.size * UVec2::new(columns, (letters.len() as u32).div_ceil(columns));
        let size = size.min(UVec2::splat(player.device.limits().max_texture_dimension_2d));
        let mut texels = vec![0; size.element_product() as usize];
        for (k, &letter) in (0..).zip(&letters) {
            for (pixel, coverage) in cells.pixels(letter) {
                let at = (UVec2::new(k % columns, k / columns) * cells.size + pixel).min(size - 1);
                texels[(at.y * size.x + at.x) as usize] = coverage;
            }
        }
        let texture = super::pool::filled(&player.device, &player.queue, size.into(), Format::Coverage, &texels);
        *kept = Some(Atlas { letters, cells, texture });
    }
}
