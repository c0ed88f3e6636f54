//! `run` and `record`.

use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vortica_runtime::capture::Recorder;
use vortica_runtime::{Engine, Error, Painter, Scene, Simulation};

use super::{compile, prepare, say, wrong_call};
use crate::cli::{Common, Record, Run};

pub fn run(run: &Run, common: &Common) -> anyhow::Result<()> {
    play(run, &Engine::new(common.engine_options()), &compile(&run.scene, common)?, |_| Ok(()))
}

pub fn record(record: &Record, common: &Common) -> anyhow::Result<()> {
    let (engine, scene) = (Engine::new(common.engine_options()), compile(&record.run.scene, common)?);
    if !scene.has_layers() {
        bail!("{} draws nothing; add a layer such as `draw image(field)`", record.run.scene.display());
    }
    let mut recorder = Recorder::new(&record.output, record.size, record.fps)?;
    let mut painter = Painter::new(engine.gpu()?);
    let canvas = painter.canvas(record.size[0], record.size[1])?;
    let (frames, skip, every, is_still) =
        (record.run.frames, record.skip, record.every.get(), recorder.keeps_only_last());
    if !is_still && frames.saturating_sub(skip) < every {
        return Err(wrong_call(format!(
            "no frame would be drawn with --frames {frames}, --skip {skip} and --every {every}"
        )));
    }
    play(&record.run, &engine, &scene, |simulation| {
        let frame = simulation.frame() as u32;
        if if is_still { frame == frames } else { frame > skip && (frame - skip).is_multiple_of(every) } {
            simulation.finish()?;
            simulation.draw(&mut painter, &canvas)?;
            recorder.add(painter.pixels(&canvas)?)?;
        }
        Ok(())
    })?;
    Ok(recorder.finish()?)
}

/// Runs the scene, and lets `observe` see it after the start and after each frame.
fn play(
    run: &Run,
    engine: &Engine,
    scene: &Scene,
    mut observe: impl FnMut(&mut Simulation) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut simulation = Simulation::new(prepare(engine, scene)?);
    run.save.iter().try_for_each(|(field, path)| simulation.check_save(field, path.as_ref()))?;
    // It shows on a terminal only.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left").expect("a valid template");
    let progress = ProgressBar::new(run.frames.into()).with_style(style).with_finish(ProgressFinish::AndClear);
    let advance = |simulation: &mut Simulation, work: fn(&mut Simulation) -> Result<(), Error>| {
        let outcome = work(simulation);
        let lines = simulation.take_output();
        if !lines.is_empty() {
            progress.suspend(|| say(&lines.join("\n")))?;
        }
        anyhow::Ok(outcome?)
    };
    advance(&mut simulation, Simulation::start)?;
    observe(&mut simulation)?;
    for _ in 0..run.frames {
        advance(&mut simulation, Simulation::step)?;
        observe(&mut simulation)?;
        progress.inc(1);
    }
    advance(&mut simulation, Simulation::finish)?;
    Ok(run.save.iter().try_for_each(|(field, path)| simulation.save(field, path.as_ref()))?)
}
