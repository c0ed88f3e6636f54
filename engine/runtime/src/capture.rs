//! Writes frames to a PNG, numbered PNGs or a GIF, as the output's name says.
//!
//! Invariants: a file is replaced only once its new content is whole, and memory does not grow with the frames.

mod animation;
mod palette;
mod sequence;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};

use image::ImageEncoder;
use image::codecs::png::PngEncoder;

use self::animation::Animation;
use self::sequence::Sequence;
use crate::files::Replacement;

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(
        "cannot tell a format from `{}`: use `name.png`, `frames/%04d.png` or `name.gif` \
         (apng, mp4 and webm are not supported yet)",
        path.display()
    )]
    UnknownFormat { path: PathBuf },
    #[error("cannot record {}x{} pixels to `{}`: each side must be from 1 to {limit}", size[0], size[1], path.display())]
    Size { path: PathBuf, size: [u32; 2], limit: u32 },
    #[error("cannot record `{}` at {fps} frames a second: the rate must be a positive number", path.display())]
    Rate { path: PathBuf, fps: f64 },
    #[error("a frame of `{}` has {given} bytes, but its size needs {expected}", path.display())]
    FrameLength { path: PathBuf, given: usize, expected: usize },
    #[error("there is no frame to write to `{}`", path.display())]
    NoFrames { path: PathBuf },
    #[error("cannot write `{}`: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// Dropped before [`Recorder::finish`], it leaves an earlier PNG or GIF as it was.
pub struct Recorder {
    path: PathBuf,
    size: [u32; 2],
    frames: u64,
    output: Output,
}

enum Output {
    Still { last: Vec<u8> },
    Sequence(Sequence),
    Animation(Box<Animation>),
}

impl Recorder {
    /// Fails at once if the output cannot be written. Only a GIF uses `fps`.
    pub fn new(output: &Path, size: [u32; 2], fps: f64) -> Result<Recorder, CaptureError> {
        let path = output.to_owned();
        let is = |format: &str| output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(format));
        if !is("png") && !is("gif") {
            return Err(CaptureError::UnknownFormat { path });
        }
        let limit = if is("gif") { u32::from(u16::MAX) } else { i32::MAX as u32 };
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(CaptureError::Size { path, size, limit });
        }
        let output = if is("gif") {
            if !(fps > 0.0 && fps.is_finite()) {
                return Err(CaptureError::Rate { path, fps });
            }
            let animation = Animation::new(open(&path)?, size.map(|side| side as u16), fps);
            Output::Animation(Box::new(animation.map_err(failed(&path))?))
        } else if let Some(sequence) = Sequence::parse(&path) {
            std::fs::create_dir_all(sequence.folder()).map_err(failed(sequence.folder()))?;
            open(&sequence.path(0))?;
            Output::Sequence(sequence)
        } else {
            open(&path)?;
            Output::Still { last: Vec::new() }
        };
        Ok(Recorder { path, size, frames: 0, output })
    }

    /// Whether earlier frames are thrown away, and so need not be drawn.
    pub fn keeps_only_last(&self) -> bool {
        matches!(self.output, Output::Still { .. })
    }

    /// Takes tight rows, the top one first.
    pub fn add(&mut self, rgba: Vec<u8>) -> Result<(), CaptureError> {
        let expected = self.size[0] as usize * self.size[1] as usize * 4;
        if rgba.len() != expected {
            return Err(CaptureError::FrameLength { path: self.path.clone(), given: rgba.len(), expected });
        }
        match &mut self.output {
            Output::Still { last } => *last = rgba,
            Output::Sequence(sequence) => write_png(&sequence.path(self.frames), self.size, &rgba)?,
            Output::Animation(animation) => animation.add(rgba).map_err(failed(&self.path))?,
        }
        self.frames += 1;
        Ok(())
    }

    pub fn finish(self) -> Result<(), CaptureError> {
        match self.output {
            _ if self.frames == 0 => Err(CaptureError::NoFrames { path: self.path }),
            Output::Still { last } => write_png(&self.path, self.size, &last),
            Output::Sequence(_) => Ok(()),
            Output::Animation(animation) => animation.finish().map_err(failed(&self.path)),
        }
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> CaptureError {
    |cause| CaptureError::Write { path: path.to_owned(), cause }
}

fn open(path: &Path) -> Result<Replacement, CaptureError> {
    // A folder in the way would otherwise show only at the final rename.
    let file = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Replacement::new(path) };
    file.map_err(failed(path))
}

fn write_png(path: &Path, [width, height]: [u32; 2], rgba: &[u8]) -> Result<(), CaptureError> {
    let mut file = open(path)?;
    let written = PngEncoder::new(&mut file).write_image(rgba, width, height, image::ExtendedColorType::Rgba8);
    written.map_err(io::Error::other).and_then(|()| file.commit()).map_err(failed(path))
}
