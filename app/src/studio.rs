//! Draws a simulation into a capture. While a frame is simulated, the picture before is drawn and read back, and
//! earlier ones are encoded.

use std::path::Path;

use vortica_capture::{Encoding, Quality, Recorder};
use vortica_runtime::{Error, Scene, Simulation};
use vortica_services::{Charts, Gpu, Look, draws_charts};

use crate::easel::Easel;

/// How a capture is made.
#[derive(Clone, Copy)]
pub struct Specification {
    pub size: [u32; 2],
    pub fps: f64,
    pub samples: u32,
    pub is_transparent: bool,
    pub quality: Option<Quality>,
}

/// Dropped before [`Studio::finish`], it leaves an earlier file as it was.
pub struct Studio {
    recorder: Recorder,
    easel: Easel,
    /// What its `chart` layers show.
    pub charts: Charts,
}

impl Studio {
    /// For a simulation on a GPU, the adapter must be that one.
    pub fn new(adapter: Result<&Gpu, Error>, output: &Path, specification: Specification) -> anyhow::Result<Studio> {
        let Specification { size, fps, samples, is_transparent, quality } = specification;
        let recorder = Recorder::new(output, size, Encoding { fps, quality, is_transparent })?;
        let easel = Easel::new(adapter, size, Look { samples, is_transparent, is_draft: false })?;
        Ok(Studio { recorder, easel, charts: Charts::default() })
    }

    pub fn check_can_draw(&self, scene: &Scene) -> anyhow::Result<()> {
        self.easel.check_can_draw(scene)
    }

    /// Whether only the last picture is kept.
    pub fn is_still(&self) -> bool {
        self.recorder.keeps_only_last()
    }

    /// To be called after every frame, drawn or not.
    pub fn watch(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        if draws_charts(simulation.program().scene()) { self.charts.keep_up(simulation) } else { Ok(()) }
    }

    pub fn shoot(&mut self, simulation: &mut Simulation) -> anyhow::Result<()> {
        let rgba = self.easel.draw(simulation, &self.charts)?;
        Ok(rgba.map_or(Ok(()), |rgba| self.recorder.add(rgba))?)
    }

    /// Waits for the picture that is still on the device. If that fails, the earlier ones can still be finished.
    pub fn collect(&mut self) -> anyhow::Result<()> {
        Ok(self.easel.collect()?.map_or(Ok(()), |rgba| self.recorder.add(rgba))?)
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.collect()?;
        Ok(self.recorder.finish()?)
    }
}
