//! Tells the format from the output's name, and checks that it can hold what is asked for.

use std::path::Path;

use super::video::{self, Codec};
use super::{CaptureError, Sequence};

/// Of a video: from 0 to 100, which is lossless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quality(pub(super) u8);

impl Quality {
    pub const DEFAULT: Quality = Quality(70);
    pub const LOSSLESS: Quality = Quality(100);
    pub const NAMED: [(&str, Quality); 5] = [
        ("low", Quality(30)),
        ("medium", Quality(50)),
        ("high", Quality::DEFAULT),
        ("best", Quality(90)),
        ("lossless", Quality::LOSSLESS),
    ];
}

impl std::str::FromStr for Quality {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Quality, &'static str> {
        let named =
            Quality::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, quality)| quality);
        let numbered = text.parse().ok().filter(|&number| number <= Quality::LOSSLESS.0).map(Quality);
        named.or(numbered).ok_or("expected low, medium, high, best, lossless, or a number from 0 to 100")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// Pictures a second.
    pub fps: f64,
    pub quality: Option<Quality>,
    /// Whether the frames' alpha matters.
    pub is_transparent: bool,
}

impl Encoding {
    /// Opaque, at the usual quality.
    pub fn at(fps: f64) -> Encoding {
        Encoding { fps, quality: None, is_transparent: false }
    }
}

pub enum Format {
    Still,
    Sequence(Sequence),
    Gif,
    Apng,
    Video(&'static Codec),
}

impl Format {
    pub fn choose(
        output: &Path,
        size: [u32; 2],
        Encoding { fps, quality, is_transparent }: Encoding,
    ) -> Result<Format, CaptureError> {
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
            Format::Gif | Format::Video(_) if is_transparent => Err(CaptureError::Opaque { path }),
            Format::Gif if quality.is_some() => Err(CaptureError::NoQuality { path }),
            // The others lose nothing, which is as good as any quality.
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
