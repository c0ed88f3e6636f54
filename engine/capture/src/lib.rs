//! Writes frames to a PNG, numbered PNGs, a GIF, an APNG or a video, as the output's name says.
//!
//! Invariants: a file is replaced only once its new content is whole, and memory does not grow with the frames.

mod animation;
mod apng;
mod ffmpeg;
mod format;
mod numbered;
mod palette;
mod sequence;
#[cfg(test)]
mod tests;
mod video;
mod worker;

use std::io;
use std::path::{Path, PathBuf};

use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use vortica_files::Replacement;

use self::animation::Animation;
use self::apng::Apng;
use self::format::Format;
pub use self::format::{Encoding, Quality};
use self::numbered::NumberedPngs;
pub use self::sequence::Sequence;
use self::video::Video;
use self::worker::Worker;

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(
        "cannot tell a format from `{}`: use `name.mp4`, `name.webm`, `name.gif`, `name.apng`, `name.png` \
         or `frames/%04d.png`",
        path.display()
    )]
    UnknownFormat { path: PathBuf },
    #[error("cannot record {}x{} pixels to `{}`: each side must be from 1 to {limit}",
        size[0], size[1], path.display())]
    Size { path: PathBuf, size: [u32; 2], limit: u32 },
    #[error("cannot record `{}` at {fps} frames a second: the rate must be {allowed}", path.display())]
    Rate { path: PathBuf, fps: f64, allowed: &'static str },
    #[error(
        "cannot record `{}` without the program `{}`: {cause}; install it, or record a `.gif` or an `.apng`",
        path.display(), program.display()
    )]
    NoFfmpeg { path: PathBuf, program: PathBuf, cause: io::Error },
    #[error(
        "cannot record `{}`: `{}` lacks the encoder `{encoder}`; install a build that has it",
        path.display(), program.display()
    )]
    NoEncoder { path: PathBuf, program: PathBuf, encoder: &'static str },
    #[error("cannot record `{}` with a transparent background: only `.png` and `.apng` can hold one", path.display())]
    Opaque { path: PathBuf },
    #[error("cannot set the quality of `{}`: only `.mp4` and `.webm` have one", path.display())]
    NoQuality { path: PathBuf },
    #[error("a frame of `{}` has {given} bytes, but its size needs {expected}", path.display())]
    FrameLength { path: PathBuf, given: usize, expected: usize },
    #[error("there is no frame to write to `{}`", path.display())]
    NoFrames { path: PathBuf },
    #[error("cannot write `{}`: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{first}, and {others} more in the same way")]
    KeptElsewhere { first: Box<CaptureError>, others: u64 },
    #[error("cannot go on recording `{}` after an earlier error", path.display())]
    Stopped { path: PathBuf },
}

/// Dropped before [`Recorder::finish`], it leaves an earlier file as it was. Numbered PNGs keep every frame added.
pub struct Recorder {
    path: PathBuf,
    size: [u32; 2],
    frames: u64,
    output: Output,
}

enum Output {
    Still { last: Vec<u8> },
    Sequence(Worker<NumberedPngs>),
    Animation(Worker<Animation>),
    Apng(Worker<Apng>),
    Video(Box<Video>),
    Stopped,
}

impl Recorder {
    /// Fails at once if the output cannot be written, or needs an encoder that is missing. PNGs have no rate.
    pub fn new(output: &Path, size: [u32; 2], encoding: Encoding) -> Result<Recorder, CaptureError> {
        Recorder::with_ffmpeg(output, size, encoding, Path::new("ffmpeg"))
    }

    /// As [`Recorder::new`], with another program in place of the `ffmpeg` on the search path.
    pub fn with_ffmpeg(
        path: &Path,
        size: [u32; 2],
        encoding: Encoding,
        ffmpeg: &Path,
    ) -> Result<Recorder, CaptureError> {
        let fps = encoding.fps;
        let output = match Format::choose(path, size, encoding)? {
            Format::Still => {
                open(path)?;
                Output::Still { last: Vec::new() }
            }
            Format::Sequence(sequence) => {
                std::fs::create_dir_all(sequence.folder()).map_err(failed(sequence.folder()))?;
                open(&sequence.path(0))?;
                let pngs = NumberedPngs::new(sequence, size);
                Output::Sequence(Worker::with_own_errors(path, pngs, |pngs, rgba| pngs.add(&rgba))?)
            }
            Format::Gif => {
                let animation = Animation::new(open(path)?, size.map(|side| side as u16), fps).map_err(failed(path))?;
                Output::Animation(Worker::new(path, animation, Animation::add)?)
            }
            Format::Apng => {
                let apng = Apng::new(open(path)?, size, fps).map_err(failed(path))?;
                Output::Apng(Worker::new(path, apng, |apng, rgba| apng.add(&rgba))?)
            }
            Format::Video(codec) => Output::Video(Box::new(Video::new(path, size, encoding, codec, ffmpeg)?)),
        };
        Ok(Recorder { path: path.to_owned(), size, frames: 0, output })
    }

    /// Whether earlier frames are thrown away, and so need not be drawn.
    pub fn keeps_only_last(&self) -> bool {
        matches!(self.output, Output::Still { .. })
    }

    /// Takes tight rows, the top one first, and waits only while the encoder's queue is full.
    ///
    /// A failure to write the frame comes out of a later call, or of [`Recorder::finish`], and ends the recording.
    pub fn add(&mut self, rgba: Vec<u8>) -> Result<(), CaptureError> {
        let expected = self.size[0] as usize * self.size[1] as usize * 4;
        if rgba.len() != expected {
            return Err(CaptureError::FrameLength { path: self.path.clone(), given: rgba.len(), expected });
        }
        self.frames += 1;
        let added = match &mut self.output {
            Output::Still { last } => {
                *last = rgba;
                Ok(())
            }
            Output::Sequence(worker) => worker.add(rgba),
            Output::Animation(worker) => worker.add(rgba),
            Output::Apng(worker) => worker.add(rgba),
            Output::Video(video) => video.add(rgba),
            Output::Stopped => Err(CaptureError::Stopped { path: self.path.clone() }),
        };
        added.inspect_err(|_| self.output = Output::Stopped)
    }

    /// Waits for the encoder, and puts the file in place.
    pub fn finish(self) -> Result<(), CaptureError> {
        match self.output {
            _ if self.frames == 0 => Err(CaptureError::NoFrames { path: self.path }),
            Output::Still { last } => write_png(&self.path, self.size, &last),
            Output::Sequence(worker) => worker.finish()?.finish(),
            Output::Animation(worker) => worker.finish()?.finish().map_err(failed(&self.path)),
            Output::Apng(worker) => worker.finish()?.finish().map_err(failed(&self.path)),
            Output::Video(video) => video.finish(),
            Output::Stopped => Err(CaptureError::Stopped { path: self.path }),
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
