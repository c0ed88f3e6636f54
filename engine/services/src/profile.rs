//! Times each launch, and estimates the memory that it moves.

use std::collections::HashSet;
use std::time::Duration;

use vortica_gpu::{GpuCounters, GpuDevice};
use vortica_ir::plan::Launch;
use vortica_ir::{Module, Span, cost};
use vortica_lang::Location;
use vortica_runtime::{Error, Simulation, internals};

/// One launch, over all profiled frames.
#[derive(Clone, Debug)]
pub struct LaunchProfile {
    pub name: String,
    pub location: Location,
    pub span: Span,
    pub runs: u64,
    pub time: Duration,
    /// The least that it must read and write: each scalar that it touches counts once a run in each direction.
    pub bytes: f64,
}

fn bytes_a_run(module: &Module, launch: &Launch, iterations: f64) -> f64 {
    let (mut seen, mut bytes) = (HashSet::new(), 0.0);
    cost::weigh(&launch.kernel.function.body, iterations, &mut |inst, times| {
        let Some(access) = inst.access() else { return };
        let field = &module[launch.fields[access.field.index()]];
        if field.role == vortica_ir::Role::Team {
            return;
        }
        let scalars = field.element_count() as f64 * inst.components().len() as f64;
        for effect in inst.effects() {
            if seen.insert((access.field, access.component, effect.writes)) {
                bytes += times.min(scalars) * field.components[access.component as usize].bytes() as f64;
            }
        }
    });
    bytes
}

/// Runs frames with a wait after each launch, and lists the launches that ran. The interpreter has none.
pub fn profile_launches(simulation: &mut Simulation, frames: u32) -> Result<Vec<LaunchProfile>, Error> {
    let timings = internals::time_launches(simulation, frames)?;
    let (compiled, scene) = (internals::compiled(simulation.program()), simulation.program().scene());
    let ran = compiled.plan.launches.iter().zip(timings).filter(|(_, timing)| timing.runs > 0);
    let profiles = ran.map(|(launch, internals::Timing { runs, time, iterations })| LaunchProfile {
        name: launch.name.clone(),
        location: scene.sources().locate(launch.span),
        span: launch.span,
        bytes: runs as f64 * bytes_a_run(compiled.module, launch, iterations / runs as f64),
        runs,
        time,
    });
    Ok(profiles.collect())
}

/// The bytes a second that the device reads plus writes in a plain copy, too large for any cache.
pub fn copy_bandwidth(simulation: &mut Simulation) -> Result<Option<f64>, Error> {
    const BYTES: u64 = 128 << 20;
    let times: Vec<_> = (0..3).map(|_| internals::time_copy(simulation, BYTES)).collect::<Result<_, _>>()?;
    Ok(times.into_iter().flatten().min().map(|time| 2.0 * BYTES as f64 / time.as_secs_f64()))
}

/// None on other back ends, and before the start.
pub fn gpu_counters(simulation: &Simulation) -> Option<GpuCounters> {
    internals::gpu_device(simulation).map(GpuDevice::counters)
}
