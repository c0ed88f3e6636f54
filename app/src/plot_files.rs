//! Saves plots as a figure.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail};
use vortica_capture::{Encoding, Recorder};
use vortica_files::Replacement;
use vortica_services::{Chart, Figure};

/// The size of the letters in pixels, which sets that of the page. A PNG has two pixels to each of an SVG's.
const LETTER_SIZE: f64 = 16.0;

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn is_figure(path: &Path) -> bool {
    has_extension(path, "svg") || has_extension(path, "png")
}

pub fn save(charts: &[Chart], path: &Path) -> anyhow::Result<()> {
    if has_extension(path, "png") {
        let figure = Figure::of_charts(charts, 2.0 * LETTER_SIZE);
        let mut recorder = Recorder::new(path, figure.size(), Encoding::at(1.0))?;
        recorder.add(figure.to_rgba())?;
        return Ok(recorder.finish()?);
    } else if !has_extension(path, "svg") {
        bail!("cannot tell a format from `{}`: use `name.svg` or `name.png`", path.display());
    }
    let write = |mut file: Replacement| {
        file.write_all(Figure::of_charts(charts, LETTER_SIZE).to_svg().as_bytes()).and_then(|()| file.commit())
    };
    Replacement::new(path).and_then(write).with_context(|| format!("cannot write {}", path.display()))
}
