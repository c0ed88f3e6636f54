//! Times each launch, and estimates the memory that it moves.

use std::collections::HashSet;
use std::time::Duration;

use vortica_ir::plan::Launch;
use vortica_ir::{Inst, Module, Span, cost};
use vortica_lang::Location;

use crate::{Error, Simulation};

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

/// By launch: runs, time and iterations.
pub(crate) struct Timings(Vec<(u64, Duration, f64)>);

impl Timings {
    pub fn add(&mut self, launch: &Launch, iterations: f64, time: Duration) {
        let sums = &mut self.0[launch.id];
        *sums = (sums.0 + 1, sums.1 + time, sums.2 + iterations);
    }
}

fn bytes_a_run(module: &Module, launch: &Launch, iterations: f64) -> f64 {
    let (mut seen, mut bytes) = (HashSet::new(), 0.0);
    cost::weigh(&launch.kernel.function.body, iterations, &mut |inst, times| {
        let Some(access) = inst.access() else { return };
        let field = &module[launch.fields[access.field.index()]];
        if field.role == vortica_ir::Role::Team {
            return;
        }
        let directions = [!matches!(inst, Inst::Store(..)), inst.written().is_some()];
        for direction in (0..2).filter(|&direction| directions[direction]) {
            if seen.insert((access.field, access.component, direction)) {
                bytes += times.min(field.element_count() as f64)
                    * field.components[access.component as usize].ty.bytes() as f64;
            }
        }
    });
    bytes
}

#[doc(hidden)]
impl Simulation {
    /// Runs frames with a wait after each launch, and lists the launches that ran. The interpreter has none.
    pub fn profile(&mut self, frames: u32) -> Result<Vec<LaunchProfile>, Error> {
        self.finish()?;
        self.timings = Some(Timings(vec![Default::default(); self.program.plan.launches.len()]));
        let outcome = (0..frames).try_for_each(|_| self.step());
        let (timings, scene) = (self.timings.take().expect("just set"), &self.program.scene);
        let ran = self.program.plan.launches.iter().zip(timings.0).filter(|(_, (runs, ..))| *runs > 0);
        let profiles = ran.map(|(launch, (runs, time, iterations))| LaunchProfile {
            name: launch.name.clone(),
            location: scene.sources().locate(launch.span),
            span: launch.span,
            bytes: runs as f64 * bytes_a_run(self.program.module(), launch, iterations / runs as f64),
            runs,
            time,
        });
        outcome.map(|()| profiles.collect())
    }

    /// The bytes a second that the device reads plus writes in a plain copy, too large for any cache.
    pub fn copy_bandwidth(&mut self) -> Result<Option<f64>, Error> {
        const BYTES: u64 = 128 << 20;
        let Ok(device) = self.storage.as_mut().ok_or(Error::NotMaterialized)?.memory.device() else { return Ok(None) };
        let times: Result<Vec<Duration>, _> = (0..3).map(|_| device.time_copy(BYTES)).collect();
        Ok(times
            .map_err(|stop| self.explain(stop))?
            .into_iter()
            .min()
            .map(|time| 2.0 * BYTES as f64 / time.as_secs_f64()))
    }
}
