//! `run`.

use std::process::ExitCode;

use vortica_runtime::{Engine, Simulation};

use super::schedule::Schedule;
use super::{compile, prepare};
use crate::cli::{Common, Run};

pub fn run(run: &Run, common: &Common) -> anyhow::Result<ExitCode> {
    let program = prepare(&Engine::new(common.engine_options()), &compile(&run.scene, common)?)?;
    let mut simulation = Simulation::new(program);
    let (outputs, status) = Schedule::new(run)?.play(&mut simulation, |_| Ok(()))?;
    outputs.finish(&mut simulation).map(|()| status)
}
