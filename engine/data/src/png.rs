//! Pictures, as a table of shape `[width, height, 4]` with y up. No gamma or colour profile is applied.

use std::fs::File;
use std::io::{BufReader, Seek};

use image::{ImageError, ImageFormat, ImageReader};

use crate::error::{Problem, Result};
use crate::{Kind, Table};

/// 16384 x 8192, which is 4 GiB as a table. A tiny file can claim far more.
const MAX_PIXELS: u64 = 1 << 27;

pub(crate) fn shape(file: File) -> Result<Vec<u64>> {
    dimensions(&file)
}

pub(crate) fn read(mut file: File) -> Result<Table> {
    let shape = dimensions(&file)?;
    file.rewind()?;
    // Widening multiplies by 257, so an 8-bit level still comes out as exactly level / 255.
    let picture = reader(&file).decode().map_err(unreadable)?.into_rgba16();
    let mut numbers = Vec::new();
    numbers.try_reserve_exact(picture.len()).map_err(|_| Problem::new("there is not enough memory for the picture"))?;
    for x in 0..picture.width() {
        for y in (0..picture.height()).rev() {
            numbers.extend(picture[(x, y)].0.map(|level| f64::from(level) / f64::from(u16::MAX)));
        }
    }
    Ok(Table { shape, kind: Kind::Real, indices: None, numbers })
}

fn dimensions(file: &File) -> Result<Vec<u64>> {
    let (width, height) = reader(file).into_dimensions().map_err(unreadable)?;
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(Problem::new(format!("{width} x {height} pixels are too many; the limit is {MAX_PIXELS}")));
    }
    Ok(vec![width.into(), height.into(), 4])
}

fn reader(file: &File) -> ImageReader<BufReader<&File>> {
    ImageReader::with_format(BufReader::new(file), ImageFormat::Png)
}

fn unreadable(error: ImageError) -> Problem {
    Problem::new(format!("it cannot be read as a PNG: {error}"))
}
