//! Runs the host's side of a plan, which starts launches on a device.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use vortica_ir::cancellation::is_cancelled;
use vortica_ir::device::{Device, Stop};
use vortica_ir::interp::{self, World};
use vortica_ir::plan::Source;
use vortica_ir::{Const, FieldId, Input, Slot, Solve};

use crate::Program;
use crate::clock::Clock;
use crate::room::stop_unless_fits;
use crate::solve::{KeptFactors, solve};
use crate::storage::{Fields, Place};

pub(crate) fn reserve(device: &mut dyn Device, buffer: usize, bytes: u64) -> Result<(), Stop> {
    stop_unless_fits(bytes)?;
    device.reserve(buffer, bytes)
}

/// The sums over the runs of one launch.
#[derive(Clone, Default)]
pub struct Timing {
    pub runs: u64,
    pub time: Duration,
    pub iterations: f64,
}

/// Noise must not leave a launch with no time at all.
fn beyond(time: Duration, overhead: Duration) -> Duration {
    time.saturating_sub(overhead).max(time / 100)
}

pub(crate) struct Host<'a> {
    pub program: &'a Program,
    pub device: &'a mut dyn Device,
    pub homes: &'a mut [FieldId],
    pub factors: &'a mut KeptFactors,
    pub clock: &'a mut Clock,
    pub is_cancelled: &'a AtomicBool,
    /// With these, each launch is waited for and timed.
    pub timings: Option<&'a mut [Timing]>,
}

impl Host<'_> {
    pub fn run(&mut self, entry: usize) -> Result<(), Stop> {
        if let Some(change) = self.clock.take_change(self.program.module(), entry) {
            self.run(change)?;
        }
        let (plan, outer) = (&self.program.plan, self.clock.begin_run(self.program.scene.module(), entry));
        let outcome = interp::run(&plan.entries[entry], self);
        if outcome.is_ok() && self.clock.has_more_strokes {
            self.clock.end_run(entry, outer);
            return Ok(());
        }
        // Ended even after a fault, so that what was printed before it is shown. The device's fault is the earlier one.
        let ended = self.device.end_frame();
        let ended = ended.and_then(|()| if outcome.is_err() { self.device.finish() } else { Ok(()) });
        ended.and(outcome).map(|_| self.clock.end_run(entry, outer))
    }
}

impl World for Host<'_> {
    fn input(&self, input: Input) -> Const {
        self.clock.inputs.read(input)
    }

    fn swap(&mut self, a: FieldId, b: FieldId) {
        self.homes.swap(a.index(), b.index());
    }

    fn reserve(&mut self, field: FieldId, count: u32) -> Result<(), Stop> {
        let bytes = u64::from(count) * self.program.module()[field].element.bytes();
        reserve(self.device, self.program.layout[self.homes[field.index()]].buffer, bytes)
    }

    fn solve(&mut self, task: &Solve) -> Result<(), Stop> {
        let (module, layout) = (self.program.module(), &self.program.layout);
        let fields = &mut Fields { memory: Place::Device(&mut *self.device), homes: self.homes, module, layout };
        solve(fields, task, self.factors, self.program.threads)
    }

    fn run_entry(&mut self, entry: usize) -> Result<(), Stop> {
        self.run(entry)
    }

    fn set_input(&mut self, input: Input, value: Const) {
        self.clock.set(input, value);
    }

    fn launch(&mut self, launch: u32, args: &[u64]) -> Result<(), Stop> {
        let (launch, frame) = (&self.program.plan.launches[launch as usize], self.clock.inputs.frame);
        let Some(timings) = &mut self.timings else { return self.device.launch(launch, args, self.homes, frame) };
        let began = Instant::now();
        self.device.launch(launch, args, self.homes, frame)?;
        self.device.finish()?;
        let time = beyond(began.elapsed(), self.device.time_round_trip()?);
        let count = |source: &Source| match *source {
            Source::Const(count) => Ok(count.bits),
            Source::Arg(k) => Ok(args[k as usize]),
            Source::Slot(slot) => self.device.fetch(slot),
        };
        let counts: Vec<u64> = launch.kernel.counts.iter().map(count).collect::<Result<_, _>>()?;
        let timing = &mut timings[launch.id];
        timing.runs += 1;
        timing.time += time;
        timing.iterations += counts.into_iter().map(|bits| f64::from((bits as i32).max(0))).product::<f64>();
        Ok(())
    }

    fn fetch(&mut self, slot: Slot) -> Result<u64, Stop> {
        self.device.fetch(slot)
    }

    fn next_pass(&mut self) -> Result<(), Stop> {
        if is_cancelled(self.is_cancelled) { Err(Stop::Cancelled) } else { Ok(()) }
    }
}
