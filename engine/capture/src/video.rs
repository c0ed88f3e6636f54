//! Pipes frames through ffmpeg into an MP4 or a WebM.
//!
//! Invariant: ffmpeg never sees the output's name. It writes a temporary file, which is committed only on success.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command};

use vortica_files::Replacement;
use yuv::{YuvChromaSubsampling, YuvConversionMode, YuvPlanarImageMut, YuvRange, YuvStandardMatrix};

use super::ffmpeg::{self, Ffmpeg};
use super::worker::Worker;
use super::{CaptureError, Encoding, Quality, failed, open};

/// The most that libx264 takes.
pub const MAX_SIDE: u32 = 16384;

pub struct Codec {
    /// For 4:2:0, and for RGB.
    encoders: [&'static str; 2],
    /// Speed and container, separated by spaces.
    options: &'static str,
    /// The rate factor at a quality of 0. It falls evenly to 0 at 100.
    worst_rate_factor: u32,
    lossless_options: &'static str,
}

pub const H264: Codec = Codec {
    encoders: ["libx264", "libx264rgb"],
    options: "-preset veryfast -movflags +faststart -f mp4",
    worst_rate_factor: 51,
    lossless_options: "-pix_fmt rgb24 -qp 0",
};

/// The `good` deadline takes three times as long, even with `-cpu-used 5`, to save a quarter of the bytes.
pub const VP9: Codec = Codec {
    encoders: ["libvpx-vp9"; 2],
    options: "-deadline realtime -cpu-used 6 -row-mt 1 -b:v 0 -f webm",
    worst_rate_factor: 63,
    lossless_options: "-pix_fmt gbrp -colorspace rgb -lossless 1",
};

impl Codec {
    fn encoder(&self, quality: Quality) -> &'static str {
        self.encoders[usize::from(quality == Quality::LOSSLESS)]
    }

    fn options(&self, quality: Quality) -> String {
        let rate_factor = (self.worst_rate_factor * u32::from(Quality::LOSSLESS.0 - quality.0)).div_ceil(100);
        match quality {
            Quality::LOSSLESS => format!("{} {}", self.lossless_options, self.options),
            _ => format!("{COLOR_OPTIONS} -crf {rate_factor} {}", self.options),
        }
    }
}

/// Without tags, players guess the colours from the size. They are set on both the frames and the encoder, as versions
/// differ in which they heed.
const COLOR_OPTIONS: &str = "\
    -vf setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv \
    -colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv -chroma_sample_location center";

/// The fields drop in order: ending ffmpeg frees a worker stuck on the pipe, and leaves nobody to make the file anew.
pub struct Video {
    ffmpeg: Ffmpeg,
    worker: Worker<ChildStdin>,
    file: Replacement,
    path: PathBuf,
}

impl Video {
    pub fn new(
        path: &Path,
        size: [u32; 2],
        encoding: Encoding,
        codec: &Codec,
        program: &Path,
    ) -> Result<Video, CaptureError> {
        let quality = encoding.quality.unwrap_or(Quality::DEFAULT);
        let encoder = codec.encoder(quality);
        let cannot_run = |cause| CaptureError::NoFfmpeg { path: path.into(), program: program.into(), cause };
        let file = open(path)?;
        // H.264 in 4:2:0 needs even sides.
        let is_lossless = quality == Quality::LOSSLESS;
        let (format, stored) =
            if is_lossless { ("rgba", size) } else { ("yuv420p", size.map(|side| side.next_multiple_of(2))) };
        let ([width, height], fps) = (stored, encoding.fps);
        let source =
            format!("-f rawvideo -pixel_format {format} -video_size {width}x{height} -framerate {fps} -i pipe:0");
        let options = format!("{source} -c:v {encoder} {}", codec.options(quality));
        // It takes a tenth of a second to load, which it can do while its twin lists the encoders.
        let started = Ffmpeg::start(&mut command(program, &options, &file));
        if !ffmpeg::has_encoder(program, encoder).map_err(cannot_run)? {
            return Err(CaptureError::NoEncoder { path: path.into(), program: program.into(), encoder });
        }
        let (ffmpeg, input) = started.map_err(cannot_run)?;
        let worker = Worker::new(path, input, move |input, rgba| match is_lossless {
            true => input.write_all(&rgba),
            false => write_planes(input, &extend(rgba, size, stored), stored),
        })?;
        Ok(Video { ffmpeg, worker, file, path: path.to_owned() })
    }

    pub fn add(&mut self, rgba: Vec<u8>) -> Result<(), CaptureError> {
        // The worker sees only a broken pipe; ffmpeg knows why.
        self.worker.add(rgba).or_else(|_| self.ffmpeg.wait(false)).map_err(failed(&self.path))
    }

    pub fn finish(mut self) -> Result<(), CaptureError> {
        // Closing the pipe tells ffmpeg that the video is over.
        let took_all = self.worker.finish().map(drop).is_ok();
        self.ffmpeg.wait(took_all).and_then(|()| self.file.commit()).map_err(failed(&self.path))
    }
}

fn command(program: &Path, options: &str, file: &Replacement) -> Command {
    // The folders are still the user's, so the protocol is spelled out.
    let mut output = OsString::from("file:");
    output.push(file.temporary_path());
    let mut command = ffmpeg::command(program);
    command.args(options.split(' ')).arg("-y").arg(output);
    command
}

/// In 4:2:0 and BT.709. ffmpeg converts several times slower, and the pipe would carry nearly three times the bytes.
fn write_planes(input: &mut ChildStdin, rgba: &[u8], [width, height]: [u32; 2]) -> io::Result<()> {
    let mut image = YuvPlanarImageMut::alloc(width, height, YuvChromaSubsampling::Yuv420);
    yuv::rgba_to_yuv420(
        &mut image,
        rgba,
        4 * width,
        YuvRange::Limited,
        YuvStandardMatrix::Bt709,
        YuvConversionMode::Professional,
    )
    .map_err(io::Error::other)?;
    [image.y_plane, image.u_plane, image.v_plane].iter().try_for_each(|plane| input.write_all(plane.borrow()))
}

/// Repeats the last column and row up to the `stored` size, where a black bar would bleed into the picture.
fn extend(rgba: Vec<u8>, size: [u32; 2], stored: [u32; 2]) -> Vec<u8> {
    if size == stored {
        return rgba;
    }
    let [width, height, stored_width, stored_height] = [size[0], size[1], stored[0], stored[1]].map(|n| n as usize);
    let (pixels, _) = rgba.as_chunks::<4>();
    let mut extended = Vec::with_capacity(stored_width * stored_height);
    for y in 0..stored_height {
        let row = &pixels[y.min(height - 1) * width..][..width];
        extended.extend_from_slice(row);
        extended.resize((y + 1) * stored_width, row[width - 1]);
    }
    extended.into_flattened()
}
