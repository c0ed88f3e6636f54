//! Writes a scene as a web page, with a still picture for where it cannot run.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbaImage};
use vortica_runtime::{Engine, Error, Orbit, Scene, Simulation, View, data_file};
use vortica_services::{Charts, Look, draws_charts, gpu_of, layer_counts};
use vortica_web::{ExportError, Opening, Page};

use crate::easel::Easel;

const STILL_SIZE: [u32; 2] = [960, 540];
const STILL_QUALITY: u8 = 70;
/// The still shows the scene after so many frames, or as far as it gets in that time.
const STILL_FRAMES: u32 = 120;
const STILL_TIME: Duration = Duration::from_secs(4);

/// A refusal is a [`vortica_runtime::CompileError`].
pub fn page_of(scene: &Scene, opening: Opening) -> anyhow::Result<Page> {
    Page::new(scene, opening).map_err(|error| match error {
        ExportError::Refused(refusal) => refusal.into(),
        ExportError::Run(error) => error.into(),
        ExportError::Drawing(error) => error.into(),
    })
}

pub fn save(path: &Path, html: &str) -> anyhow::Result<()> {
    vortica_files::replace(path, html.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

/// Gives what the user should know of the page, a line each.
pub fn export(engine: &Engine, scene: &Scene, opening: Opening, path: &Path) -> anyhow::Result<Vec<String>> {
    let page = page_of(scene, opening)?;
    let mut notes: Vec<String> = data_files(scene).iter().map(|file| format!("embeds {}", file.display())).collect();
    let still = still(engine, scene, opening, &mut notes).unwrap_or_else(|error| {
        notes.push(format!("the page has no still picture: {error:#}"));
        None
    });
    save(path, &page.html(still.as_deref())).map(|()| notes)
}

fn data_files(scene: &Scene) -> Vec<PathBuf> {
    let loads = scene.options().loads.iter().filter_map(|(_, path)| data_file(path));
    let mut files: Vec<PathBuf> = scene.sources().data.iter().cloned().chain(loads).collect();
    files.sort();
    files.dedup();
    files
}

/// A JPEG file, unless the scene draws nothing.
fn still(engine: &Engine, scene: &Scene, opening: Opening, notes: &mut Vec<String>) -> anyhow::Result<Option<Vec<u8>>> {
    if layer_counts(scene) == [0, 0] {
        return Ok(None);
    }
    let mut easel = Easel::new(gpu_of(engine), STILL_SIZE, Look::default())?;
    easel.check_can_draw(scene)?;
    let (mut simulation, mut charts) = (Simulation::new(engine.prepare(scene)?), Charts::default());
    match run_a_little(&mut simulation, opening, &mut charts) {
        Err(fault @ Error::Fault(_)) => {
            notes.push(format!("the scene stops with a fault, as it will in the page: {fault}"))
        }
        outcome => outcome?,
    }
    let drawn = easel.draw(&mut simulation, &charts)?;
    let rgba = drawn.or(easel.collect()?).and_then(|rgba| RgbaImage::from_raw(STILL_SIZE[0], STILL_SIZE[1], rgba));
    let (picture, mut jpeg) = (DynamicImage::from(rgba.expect("a picture was drawn")).into_rgb8(), Vec::new());
    JpegEncoder::new_with_quality(&mut jpeg, STILL_QUALITY).encode_image(&picture)?;
    Ok(Some(jpeg))
}

fn run_a_little(simulation: &mut Simulation, opening: Opening, charts: &mut Charts) -> Result<(), Error> {
    let scene = simulation.program().scene().clone();
    for (param, value) in scene.params().iter().zip(opening.params.unwrap_or_default()) {
        simulation.set_param(&param.name, value)?;
    }
    simulation.set_view(View::new(Orbit::default(), STILL_SIZE));
    if let Some(checkpoint) = opening.checkpoint {
        return simulation.restore(checkpoint).and_then(|()| simulation.load_given_files());
    }
    simulation.start()?;
    let began = Instant::now();
    for _ in 0..STILL_FRAMES {
        if simulation.take_stop()? || began.elapsed() > STILL_TIME {
            break;
        }
        simulation.step()?;
        if draws_charts(&scene) {
            charts.keep_up(simulation)?;
        }
    }
    simulation.finish()
}
