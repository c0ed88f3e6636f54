//! Glyphs of the monospaced font, as coverage in cells of whole pixels.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont};
use glam::UVec2;

/// A line's height over the font's own.
const LEADING: f32 = 1.3;

static FONT: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR).expect("a valid font"));

fn scale(line_height: u32) -> f32 {
    line_height as f32 / LEADING
}

pub fn cell(line_height: u32) -> UVec2 {
    let advance = FONT.as_scaled(scale(line_height)).h_advance(FONT.glyph_id('0'));
    UVec2::new(advance.round() as u32, line_height)
}

/// Tells `ink` how much the letter covers of each pixel of its cell that it touches.
pub fn rasterize(letter: char, line_height: u32, mut ink: impl FnMut(UVec2, f32)) {
    let (font, cell) = (FONT.as_scaled(scale(line_height)), cell(line_height));
    let baseline = ((line_height as f32 + font.ascent() + font.descent()) / 2.0).round();
    let id = FONT.glyph_id(if letter.is_control() { ' ' } else { letter });
    let glyph = id.with_scale_and_position(font.scale, ab_glyph::point(0.0, baseline));
    let Some(outline) = FONT.outline_glyph(glyph) else { return };
    let corner = outline.px_bounds().min;
    outline.draw(|x, y, coverage| {
        let pixel = glam::IVec2::new(x as i32 + corner.x as i32, y as i32 + corner.y as i32);
        if let Some(pixel) = UVec2::try_from(pixel).ok().filter(|pixel| pixel.cmplt(cell).all()) {
            ink(pixel, coverage.min(1.0));
        }
    });
}
