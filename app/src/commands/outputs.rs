//! The data files that `run` and `record` write.

use std::path::Path;

use anyhow::{Context, anyhow};
use vortica_capture::Sequence;
use vortica_files::Replacement;
use vortica_runtime::{Error, Simulation};
use vortica_services::PlotFile;

use super::schedule::Schedule;
use super::{report, report_all};

pub struct Outputs<'a> {
    checkpoint: Option<&'a Path>,
    last: Vec<(&'a str, &'a Path)>,
    series: Vec<(&'a str, Sequence)>,
    plots: Option<PlotFile>,
    /// Whether a file of a series had to take another name. The run goes on, and fails at its end.
    is_series_misnamed: bool,
}

impl<'a> Outputs<'a> {
    /// Fails now for a wrong name or path, so that a long run is not lost to a slip.
    pub fn new(schedule: &Schedule<'a>, simulation: &Simulation) -> anyhow::Result<Outputs<'a>> {
        let (run, mut last, mut series) = (schedule.run, Vec::new(), Vec::new());
        let checkpoint = run.checkpoint.as_deref();
        if let Some(path) = checkpoint {
            Replacement::new(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        for (field, path) in run.save.iter().map(|(field, path)| (field.as_str(), Path::new(path))) {
            if let Some(sequence) = Sequence::parse(path) {
                schedule.require_pictures("saved")?;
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
        Ok(Outputs { checkpoint, last, series, plots, is_series_misnamed: false })
    }

    pub fn after_frame(&mut self, simulation: &mut Simulation, picture: Option<u32>) -> anyhow::Result<()> {
        if let Some(number) = picture {
            for (field, sequence) in &self.series {
                match simulation.save(field, &sequence.path(number.into())) {
                    Err(error @ Error::KeptElsewhere { .. }) => {
                        report(&error.into());
                        self.is_series_misnamed = true;
                    }
                    saved => saved?,
                }
            }
        }
        Ok(self.plots.as_mut().map_or(Ok(()), |plots| plots.add(simulation))?)
    }

    pub fn finish(self, simulation: &mut Simulation) -> anyhow::Result<()> {
        // None is lost to a failure of another.
        let mut outcomes = vec![self.plots.map_or(Ok(()), PlotFile::finish)];
        outcomes.extend(self.checkpoint.map(|path| simulation.snapshot()?.save(path)));
        outcomes.extend(self.last.into_iter().map(|(field, path)| simulation.save(field, path)));
        let series =
            self.is_series_misnamed.then(|| Err(anyhow!("files of a series have other names, as listed above")));
        report_all(outcomes.into_iter().map(|outcome| Ok(outcome?)).chain(series))
    }
}
