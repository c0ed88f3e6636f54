//! Tells the format from the output's name, and checks that it can hold the size and the rate.

use std::path::Path;

use super::video::{self, Codec};
use super::{CaptureError, Sequence};

pub enum Format {
    Still,
    Sequence(Sequence),
    Gif,
    Apng,
    Video(&'static Codec),
}

impl Format {
    pub fn choose(output: &Path, size: [u32; 2], fps: f64) -> Result<Format, CaptureError> {
        let path = output.to_owned();
        let format = match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Sequence::parse(output).map_or(Format::Still, Format::Sequence),
            Some("gif") => Format::Gif,
            Some("apng") => Format::Apng,
            Some("mp4") => Format::Video(&video::H264),
            Some("webm") => Format::Video(&video::VP9),
            _ => return Err(CaptureError::UnknownFormat { path }),
        };
        let limit = match format {
            Format::Still | Format::Sequence(_) | Format::Apng => i32::MAX as u32,
            Format::Gif => u32::from(u16::MAX),
            Format::Video(_) => video::MAX_SIDE,
        };
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(CaptureError::Size { path, size, limit });
        }
        match format {
            Format::Gif if !(fps > 0.0 && fps.is_finite()) => {
                Err(CaptureError::Rate { path, fps, allowed: "a positive number" })
            }
            // WebM counts in milliseconds, and ffmpeg writes a broken MP4 at extremely low rates.
            Format::Apng | Format::Video(_) if !(0.01..=1000.0).contains(&fps) => {
                Err(CaptureError::Rate { path, fps, allowed: "from 0.01 to 1000" })
            }
            format => Ok(format),
        }
    }
}
