//! `record`.

use crate::status::Status;

use vortica_runtime::{Engine, Orbit, Simulation, View};
use vortica_services::gpu_of;

use super::schedule::Schedule;
use super::{prepare, report_all};
use crate::cli::{Common, Record};
use crate::studio::{Specification, Studio};

pub fn record(record: &Record, common: &Common) -> anyhow::Result<Status> {
    let &Record { ref run, ref output, size, fps, samples, transparent, quality } = record;
    let schedule = Schedule::new(run)?;
    let (engine, scene) = (Engine::new(common.engine_options()), schedule.compile(common)?);
    let mut studio = Studio::new(
        gpu_of(&engine),
        output,
        Specification { size, fps, samples, is_transparent: transparent, quality },
    )?;
    studio.check_can_draw(&scene)?;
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
