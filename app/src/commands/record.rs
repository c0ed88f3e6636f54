//! `record`. While a frame is simulated, the picture before is drawn and read back, and earlier ones are encoded.

use std::process::ExitCode;

use anyhow::bail;
use vortica_runtime::capture::Recorder;
use vortica_runtime::{Canvas, Engine, Error, Orbit, Painter, Pixels, Simulation, SoftwarePainter};

use super::run::{picture_number, play, require_pictures, status};
use super::{compile, prepare};
use crate::cli::{Common, Record};

enum Studio {
    Device { painter: Box<Painter>, canvas: Canvas, pending: Option<Box<Pixels>> },
    Software(SoftwarePainter),
}

impl Studio {
    fn new(engine: &Engine, size: [u32; 2]) -> Result<Studio, Error> {
        let painter = match engine.gpu() {
            Err(Error::NoAdapter) => return SoftwarePainter::new(size).map(Studio::Software),
            gpu => Box::new(Painter::new(gpu?)),
        };
        Ok(Studio::Device { canvas: painter.canvas(size[0], size[1])?, painter, pending: None })
    }

    fn shoot(&mut self, simulation: &mut Simulation, recorder: &mut Recorder) -> anyhow::Result<()> {
        let rgba = match self {
            Studio::Software(painter) => Some(simulation.draw_in_software(painter)?),
            Studio::Device { painter, canvas, pending } => {
                simulation.draw(painter, canvas)?;
                pending.replace(Box::new(painter.read(canvas))).map(|pixels| pixels.wait()).transpose()?
            }
        };
        Ok(rgba.map_or(Ok(()), |rgba| recorder.add(rgba))?)
    }

    fn finish(self, mut recorder: Recorder) -> anyhow::Result<()> {
        if let Studio::Device { pending: Some(pixels), .. } = self {
            recorder.add(pixels.wait()?)?;
        }
        Ok(recorder.finish()?)
    }
}

pub fn record(Record { run, output, size, fps }: &Record, common: &Common) -> anyhow::Result<ExitCode> {
    let (engine, scene) = (Engine::new(common.engine_options()), compile(&run.scene, common)?);
    if scene.layer_counts() == [0, 0] {
        bail!("{} draws nothing; add a layer such as `draw image(field)`", run.scene.display());
    }
    let (mut recorder, mut studio) = (Recorder::new(output, *size, *fps)?, Studio::new(&engine, *size)?);
    match (&studio, scene.layer_counts()) {
        (Studio::Software(_), [0, _]) => bail!("a 3D layer needs an adapter, but {}", Error::NoAdapter),
        (Studio::Software(_), [_, (1..)]) => eprintln!("note: the 3D layers are left out, since {}", Error::NoAdapter),
        _ => {}
    }
    let is_still = recorder.keeps_only_last();
    if !is_still {
        require_pictures(run, "drawn")?;
    }
    let mut simulation = Simulation::new(prepare(&engine, &scene)?);
    simulation.set_view(Orbit::default(), *size);
    let outputs = play(run, &mut simulation, |simulation| match picture_number(run, simulation) {
        Some(_) if !is_still => studio.shoot(simulation, &mut recorder),
        _ => Ok(()),
    })?;
    if is_still {
        studio.shoot(&mut simulation, &mut recorder)?;
        simulation.finish()?;
    }
    // Neither is lost to a failure of the other.
    let (recorded, saved) = (studio.finish(recorder), outputs.finish(&mut simulation));
    recorded.and(saved).map(|()| status(run, &simulation))
}
