//! Compiles the calls that Python makes into the running scene, each when it is first made.

use vortica_runtime::{Engine, Options, Simulation};
use vortica_services::exchange::{CallText, change_calls};

/// Each keeps memory, and makes the next take longer to compile.
const MAX_CALLS: usize = 32;

/// Gives the call's position among those of the simulation's scene.
pub fn prepare(engine: &Engine, simulation: &mut Simulation, call: CallText) -> anyhow::Result<usize> {
    let known = &simulation.program().scene().options().calls;
    if let Some(position) = known.iter().position(|known| *known == call) {
        return Ok(position);
    }
    let all = [&known[known.len().saturating_sub(MAX_CALLS - 1)..], std::slice::from_ref(&call)].concat();
    let count = all.len();
    match compile(engine, simulation, all) {
        Ok(()) => Ok(count - 1),
        // Another call's `f64` changes what the scene's reals with no width may do.
        Err(error) if count > 1 && error.is::<vortica_runtime::CompileError>() => {
            compile(engine, simulation, vec![call]).map(|()| 0)
        }
        Err(error) => Err(error),
    }
}

pub fn compile(engine: &Engine, simulation: &mut Simulation, calls: Vec<CallText>) -> anyhow::Result<()> {
    let scene = simulation.program().scene();
    let scene = scene.with_options(&Options { calls, ..scene.options().clone() })?;
    Ok(change_calls(simulation, engine.prepare(&scene)?)?)
}
