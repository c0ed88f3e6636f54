//! A simulation with what Python keeps beside it: its engine, its plots so far, and its easel.

use std::time::{Duration, Instant};

use anyhow::ensure;
use vortica_app::easel::Easel;
use vortica_runtime::{Backend, Engine, Error, Reload, Scene, Simulation, Snapshot};
use vortica_services::{Charts, Look, Reading, draws_charts, read_plots};

use crate::adapter;

pub type Named<T> = Vec<(String, T)>;

/// Then Python gets control again, to handle signals, print and show progress.
const TIME_SLICE: Duration = Duration::from_millis(50);

pub struct Run {
    pub simulation: Simulation,
    engine: Engine,
    pub charts: Charts,
    /// The frame that the charts began at. Its point is for the picture alone.
    pub first_frame: i32,
    keeps_plots: bool,
    /// Whether the last frames ended as the scene called `stop()`.
    pub is_stopped: bool,
    /// Whether an interrupt left a frame or a start half done.
    is_torn: bool,
    easel: Option<(Easel, PictureKey)>,
}

/// The size, the samples and whether it is transparent.
pub type PictureKey = ([u32; 2], u32, bool);

impl Run {
    pub fn new(engine: Engine, scene: &Scene, keeps_plots: bool) -> Result<Run, Error> {
        let simulation = Simulation::new(engine.prepare(scene)?);
        let (charts, first_frame, is_stopped, is_torn, easel) = Default::default();
        Ok(Run { simulation, engine, charts, first_frame, keeps_plots, is_stopped, is_torn, easel })
    }

    /// The same, without what it had of its parent's adapter. That is not dropped, as the driver may never answer.
    pub fn after_fork(&mut self) -> Result<(), Error> {
        if self.simulation.program().is_on_gpu() {
            return Err(adapter::lost_in_fork());
        }
        std::mem::forget(self.easel.take());
        if self.engine.backend() == Backend::Auto {
            self.engine = self.engine.with_backend(Backend::Cpu);
        }
        Ok(())
    }

    pub fn with_engine<T>(&mut self, work: impl FnOnce(&Engine, &mut Simulation) -> T) -> T {
        work(&self.engine, &mut self.simulation)
    }

    pub fn start(&mut self) -> Result<(), Error> {
        self.begin(Simulation::start)
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.begin(|simulation| simulation.restore(snapshot))
    }

    fn begin(&mut self, how: impl FnOnce(&mut Simulation) -> Result<(), Error>) -> Result<(), Error> {
        self.noting_tears(how)?;
        self.is_torn = false;
        self.forget_plots()
    }

    fn forget_plots(&mut self) -> Result<(), Error> {
        let scene = self.simulation.program().scene().clone();
        (self.charts, self.first_frame, self.is_stopped) = (Charts::default(), self.simulation.frame(), false);
        self.charts.follow(&scene);
        if draws_charts(&scene) { self.charts.keep_up(&mut self.simulation) } else { Ok(()) }
    }

    pub fn reload(&mut self, scene: &Scene) -> Result<Reload, Error> {
        let program = self.engine.prepare(scene)?;
        let outcome = self.noting_tears(|simulation| simulation.reload(program));
        self.charts.follow(self.simulation.program().scene());
        if matches!(outcome, Ok(Reload::RanStart | Reload::Restarted(_) | Reload::Started)) {
            self.is_torn = false;
            self.forget_plots()?;
        }
        outcome
    }

    fn noting_tears<T>(&mut self, work: impl FnOnce(&mut Simulation) -> Result<T, Error>) -> Result<T, Error> {
        work(&mut self.simulation).inspect_err(|error| self.is_torn |= matches!(error, Error::Cancelled))
    }

    /// Runs frames for a short while, and gives how many are left. `watch` sees each.
    pub fn advance(
        &mut self,
        frames: u64,
        mut watch: impl FnMut(&mut Simulation) -> anyhow::Result<()>,
    ) -> anyhow::Result<u64> {
        ensure!(
            !self.is_torn,
            "an interrupt left frame {} half done; call reset(), restore() or resume()",
            self.simulation.frame()
        );
        let (mut left, began) = (frames, (frames > 1).then(Instant::now));
        loop {
            self.is_stopped = self.simulation.take_stop()?;
            let has_had_its_time = left < frames && began.is_some_and(|began| began.elapsed() > TIME_SLICE);
            if self.is_stopped || left == 0 || has_had_its_time {
                self.simulation.finish()?;
                return Ok(if self.is_stopped { 0 } else { left });
            }
            self.noting_tears(Simulation::step)?;
            left -= 1;
            if !self.charts.0.is_empty() && (self.keeps_plots || draws_charts(self.simulation.program().scene())) {
                let readings = read_plots(&mut self.simulation)?;
                self.charts.add(self.simulation.frame(), &readings, usize::MAX);
            }
            watch(&mut self.simulation)?;
        }
    }

    /// For each plot and each of its series: a scalar after each frame, or a row as it is now.
    pub fn plots(&mut self) -> Named<Named<Vec<f64>>> {
        // After a fault nothing is computed, and the rows of the last frame stand.
        let has_rows = self.charts.0.iter().flat_map(|chart| &chart.series).any(|series| series.is_row);
        let mut now = has_rows.then(|| read_plots(&mut self.simulation).ok()).flatten().into_iter().flatten();
        let first_frame = f64::from(self.first_frame);
        let mut series = |series: &vortica_services::Series| {
            let kept = series.points.iter().filter(|point| series.is_row || point[0] > first_frame);
            let values =
                if let Some(Reading::Curve(row)) = now.next() { row } else { kept.map(|point| point[1]).collect() };
            (series.name.clone(), values)
        };
        self.charts.0.iter().map(|chart| (chart.name.clone(), chart.series.iter().map(&mut series).collect())).collect()
    }

    /// RGBA rows, the top one first.
    pub fn picture(&mut self, key @ (size, samples, is_transparent): PictureKey) -> anyhow::Result<Vec<u8>> {
        let mut easel = match self.easel.take() {
            Some((easel, known)) if known == key => easel,
            _ => Easel::new(adapter::adapter(), size, Look { samples, is_transparent, is_draft: false })?,
        };
        easel.check_can_draw(self.simulation.program().scene())?;
        let drawn = easel.draw(&mut self.simulation, &self.charts)?;
        let rgba = easel.collect()?.or(drawn).expect("one of the two gives the picture");
        self.easel = Some((easel, key));
        Ok(rgba)
    }
}
