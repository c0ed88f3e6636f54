//! Glyphs, as the coverage of whole pixels.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont};
use glam::{DVec2, IVec2, UVec2};

/// A line's height over the font's own.
const LEADING: f32 = 1.3;
/// The height of a digit, in the font's size.
pub const DIGIT_HEIGHT: f64 = 0.73;

static SANS: LazyLock<FontRef<'static>> = LazyLock::new(|| load(dejavu::sans::regular()));
static MONO: LazyLock<FontRef<'static>> = LazyLock::new(|| load(dejavu::sans_mono::regular()));

fn load(bytes: &'static [u8]) -> FontRef<'static> {
    FontRef::try_from_slice(bytes).expect("a valid font")
}

/// How letters are set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Setting {
    pub is_monospaced: bool,
    /// Blending in linear light makes dark letters look thin, so those get more ink.
    pub is_dark: bool,
}

/// A letter's pixels.
#[derive(Default)]
pub struct Stamp {
    /// Of its top left, from the pen on the baseline.
    pub offset: IVec2,
    pub size: UVec2,
    /// By rows.
    pub coverages: Vec<u8>,
}

impl Stamp {
    /// `size` is that of the font in pixels, as in CSS, and `nudge` moves the pen right by a part of a pixel.
    pub fn new(letter: char, size: f32, nudge: f32, setting: Setting) -> Stamp {
        let letter = if letter.is_control() { ' ' } else { letter };
        // The monospaced font lacks a few signs that the other has.
        let font = if setting.is_monospaced && MONO.glyph_id(letter).0 != 0 { &*MONO } else { &*SANS };
        let glyph = font.glyph_id(letter).with_scale_and_position(size * height_in_ems(font), (nudge, 0.0));
        let Some(outline) = font.outline_glyph(glyph) else { return Stamp::default() };
        let bounds = outline.px_bounds();
        let size = UVec2::new(bounds.width() as u32, bounds.height() as u32);
        let mut coverages = vec![0; size.element_product() as usize];
        outline.draw(|x, y, coverage| {
            let clear = (1.0 - coverage.min(1.0)).powi(if setting.is_dark { 2 } else { 1 });
            coverages[(y * size.x + x) as usize] = (255.0 - 255.0 * clear).round() as u8;
        });
        Stamp { offset: IVec2::new(bounds.min.x as i32, bounds.min.y as i32), size, coverages }
    }

    /// A quarter turn to the left, for text that runs upward.
    pub fn turned(&self) -> Stamp {
        let UVec2 { x: width, y: height } = self.size;
        let coverages =
            (0..width).rev().flat_map(|x| (0..height).map(move |y| self.coverages[(y * width + x) as usize]));
        let offset = IVec2::new(self.offset.y, -self.offset.x - width as i32);
        Stamp { offset, size: UVec2::new(height, width), coverages: coverages.collect() }
    }

    /// Each pixel's place from the pen, and its coverage.
    pub fn pixels(&self) -> impl Iterator<Item = (IVec2, u8)> {
        let place = |k: u32| self.offset + UVec2::new(k % self.size.x, k / self.size.x).as_ivec2();
        (0..).map(place).take(self.coverages.len()).zip(self.coverages.iter().copied())
    }
}

fn height_in_ems(font: &FontRef) -> f32 {
    font.height_unscaled() / font.units_per_em().expect("it is a scalable font")
}

/// Of a letter of the proportional font, in the font's size.
pub fn advance(letter: char) -> f64 {
    SANS.as_scaled(height_in_ems(&SANS)).h_advance(SANS.glyph_id(letter)).into()
}

pub fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// Cells of whole pixels, each of which holds one letter.
#[derive(Clone, Copy, PartialEq)]
pub struct Cells {
    pub size: UVec2,
    font_size: f32,
    setting: Setting,
}

impl Cells {
    pub fn of_height(line_height: u32, setting: Setting) -> Cells {
        Cells::of_font_size(line_height as f32 / LEADING / height_in_ems(&MONO), setting)
    }

    pub fn of_font_size(font_size: f32, setting: Setting) -> Cells {
        let font = if setting.is_monospaced { &*MONO } else { &*SANS };
        let scaled = font.as_scaled(font_size * height_in_ems(font));
        let size = DVec2::new(scaled.h_advance(font.glyph_id('0')).into(), (LEADING * scaled.height()).into());
        Cells { size: size.round().as_uvec2().max(UVec2::ONE), font_size, setting }
    }

    /// The pixels of its cell that a letter touches, in the middle of it, with their coverage.
    pub fn pixels(&self, letter: char) -> Vec<(UVec2, u8)> {
        let is_own = self.setting.is_monospaced && MONO.glyph_id(letter).0 != 0;
        // A hyphen is too short for a minus, and a minus too wide for a digit's cell.
        let letter = if letter == '-' && !self.setting.is_monospaced { '–' } else { letter };
        let (room, width) = (self.size.x as f32, advance(letter) as f32 * self.font_size);
        let shrink = if is_own { 1.0 } else { (1.1 * room / width).min(1.0) };
        let nudge = if is_own { 0.0 } else { (room - shrink * width) / 2.0 };
        let baseline = (f64::from(self.size.y) + DIGIT_HEIGHT * f64::from(self.font_size)) / 2.0;
        let stamp = Stamp::new(letter, shrink * self.font_size, nudge, self.setting);
        let inside = |(place, coverage): (IVec2, u8)| {
            let pixel = UVec2::try_from(place + IVec2::Y * baseline.round() as i32).ok()?;
            pixel.cmplt(self.size).all().then_some((pixel, coverage))
        };
        stamp.pixels().filter_map(inside).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_common_signs_have_glyphs() {
        for letter in "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₓᵢⱼₖₙₜ⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱ∇∂∫∑∏√∞≈≠≤≥±×÷·°→←∝∈⟨⟩ℏΔµΩω‖′−⊥".chars()
        {
            assert_ne!(SANS.glyph_id(letter).0, 0, "{letter}");
            assert!(!Cells::of_height(24, Setting { is_monospaced: true, is_dark: false }).pixels(letter).is_empty());
        }
    }
}
