//! `run`.

use crate::status::Status;

use vortica_runtime::{Engine, Simulation};

use super::prepare;
use super::schedule::Schedule;
use crate::cli::{Common, Run};

pub fn run(run: &Run, common: &Common) -> anyhow::Result<Status> {
    let schedule = Schedule::new(run)?;
    let program = prepare(&Engine::new(common.engine_options()), &schedule.compile(common)?)?;
    let mut simulation = Simulation::new(program);
    let (outputs, status) = schedule.play(&mut simulation, |_, _| Ok(()))?;
    outputs.finish(&mut simulation).map(|()| status)
}
