//! Records small frames, and decodes the files again.

mod apng;
#[cfg(unix)]
mod ffmpeg;
mod video;
mod worker;

use std::fs;

use super::*;

fn record(path: &Path, size: [u32; 2], fps: f64, frames: &[Vec<u8>]) {
    let mut recorder = Recorder::new(path, size, Encoding::at(fps)).unwrap();
    frames.iter().for_each(|frame| recorder.add(frame.clone()).unwrap());
    recorder.finish().unwrap();
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

/// The delay and pixels of each frame.
fn read_gif(path: &Path) -> Vec<(u16, Vec<u8>)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder = options.read_info(fs::File::open(path).unwrap()).unwrap();
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    decoder.into_iter().map(Result::unwrap).map(|frame| (frame.delay, frame.buffer.into_owned())).collect()
}

#[test]
fn a_png_keeps_the_last_frame_and_a_pattern_keeps_all() {
    let folder = tempfile::tempdir().unwrap();
    let frames = [vec![1, 2, 3, 255], vec![4, 5, 6, 255]];
    for output in ["a.PNG", "new/5%_%03d.png", "%d.png"] {
        record(&folder.path().join(output), [1, 1], 30.0, &frames);
    }
    for (name, frame) in [("a.PNG", 1), ("new/5%_000.png", 0), ("new/5%_001.png", 1), ("1.png", 1)] {
        assert_eq!(image::open(folder.path().join(name)).unwrap().into_bytes(), frames[frame]);
    }
}

#[test]
fn a_gif_keeps_identical_frames_and_their_timing() {
    let folder = tempfile::tempdir().unwrap();
    let (path, frame) = (folder.path().join("a.gif"), vec![1, 2, 3, 255, 4, 5, 6, 255]);
    for (fps, delays) in [(30.0, [3, 4, 3]), (120.0, [2, 2, 2])] {
        record(&path, [2, 1], fps, &vec![frame.clone(); 3]);
        assert_eq!(read_gif(&path), delays.map(|delay| (delay, frame.clone())));
    }
}

#[test]
fn a_gradient_of_many_colours_stays_close() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gif");
    let frame: Vec<u8> = (0..=255).flat_map(|y| (0..=255).flat_map(move |x| [x, y, 255 - x, 255])).collect();
    record(&path, [256, 256], 25.0, std::slice::from_ref(&frame));
    let error: usize = read_gif(&path)[0].1.iter().zip(&frame).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(error < 5 * frame.len(), "the mean error is {}", error / frame.len());
}

#[test]
fn mistakes_fail_early_and_spare_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let new = |name: &str| Recorder::new(&folder.path().join(name), [1, 1], Encoding::at(30.0));
    assert!(matches!(new("a.avi"), Err(CaptureError::UnknownFormat { .. })));
    assert!(matches!(new("missing/a.png"), Err(CaptureError::Write { .. })));
    fs::write(folder.path().join("a.gif"), "old").unwrap();
    let mut recorder = new("a.gif").unwrap();
    assert!(matches!(recorder.add(vec![0; 3]), Err(CaptureError::FrameLength { .. })));
    assert!(matches!(recorder.finish(), Err(CaptureError::NoFrames { .. })));
    assert_eq!(fs::read(folder.path().join("a.gif")).unwrap(), b"old");
    assert_eq!(count_files(folder.path()), 1);
}
