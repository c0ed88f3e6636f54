//! Streams frames into a looping GIF, compressing a few at a time in parallel.

use std::io;

use rayon::prelude::*;
use vortica_files::Replacement;

use super::palette;

/// Viewers slow a shorter delay down to a tenth of a second.
const MIN_DELAY_CENTISECONDS: f64 = 2.0;
const MAX_PENDING_FRAMES: usize = 8;

pub struct Animation {
    encoder: gif::Encoder<Replacement>,
    size: [u16; 2],
    fps: f64,
    written: u64,
    pending: Vec<Vec<u8>>,
    /// Its own, as the global one has no threads in a forked process.
    pool: rayon::ThreadPool,
}

impl Animation {
    pub fn new(file: Replacement, size: [u16; 2], fps: f64) -> io::Result<Animation> {
        let mut encoder = gif::Encoder::new(file, size[0], size[1], &[]).map_err(to_io)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(to_io)?;
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_PENDING_FRAMES);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
        Ok(Animation { encoder, size, fps, written: 0, pending: Vec::new(), pool })
    }

    pub fn add(&mut self, rgba: Vec<u8>) -> io::Result<()> {
        self.pending.push(rgba);
        if self.pending.len() >= self.pool.current_num_threads() {
            self.write_pending()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_pending()?;
        self.encoder.into_inner().map_err(to_io)?.commit()
    }

    fn write_pending(&mut self) -> io::Result<()> {
        let size = self.size;
        let frames: Vec<_> =
            self.pool.install(|| self.pending.par_drain(..).map(|rgba| compress(size, &rgba)).collect());
        for frame in frames {
            let delay = delay_centiseconds(self.written, self.fps);
            self.encoder.write_lzw_pre_encoded_frame(&gif::Frame { delay, ..frame }).map_err(to_io)?;
            self.written += 1;
        }
        Ok(())
    }
}

fn compress([width, height]: [u16; 2], rgba: &[u8]) -> gif::Frame<'static> {
    let indexed = palette::reduce(rgba.as_chunks().0, usize::from(width));
    let mut frame = gif::Frame::from_palette_pixels(width, height, indexed.pixels, indexed.palette.concat(), None);
    frame.make_lzw_pre_encoded();
    frame
}

/// Rounds the times at which frames start, not their lengths, so that errors do not add up.
fn delay_centiseconds(frame: u64, fps: f64) -> u16 {
    let start = |frame: u64| (frame as f64 * 100.0 / fps).round();
    (start(frame + 1) - start(frame)).max(MIN_DELAY_CENTISECONDS) as u16
}

fn to_io(error: gif::EncodingError) -> io::Error {
    match error {
        gif::EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}
