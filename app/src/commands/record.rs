//! `record`.

use std::process::ExitCode;

use anyhow::bail;
use vortica_runtime::{Engine, Error, Orbit, Simulation, View};
use vortica_services::layer_counts;

use super::schedule::Schedule;
use super::{prepare, report_all};
use crate::cli::{Common, Record};
use crate::studio::{Specification, Studio};

pub fn record(record: &Record, common: &Common) -> anyhow::Result<ExitCode> {
    let &Record { ref run, ref output, size, fps, samples, transparent, quality } = record;
    let schedule = Schedule::new(run)?;
    let (engine, scene) = (Engine::new(common.engine_options()), schedule.compile(common)?);
    if layer_counts(&scene) == [0, 0] {
        bail!("{} draws nothing; add a layer such as `draw image(field)`", run.scene.display());
    }
    let mut studio =
        Studio::new(&engine, output, Specification { size, fps, samples, is_transparent: transparent, quality })?;
    if studio.has_no_adapter() && layer_counts(&scene)[1] > 0 {
        bail!("a 3D layer needs an adapter, but {}", Error::NoAdapter);
    }
    let is_still = studio.is_still();
    if !is_still {
        schedule.require_pictures("drawn")?;
    }
    let mut simulation = Simulation::new(prepare(&engine, &scene)?);
    simulation.set_view(View::new(Orbit::default(), size));
    let (outputs, status) = schedule.play(&mut simulation, |simulation, is_kept| {
        studio.watch(simulation)?;
        if is_kept && !is_still { studio.shoot(simulation) } else { Ok(()) }
    })?;
    let drawn = if is_still { studio.shoot(&mut simulation).and_then(|()| Ok(simulation.finish()?)) } else { Ok(()) };
    // Neither is lost to a failure of the other, and the data does not wait for an encoder.
    let saved = outputs.finish(&mut simulation);
    report_all([saved, drawn.and_then(|()| studio.finish())]).map(|()| status)
}
