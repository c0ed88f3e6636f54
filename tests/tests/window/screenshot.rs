//! Reads the screen from the XWD file in which Xvfb keeps it, and finds colours there.

use std::path::Path;

use image::RgbImage;

pub type Colour = [u8; 3];

pub struct Screenshot(RgbImage);

/// The box around the pixels of one colour, and how many they are.
pub struct Region {
    min: [u32; 2],
    max: [u32; 2],
    pub area: usize,
}

impl Region {
    /// The pixel at these shares of the width and height.
    pub fn at(&self, share: [f32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| self.min[axis] + ((self.max[axis] - self.min[axis]) as f32 * share[axis]) as u32)
    }
}

impl Screenshot {
    pub fn read(path: &Path) -> Screenshot {
        let bytes = std::fs::read(path).unwrap();
        let word = |index: usize| u32::from_be_bytes(bytes[4 * index..][..4].try_into().unwrap());
        let (header_bytes, width, height, line_bytes, palette_entries) =
            (word(0), word(4), word(5), word(12), word(19));
        assert_eq!((word(7), word(11)), (0, 32), "pixels should be little-endian words");
        let pixels = &bytes[(header_bytes + 12 * palette_entries) as usize..];
        Screenshot(RgbImage::from_fn(width, height, |x, y| {
            let pixel = &pixels[(y * line_bytes + 4 * x) as usize..];
            [pixel[2], pixel[1], pixel[0]].into()
        }))
    }

    pub fn save(&self, path: &Path) {
        self.0.save(path).unwrap();
    }

    pub fn find(&self, colour: Colour) -> Option<Region> {
        self.find_near(colour, [0, 0], u32::MAX)
    }

    pub fn find_near(&self, colour: Colour, centre: [u32; 2], reach: u32) -> Option<Region> {
        let mut region = Region { min: [u32::MAX; 2], max: [0; 2], area: 0 };
        for (x, y, pixel) in self.0.enumerate_pixels() {
            let is_near = x.abs_diff(centre[0]) <= reach && y.abs_diff(centre[1]) <= reach;
            if is_near && (0..3).all(|channel| pixel[channel].abs_diff(colour[channel]) <= 8) {
                region.min = [region.min[0].min(x), region.min[1].min(y)];
                region.max = [region.max[0].max(x), region.max[1].max(y)];
                region.area += 1;
            }
        }
        (region.area > 0).then_some(region)
    }
}
