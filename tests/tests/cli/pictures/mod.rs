//! Recorded pictures have the pixels that their data says.

mod captures;
mod figures;
mod flows;
mod grids;
mod layers;
mod light;

use image::RgbImage;

use crate::limited_machines::{NO_ADAPTER, call};
use crate::support::Folder;

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
/// Looks along -z at the plane z = 0, which then shows from -1 to 1: 50 pixels to the unit.
const FACING: &str = "camera(position: vec3(0, 0, 1), target: vec3(0), fov: 90)\n";

/// What goes before the call, and the back end. The last has no adapter, so it draws in software.
const WAYS: [(&str, &str); 3] = [("true", "cpu"), ("true", "gpu"), (NO_ADAPTER, "cpu")];

fn shoot(text: &str, options: &str, setup: &str) -> RgbImage {
    let folder = Folder::with_scene(text);
    call(&folder, setup, &format!("record scene.vort -o a.png {options}"), 0);
    image::open(folder.path("a.png")).unwrap().into_rgb8()
}

fn record(text: &str, size: &str, setup: &str, backend: &str) -> RgbImage {
    shoot(text, &format!("--frames 0 --size {size} --backend {backend}"), setup)
}

/// On black, in each way that can draw it.
fn pictures_with(text: &str, options: &str, is_flat: bool) -> Vec<RgbImage> {
    let text = format!("background \"#000000\"\n{text}");
    let shot = |(setup, backend): &(&str, &str)| shoot(&text, &format!("{options} --backend {backend}"), setup);
    WAYS[..2 + usize::from(is_flat)].iter().map(shot).collect()
}

/// 100 pixels a side.
fn pictures(text: &str, is_flat: bool) -> Vec<RgbImage> {
    pictures_with(text, "--frames 0 --size 100x100", is_flat)
}

/// The centres of the pixels that are brighter than that in some channel.
fn inked(picture: &RgbImage, least: u8) -> Vec<[f32; 2]> {
    let bright = picture.enumerate_pixels().filter(|(.., pixel)| pixel.0.iter().any(|&channel| channel > least));
    bright.map(|(x, y, _)| [x as f32 + 0.5, y as f32 + 0.5]).collect()
}

fn is_near(found: [u8; 3], colour: [u8; 3], levels: u8) -> bool {
    found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= levels)
}

#[track_caller]
fn expect(text: &str, pixels: &[(u32, u32, [u8; 3])]) {
    for (way, picture) in pictures(text, true).iter().enumerate() {
        for &(x, y, colour) in pixels {
            let found = picture.get_pixel(x, y).0;
            assert!(is_near(found, colour, 4), "way {way}: ({x}, {y}) is {found:?}");
        }
    }
}

/// Lighting changes a colour, but not which channel leads: `r`, `g` or `b`, or a space for the background.
#[track_caller]
fn expect_lit(text: &str, pixels: &[(u32, u32, char)]) {
    for picture in pictures(&format!("{FACING}{text}"), false) {
        for &(x, y, hue) in pixels {
            let found = picture.get_pixel(x, y).0;
            let leader =
                found.iter().zip("rgb".chars()).max().map(|(&level, name)| if level < 20 { ' ' } else { name });
            assert_eq!(leader, Some(hue), "({x}, {y}) is {found:?}");
        }
    }
}
