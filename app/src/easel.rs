//! Draws a simulation off screen: on an adapter, or in software where there is none.

use vortica_runtime::{Error, Scene, Simulation};
use vortica_services::{Canvas, Charts, Gpu, Look, Painter, Pixels, SoftwarePainter, layer_counts};

pub enum Easel {
    Device { painter: Box<Painter>, canvas: Box<Canvas>, pending: Option<Box<Pixels>> },
    Software(SoftwarePainter),
}

impl Easel {
    /// For a simulation on a GPU, the adapter must be that one.
    pub fn new(adapter: Result<&Gpu, Error>, size: [u32; 2], look: Look) -> Result<Easel, Error> {
        if let Err(Error::NoAdapter) = adapter {
            return SoftwarePainter::new(size, look).map(Easel::Software);
        }
        let painter = Box::new(Painter::new(adapter?, look));
        Ok(Easel::Device { canvas: painter.canvas(size[0], size[1])?.into(), painter, pending: None })
    }

    pub fn check_can_draw(&self, scene: &Scene) -> anyhow::Result<()> {
        match (layer_counts(scene), self) {
            ([0, 0], _) => {
                let path = scene.sources().files[0].path.display();
                anyhow::bail!("{path} draws nothing; add a layer such as `draw image(field)`")
            }
            ([_, solids], Easel::Software(_)) if solids > 0 => {
                anyhow::bail!("a 3D layer needs an adapter, but {}", Error::NoAdapter)
            }
            _ => Ok(()),
        }
    }

    /// Gives a picture's RGBA rows. An adapter does not wait, and so gives those of the one before.
    pub fn draw(&mut self, simulation: &mut Simulation, charts: &Charts) -> Result<Option<Vec<u8>>, Error> {
        match self {
            Easel::Software(painter) => painter.draw(simulation, charts).map(Some),
            Easel::Device { painter, canvas, pending } => {
                painter.draw(simulation, charts, canvas)?;
                pending.replace(Box::new(painter.read(canvas))).map(|pixels| pixels.wait()).transpose()
            }
        }
    }

    /// Waits for the picture that is still on the adapter.
    pub fn collect(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let Easel::Device { pending, .. } = self else { return Ok(None) };
        pending.take().map(|pixels| pixels.wait()).transpose()
    }
}
