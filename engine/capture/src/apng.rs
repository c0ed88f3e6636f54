//! Streams frames into a looping animated PNG.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom};

use vortica_files::Replacement;

/// The `acTL` chunk, which holds the frame count, follows the signature and `IHDR`.
const CONTROL_OFFSET_BYTES: u64 = 8 + 25;
/// The greatest integer of a PNG. It stands in for the count, as the encoder animates no more frames than it was told.
const MAX_FRAMES: u32 = i32::MAX as u32;
const PLAY_FOREVER: u32 = 0;

pub struct Apng {
    /// It has a handle of its own, because it never gives its output back.
    writer: png::Writer<BufWriter<File>>,
    file: Replacement,
    frames: u32,
}

impl Apng {
    pub fn new(file: Replacement, [width, height]: [u32; 2], fps: f64) -> io::Result<Apng> {
        let mut encoder = png::Encoder::new(BufWriter::new(reopen(&file)?), width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_animated(MAX_FRAMES, PLAY_FOREVER)?;
        let (seconds, frames) = delay(fps);
        encoder.set_frame_delay(seconds, frames)?;
        Ok(Apng { writer: encoder.write_header()?, file, frames: 0 })
    }

    pub fn add(&mut self, rgba: &[u8]) -> io::Result<()> {
        self.frames += 1;
        Ok(self.writer.write_image_data(rgba)?)
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish()?;
        let mut file = reopen(&self.file)?;
        file.seek(SeekFrom::Start(CONTROL_OFFSET_BYTES))?;
        png::AnimationControl { num_frames: self.frames, num_plays: PLAY_FOREVER }.encode(&mut file)?;
        self.file.commit()
    }
}

fn reopen(file: &Replacement) -> io::Result<File> {
    File::options().write(true).open(file.temporary_path())
}

/// A frame's length as seconds over frames, in lowest terms: the fraction of 16-bit numbers that is nearest the rate.
fn delay(fps: f64) -> (u16, u16) {
    let fractions = (1..=u16::MAX).map(|seconds| (seconds, ((f64::from(seconds) * fps).round() as u16).max(1)));
    let error = |&(seconds, frames): &(u16, u16)| (f64::from(frames) / f64::from(seconds) - fps).abs();
    fractions.min_by(|a, b| error(a).total_cmp(&error(b))).expect("the range is not empty")
}
