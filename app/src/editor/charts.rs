//! What the scene has plotted so far.

use std::collections::VecDeque;

use vortica_services::{Plot, Reading};

/// Older frames are forgotten.
const MAX_POINTS: usize = 20_000;

#[derive(Default)]
pub struct Charts(pub Vec<Chart>);

pub struct Chart {
    pub name: String,
    pub series: Vec<Series>,
    /// Whether the others are charted against the last series.
    pub has_abscissa: bool,
}

pub struct Series {
    pub name: String,
    /// The frame or the index, and the value.
    pub points: VecDeque<[f64; 2]>,
}

impl Charts {
    /// A series keeps its past if its text and its plot's name are as before.
    pub fn follow(&mut self, plots: &[Plot]) {
        let mut old = std::mem::take(&mut self.0);
        for plot in plots {
            let mut series = |(name, _): &(String, _)| {
                let mut earlier =
                    old.iter_mut().filter(|chart| chart.name == plot.name).flat_map(|chart| &mut chart.series);
                let points =
                    earlier.find(|series| series.name == *name).map(|series| std::mem::take(&mut series.points));
                Series { name: name.clone(), points: points.unwrap_or_default() }
            };
            self.0.push(Chart {
                name: plot.name.clone(),
                series: plot.series.iter().map(&mut series).collect(),
                has_abscissa: plot.has_abscissa,
            });
        }
    }

    pub fn add(&mut self, frame: i32, readings: Vec<Reading>) {
        for (Series { points, .. }, reading) in self.0.iter_mut().flat_map(|chart| &mut chart.series).zip(readings) {
            match reading {
                Reading::Curve(values) => *points = (0..).zip(values).map(|(k, value)| [f64::from(k), value]).collect(),
                Reading::Scalar(value) => {
                    // A reset takes the frame back.
                    points.truncate(points.partition_point(|point| point[0] < f64::from(frame)));
                    points.push_back([frame.into(), value.as_f64()]);
                    points.drain(..points.len().saturating_sub(MAX_POINTS));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use vortica_runtime::{Options, Scene};
    use vortica_services::plots;

    use super::*;

    #[test]
    fn a_reload_keeps_unchanged_series_and_a_reset_drops_later_frames() {
        let scene = |text| Scene::compile("a.vort".as_ref(), text, &Options::default()).unwrap();
        let mut charts = Charts::default();
        charts.follow(plots(&scene("plot \"a\" frame, time")));
        (0..3).for_each(|frame| charts.add(frame, vec![Reading::Scalar(frame.into()), Reading::Scalar(7.into())]));
        charts.follow(plots(&scene("plot \"a\" time, 2 * frame")));
        charts.add(1, vec![Reading::Scalar(8.into()), Reading::Scalar(2.into())]);
        assert_eq!(charts.0[0].series[0].points, [[0.0, 7.0], [1.0, 8.0]]);
        assert_eq!(charts.0[0].series[1].points, [[1.0, 2.0]]);
    }
}
