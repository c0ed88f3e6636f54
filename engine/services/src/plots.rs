//! Reads what a scene plots, and writes it as CSV.

use std::path::{Path, PathBuf};

use vortica_files::Replacement;
use vortica_ir::{Const, Plot};
use vortica_runtime::internals::{self, cannot_write, module_of};
use vortica_runtime::{Error, Scene, Simulation};

/// One series of a plot, at one frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// Charted against the frame.
    Scalar(Const),
    /// Charted against its index.
    Curve(Vec<f64>),
}

pub fn plots(scene: &Scene) -> &[Plot] {
    &module_of(scene).drawing.plots
}

/// Each series of each of the scene's [`plots`], in order. Waits for the device.
pub fn read_plots(simulation: &mut Simulation) -> Result<Vec<Reading>, Error> {
    let scene = &simulation.program().scene().clone();
    if !plots(scene).is_empty() {
        internals::compute_plots(simulation)?;
    }
    let read = |&(_, id)| {
        let (field, bytes) = (&module_of(scene)[id], internals::elements(simulation, id)?);
        let number = |bytes| field.components[0].read(bytes);
        Ok(match field.shape[..] {
            [] => Reading::Scalar(number(&bytes)),
            _ => Reading::Curve(
                bytes.chunks(field.element.bytes() as usize).map(|bytes| number(bytes).as_f64()).collect(),
            ),
        })
    };
    plots(scene).iter().flat_map(|plot| &plot.series).map(read).collect()
}

/// A CSV file with a row of the plotted scalars for each frame. It is in place only after [`PlotFile::finish`].
pub struct PlotFile {
    path: PathBuf,
    rows: csv::Writer<Replacement>,
}

/// A spreadsheet would take some cells for formulas.
pub fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}

impl PlotFile {
    pub fn new(path: &Path, scene: &Scene) -> Result<PlotFile, Error> {
        let mut headings = vec!["frame".to_owned()];
        for plot in plots(scene) {
            let scalars = plot.series.iter().filter(|&&(_, id)| module_of(scene)[id].shape.is_empty());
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
        let cells = read_plots(simulation)?.into_iter().filter_map(|reading| match reading {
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
