//! The data files that `run` and `record` write.

use std::path::Path;

use anyhow::Context;
use vortica_runtime::capture::Sequence;
use vortica_runtime::{PlotFile, Simulation};

use super::run::{picture_number, require_pictures};
use crate::cli::Run;

pub struct Outputs<'a> {
    run: &'a Run,
    last: Vec<(&'a str, &'a Path)>,
    series: Vec<(&'a str, Sequence)>,
    plots: Option<PlotFile>,
}

impl<'a> Outputs<'a> {
    /// Fails now for a wrong name or path, so that a long run is not lost to a slip.
    pub fn new(run: &'a Run, simulation: &Simulation) -> anyhow::Result<Outputs<'a>> {
        let (mut last, mut series) = (Vec::new(), Vec::new());
        for (field, path) in run.save.iter().map(|(field, path)| (field.as_str(), Path::new(path))) {
            if let Some(sequence) = Sequence::parse(path) {
                require_pictures(run, "saved")?;
                let folder = sequence.folder();
                std::fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make the folder {}", folder.display()))?;
                simulation.check_save(field, &sequence.path(0))?;
                series.push((field, sequence));
            } else {
                simulation.check_save(field, path)?;
                last.push((field, path));
            }
        }
        let plots = run.plots.as_ref().map(|path| PlotFile::new(path, simulation.program().scene())).transpose()?;
        Ok(Outputs { run, last, series, plots })
    }

    pub fn after_frame(&mut self, simulation: &mut Simulation) -> anyhow::Result<()> {
        if let Some(number) = picture_number(self.run, simulation) {
            self.series
                .iter()
                .try_for_each(|(field, sequence)| simulation.save(field, &sequence.path(number.into())))?;
        }
        Ok(self.plots.as_mut().map_or(Ok(()), |plots| plots.add(simulation))?)
    }

    pub fn finish(self, simulation: &mut Simulation) -> anyhow::Result<()> {
        self.plots.map_or(Ok(()), PlotFile::finish)?;
        Ok(self.last.into_iter().try_for_each(|(field, path)| simulation.save(field, path))?)
    }
}
