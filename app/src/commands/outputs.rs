//! The data files that `run` and `record` write.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use vortica_capture::Sequence;
use vortica_files::Replacement;
use vortica_runtime::{Error, Simulation};
use vortica_services::{Charts, PlotFile, plots};

use super::schedule::Schedule;
use super::{report, report_all};
use crate::plot_files;
use crate::series::Series;

pub struct Outputs<'a> {
    checkpoint: Option<&'a Path>,
    last: Vec<(&'a str, &'a Path)>,
    series: Vec<Series<'a>>,
    tables: Vec<PlotFile>,
    figures: Vec<&'a Path>,
    /// For the figures.
    charts: Charts,
    /// Whether a file of a series had to take another name. The run goes on, and fails at its end.
    is_series_misnamed: bool,
}

impl<'a> Outputs<'a> {
    /// Fails now for a wrong name or path, so that a long run is not lost to a slip.
    pub fn new(schedule: &Schedule<'a>, simulation: &Simulation) -> anyhow::Result<Outputs<'a>> {
        let (run, mut last, mut series) = (schedule.run, Vec::new(), Vec::new());
        let checkpoint = run.checkpoint.as_deref();
        let (figures, tables): (Vec<&Path>, Vec<_>) =
            run.plots.iter().map(|it| &**it).partition(|it| plot_files::is_figure(it));
        if !figures.is_empty() && plots(simulation.program().scene()).is_empty() {
            bail!("the scene plots nothing; add a line such as `plot \"energy\" total`");
        }
        for path in checkpoint.iter().chain(&figures) {
            Replacement::new(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        for (field, path) in run.save.iter().map(|(field, path)| (field.as_str(), Path::new(path))) {
            if let Some(sequence) = Sequence::parse(path) {
                schedule.require_pictures("saved")?;
                series.push(Series::new(field, sequence, simulation)?);
            } else {
                simulation.check_save(field, path)?;
                last.push((field, path));
            }
        }
        let tables = tables
            .into_iter()
            .map(|path| PlotFile::new(path, simulation.program().scene()))
            .collect::<Result<_, _>>()?;
        Ok(Outputs { checkpoint, last, series, tables, figures, charts: Charts::default(), is_series_misnamed: false })
    }

    pub fn after_frame(&mut self, simulation: &mut Simulation, picture: Option<u32>) -> anyhow::Result<()> {
        if let Some(number) = picture {
            for series in &mut self.series {
                match series.add(simulation, number) {
                    Err(error @ Error::KeptElsewhere { .. }) => {
                        report(&error.into());
                        self.is_series_misnamed = true;
                    }
                    saved => saved?,
                }
            }
        }
        self.tables.iter_mut().try_for_each(|table| table.add(simulation))?;
        Ok(self.keep_charts_up(simulation)?)
    }

    fn keep_charts_up(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        if self.figures.is_empty() { Ok(()) } else { self.charts.keep_up(simulation) }
    }

    pub fn finish(mut self, simulation: &mut Simulation) -> anyhow::Result<()> {
        // None is lost to a failure of another.
        let mut outcomes = vec![self.keep_charts_up(simulation)];
        let figures: Vec<_> = self.figures.iter().map(|path| plot_files::save(&self.charts.0, path)).collect();
        outcomes.extend(self.tables.into_iter().map(PlotFile::finish));
        outcomes.extend(self.checkpoint.map(|path| simulation.snapshot()?.save(path)));
        outcomes.extend(self.last.into_iter().map(|(field, path)| simulation.save(field, path)));
        let lists: Vec<_> = self.series.iter_mut().map(Series::list).collect();
        let series =
            self.is_series_misnamed.then(|| Err(anyhow!("files of a series have other names, as listed above")));
        report_all(outcomes.into_iter().map(|outcome| Ok(outcome?)).chain(figures).chain(lists).chain(series))
    }
}
