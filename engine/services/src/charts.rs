//! What the scene has plotted so far.

use vortica_ir::{FieldId, Plot};
use vortica_render::{Chart, Series};
use vortica_runtime::internals::module_of;
use vortica_runtime::{Error, Scene, Simulation};

use crate::{Reading, read_plots};

/// One for each plot.
#[derive(Clone, Default)]
pub struct Charts(pub Vec<Chart>);

impl Charts {
    /// What the editor keeps of a run that may never end.
    pub const LIVE_FRAMES: usize = 20_000;

    /// A series keeps its past if its text and its plot's name are as before.
    pub fn follow(&mut self, scene: &Scene) {
        let (module, mut old) = (module_of(scene), std::mem::take(&mut self.0));
        for &Plot { ref name, ref series, has_abscissa, is_logarithmic } in &module.drawing.plots {
            let carried = |(written, field): &(String, FieldId)| {
                let mut earlier =
                    old.iter_mut().filter(|chart| chart.name == *name).flat_map(|chart| &mut chart.series);
                let is_row = !module[*field].shape.is_empty();
                let same = earlier.find(|series| series.name == *written && series.is_row == is_row);
                Series {
                    name: written.clone(),
                    is_row,
                    points: same.map(|it| std::mem::take(&mut it.points)).unwrap_or_default(),
                }
            };
            self.0.push(Chart {
                name: name.clone(),
                series: series.iter().map(carried).collect(),
                has_abscissa,
                is_logarithmic,
            });
        }
    }

    /// Of each scalar, only the latest `most` frames are kept.
    pub fn add(&mut self, frame: i32, readings: &[Reading], most: usize) {
        for (Series { points, .. }, reading) in self.0.iter_mut().flat_map(|chart| &mut chart.series).zip(readings) {
            match reading {
                Reading::Curve(values) => {
                    *points = (0..).zip(values).map(|(k, &value)| [f64::from(k), value]).collect()
                }
                Reading::Scalar(value) => {
                    // A reset takes the frame back.
                    points.truncate(points.partition_point(|point| point[0] < f64::from(frame)));
                    points.push_back([frame.into(), value.as_f64()]);
                    points.drain(..points.len().saturating_sub(most));
                }
            }
        }
    }

    /// Adds what the simulation plots now, and forgets nothing.
    pub fn keep_up(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        self.follow(simulation.program().scene());
        read_plots(simulation).map(|readings| self.add(simulation.frame(), &readings, usize::MAX))
    }
}

#[cfg(test)]
mod tests {
    use vortica_runtime::Options;

    use super::*;

    #[test]
    fn a_reload_keeps_unchanged_series_and_a_reset_drops_later_frames() {
        let scene = |text| Scene::compile("a.vort".as_ref(), text, &Options::default()).unwrap();
        let mut charts = Charts::default();
        charts.follow(&scene("plot \"a\" frame, time"));
        (0..3).for_each(|frame| charts.add(frame, &[Reading::Scalar(frame.into()), Reading::Scalar(7.into())], 9));
        charts.follow(&scene("plot \"a\" time, 2 * frame"));
        charts.add(1, &[Reading::Scalar(8.into()), Reading::Scalar(2.into())], 9);
        assert_eq!(charts.0[0].series[0].points, [[0.0, 7.0], [1.0, 8.0]]);
        assert_eq!(charts.0[0].series[1].points, [[1.0, 2.0]]);
    }
}
