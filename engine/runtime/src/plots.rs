//! Reads what a scene plots, and writes it as CSV.

use std::path::{Path, PathBuf};

use vortica_ir::{Const, Module};

use crate::error::cannot_write;
use crate::files::Replacement;
use crate::{Error, Scene, Simulation};

/// One series of a plot, at one frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// Charted against the frame.
    Scalar(Const),
    /// Charted against its index.
    Curve(Vec<f64>),
}

#[doc(hidden)]
impl Simulation {
    /// Each series of each of [`Scene::plots`], in order. Waits for the device.
    pub fn read_plots(&mut self) -> Result<Vec<Reading>, Error> {
        let scene = self.program.scene.clone();
        if !scene.plots().is_empty() {
            self.run(Module::PLOT)?;
        }
        let read = |&(_, id)| {
            let (field, bytes) = (&scene.module()[id], self.elements(id)?);
            let number = |bytes| Const::read(field.components[0].ty, bytes);
            Ok(match field.shape[..] {
                [] => Reading::Scalar(number(&bytes)),
                _ => Reading::Curve(
                    bytes.chunks(field.element.bytes() as usize).map(|bytes| number(bytes).as_f64()).collect(),
                ),
            })
        };
        scene.plots().iter().flat_map(|plot| &plot.series).map(read).collect()
    }
}

/// A CSV file with a row of the plotted scalars for each frame. It is in place only after [`PlotFile::finish`].
pub struct PlotFile {
    path: PathBuf,
    rows: csv::Writer<Replacement>,
}

/// A spreadsheet would take some headings for formulas.
fn as_text(heading: String) -> String {
    if heading.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{heading}") } else { heading }
}

impl PlotFile {
    pub fn new(path: &Path, scene: &Scene) -> Result<PlotFile, Error> {
        let mut headings = vec!["frame".to_owned()];
        for plot in scene.plots() {
            let scalars = plot.series.iter().filter(|&&(_, id)| scene.module()[id].shape.is_empty());
            headings.extend(scalars.map(|(written, _)| as_text(format!("{}: {written}", plot.name))));
        }
        if headings.len() == 1 {
            return Err(Error::Request("the scene plots no scalar; add a line such as `plot \"energy\" total`".into()));
        }
        let mut rows = csv::Writer::from_writer(Replacement::new(path).map_err(cannot_write(path))?);
        rows.write_record(headings).map_err(cannot_write(path))?;
        Ok(PlotFile { path: path.into(), rows })
    }

    pub fn add(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let cells = simulation.read_plots()?.into_iter().filter_map(|reading| match reading {
            Reading::Scalar(number) if number.ty == vortica_ir::Ty::F32 => Some((number.as_f64() as f32).to_string()),
            Reading::Scalar(number) => Some(number.as_f64().to_string()),
            Reading::Curve(_) => None,
        });
        let row = std::iter::once(simulation.frame().to_string()).chain(cells);
        self.rows.write_record(row).map_err(cannot_write(&self.path))
    }

    pub fn finish(self) -> Result<(), Error> {
        let file = self.rows.into_inner().map_err(|error| cannot_write(&self.path)(error.error()))?;
        file.commit().map_err(cannot_write(&self.path))
    }
}
