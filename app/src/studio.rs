//! Draws a simulation into a capture. While a frame is simulated, the picture before is drawn and read back, and
//! earlier ones are encoded.

use std::path::Path;

use vortica_capture::{Encoding, Quality, Recorder};
use vortica_runtime::{Engine, Error, Simulation};
use vortica_services::{Canvas, Charts, Look, Painter, Pixels, SoftwarePainter, draws_charts, gpu_of};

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

enum Easel {
    Device { painter: Box<Painter>, canvas: Box<Canvas>, pending: Option<Box<Pixels>> },
    Software(SoftwarePainter),
}

impl Studio {
    pub fn new(engine: &Engine, output: &Path, specification: Specification) -> anyhow::Result<Studio> {
        let Specification { size, fps, samples, is_transparent, quality } = specification;
        let recorder = Recorder::new(output, size, Encoding { fps, quality, is_transparent })?;
        let look = Look { samples, is_transparent, is_draft: false };
        let easel = match gpu_of(engine) {
            Err(Error::NoAdapter) => Easel::Software(SoftwarePainter::new(size, look)?),
            gpu => {
                let painter = Box::new(Painter::new(gpu?, look));
                Easel::Device { canvas: painter.canvas(size[0], size[1])?.into(), painter, pending: None }
            }
        };
        Ok(Studio { recorder, easel, charts: Charts::default() })
    }

    /// Then it cannot draw 3D layers.
    pub fn has_no_adapter(&self) -> bool {
        matches!(self.easel, Easel::Software(_))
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
        let rgba = match &mut self.easel {
            Easel::Software(painter) => Some(painter.draw(simulation, &self.charts)?),
            Easel::Device { painter, canvas, pending } => {
                painter.draw(simulation, &self.charts, canvas)?;
                pending.replace(Box::new(painter.read(canvas))).map(|pixels| pixels.wait()).transpose()?
            }
        };
        Ok(rgba.map_or(Ok(()), |rgba| self.recorder.add(rgba))?)
    }

    /// Waits for the picture that is still on the device. If that fails, the earlier ones can still be finished.
    pub fn collect(&mut self) -> anyhow::Result<()> {
        let Easel::Device { pending, .. } = &mut self.easel else { return Ok(()) };
        pending.take().map_or(Ok(()), |pixels| Ok(self.recorder.add(pixels.wait()?)?))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.collect()?;
        Ok(self.recorder.finish()?)
    }
}
