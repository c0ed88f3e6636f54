use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, LumaA, Rgb, RgbaImage};
use vortica_data::Kind;

use crate::{assert_refused, dense, read};

fn file(picture: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn x_comes_first_and_y_points_up() {
    let picture = GrayImage::from_raw(3, 2, vec![1, 2, 3, 4, 5, 6]).unwrap();
    let numbers = [4.0, 1.0, 5.0, 2.0, 6.0, 3.0].map(|grey| [grey / 255.0, grey / 255.0, grey / 255.0, 1.0]);
    assert_eq!(read("a.png", file(picture)), dense(&[3, 2, 4], Kind::Real, numbers.as_flattened()));
}

#[test]
fn levels_are_kept_as_stored() {
    let picture = RgbaImage::from_raw(64, 1, (0..=255).collect()).unwrap();
    assert_eq!(read("a.png", file(picture)).numbers, (0..=255).map(|n| f64::from(n) / 255.0).collect::<Vec<_>>());
    let picture = ImageBuffer::from_pixel(1, 1, Rgb([1u16, 30_000, 65_535]));
    assert_eq!(read("a.png", file(picture)).numbers, [1.0 / 65535.0, 30000.0 / 65535.0, 1.0, 1.0]);
    let picture = ImageBuffer::from_pixel(1, 1, LumaA([12_345u16, 1]));
    assert_eq!(read("a.png", file(picture)).numbers, [12345.0, 12345.0, 12345.0, 1.0].map(|level| level / 65535.0));
}

#[test]
fn damage_is_reported() {
    let whole = file(GrayImage::from_fn(16, 16, |x, y| [(x * y) as u8].into()));
    for bytes in [&whole[..0], &whole[..20], &whole[..whole.len() / 2], b"GIF89a, under another name"] {
        assert_refused("a.png", bytes, None, "cannot be read as a PNG");
    }
}
