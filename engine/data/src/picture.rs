//! Pictures, as a table of shape `[width, height, channels]` with y up. No gamma or colour profile is applied.

use std::fs::File;
use std::io::BufReader;
use std::ops::Range;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use crate::error::{Problem, Result};
use crate::{Kind, Table, find_part, no_such_part};

/// 16384 x 8192, which is 4 GiB as a table. A tiny file can claim far more.
const MAX_PIXELS: u64 = 1 << 27;
const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];

pub(crate) fn shape(file: File, part: Option<&str>) -> Result<Vec<u64>> {
    let (decoder, orientation) = begin(file)?;
    let (width, height) = decoder.dimensions();
    let mut sizes = [width.into(), height.into()];
    use Orientation::*;
    sizes.rotate_left(matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH).into());
    Ok(vec![sizes[0], sizes[1], channels(part)?.len() as u64])
}

pub(crate) fn read(file: File, part: Option<&str>) -> Result<Table> {
    let ((decoder, orientation), channels) = (begin(file)?, channels(part)?);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    // Widening multiplies by 257, so an 8-bit level still comes out as exactly level / 255.
    let (picture, mut numbers) = (picture.into_rgba16(), Vec::new());
    let count = picture.len() / CHANNELS.len() * channels.len();
    numbers.try_reserve_exact(count).map_err(|_| Problem::new("there is not enough memory for the picture"))?;
    for x in 0..picture.width() {
        for y in (0..picture.height()).rev() {
            let levels = &picture[(x, y)].0[channels.clone()];
            numbers.extend(levels.iter().map(|&level| f64::from(level) / f64::from(u16::MAX)));
        }
    }
    let shape = vec![picture.width().into(), picture.height().into(), channels.len() as u64];
    Ok(Table { shape, kind: Kind::Real, indices: None, numbers })
}

fn channels(part: Option<&str>) -> Result<Range<usize>> {
    let Some(name) = part else { return Ok(0..CHANNELS.len()) };
    let channel = find_part(name, CHANNELS.into_iter()).ok_or_else(|| no_such_part(part, CHANNELS.into_iter()))?;
    Ok(channel..channel + 1)
}

/// A camera stores its pixels as the sensor lay, and notes which way is up.
fn begin(file: File) -> Result<(impl ImageDecoder, Orientation)> {
    let mut reader = ImageReader::new(BufReader::new(file)).with_guessed_format()?;
    // Other crates may turn more decoders on.
    if reader.format() != Some(ImageFormat::Jpeg) {
        reader.set_format(ImageFormat::Png);
    }
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(Problem::new(format!("{width} x {height} pixels are too many; the limit is {MAX_PIXELS}")));
    }
    let orientation = decoder.orientation().map_err(unreadable)?;
    Ok((decoder, orientation))
}

fn unreadable(error: ImageError) -> Problem {
    Problem::new(format!("it cannot be read as a PNG or a JPEG: {error}"))
}
