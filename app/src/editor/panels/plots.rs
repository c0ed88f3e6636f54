//! The scene's plots, side by side.

use std::ops::RangeInclusive;

use egui::{Label, RichText, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Line, Plot};

use super::figures;
use crate::editor::charts::{Chart, Charts};
use crate::editor::theme;

/// A longer series is shown by the least and the greatest value of each of this many stretches.
const MAX_STRETCHES: usize = 1000;

pub fn show(ui: &mut Ui, Charts(charts): &Charts) {
    if charts.is_empty() {
        return super::widgets::placeholder(ui, "A line such as `plot \"energy\" total` charts a value here.");
    }
    ui.columns(charts.len(), |columns| {
        columns.iter_mut().zip(charts).enumerate().for_each(|(k, (ui, it))| chart(ui, k, it))
    });
}

fn chart(ui: &mut Ui, position: usize, chart: &Chart) {
    let (ink, abscissa) = (theme::ink(ui), chart.series.last().filter(|_| chart.has_abscissa));
    let shown = &chart.series[..chart.series.len() - usize::from(chart.has_abscissa)];
    let coloured = || shown.iter().enumerate().map(|(k, series)| (series, ink.series(k)));
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(&chart.name).small().color(ink.text));
        for (series, colour) in coloured() {
            ui.add(Label::new(RichText::new(&series.name).small().color(colour)).truncate());
        }
        if let Some(abscissa) = abscissa {
            ui.add(Label::new(RichText::new(format!("against {}", abscissa.name)).small().color(ink.muted)).truncate());
        }
    });
    // The pane is low, and the usual spacing would leave one label.
    let axis = AxisHints::new_y().label_spacing(9.0..=12.0).formatter(mark_label);
    Plot::new(("plot", position))
        .custom_y_axes(vec![axis])
        .x_axis_formatter(mark_label)
        .label_formatter(readout)
        .x_grid_spacer(round_marks)
        .y_grid_spacer(round_marks)
        .min_size([16.0, 16.0].into())
        .show(ui, |plot| {
            for (series, colour) in coloured() {
                let mut points: Vec<[f64; 2]> = series.points.iter().copied().collect();
                // Either may be the younger, after a reload.
                if let Some(abscissa) = abscissa {
                    points = points.iter().rev().zip(abscissa.points.iter().rev()).map(|(y, x)| [x[1], y[1]]).collect();
                }
                points.retain(|point| point[0].is_finite() && point[1].is_finite());
                plot.line(
                    Line::new(&series.name, if chart.has_abscissa { points } else { thinned(&points) }).color(colour),
                );
            }
        });
}

/// Two to five of them, a step of 1, 2 or 5 times a power of ten apart.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput) -> Vec<GridMark> {
    let unit = 10f64.powf(((high - low) / 2.0).log10().floor());
    let step_size = [5.0 * unit, 2.0 * unit].into_iter().find(|step| 2.0 * step <= high - low).unwrap_or(unit);
    let values = (0..5).map(|k| ((low / step_size).ceil() + f64::from(k)) * step_size);
    values.filter(|&value| value <= high).map(|value| GridMark { value, step_size }).collect()
}

/// With every digit down to the step's. The default label has one too few for a step such as 0.05.
fn mark_label(GridMark { value, step_size }: GridMark, range: &RangeInclusive<f64>) -> String {
    // The margin keeps a power of ten that was rounded down in its decade.
    let decade = |number: f64| (number.abs().log10() + 1e-9).floor();
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e7).contains(&range.start().abs().max(range.end().abs())) {
        format!("{value:.*}", -decade(step_size) as usize)
    } else {
        format!("{value:.*e}", (decade(value) - decade(step_size)) as usize)
    }
}

fn readout(hover: &HoverPosition<'_>) -> Option<String> {
    let HoverPosition::NearDataPoint { plot_name, position, .. } = hover else { return None };
    Some(format!("{plot_name} = {} at {}", figures::number(position.y), figures::number(position.x)))
}

fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let extremes = |stretch: &[[f64; 2]]| {
        let by_value = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
        let mut ends =
            [stretch.iter().min_by(by_value), stretch.iter().max_by(by_value)].map(|end| *end.expect("not empty"));
        ends.sort_by(|a, b| a[0].total_cmp(&b[0]));
        ends
    };
    let mut kept: Vec<[f64; 2]> = points.chunks(points.len() / MAX_STRETCHES + 1).flat_map(extremes).collect();
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64) -> Vec<String> {
        let marks = round_marks(GridInput { bounds: (low, high), base_step_size: 0.0 });
        marks.into_iter().map(|mark| mark_label(mark, &(low..=high))).collect()
    }

    #[test]
    fn labels_are_short() {
        assert_eq!(labels(-0.005, 0.11), ["0", "0.05", "0.10"]);
        assert_eq!(labels(-30.0, 640.0), ["0", "200", "400", "600"]);
        assert_eq!(labels(0.9949945, 0.9949995), ["0.994996", "0.994998"]);
        assert_eq!(labels(-6e-13, 11e-13), ["-5e-13", "0", "5e-13", "1.0e-12"]);
        assert_eq!(labels(0.9e30, 2.1e30), ["1.0e30", "1.5e30", "2.0e30"]);
    }

    #[test]
    fn a_label_says_its_mark_at_every_scale() {
        for power in -30..30 {
            for (low, span) in [(0.0, 2.5), (-1.0, 4.5), (-7.0, 12.0), (9995.0, 11.0)] {
                let (low, high) = (low * 10f64.powi(power), (low + span) * 10f64.powi(power));
                let marks = round_marks(GridInput { bounds: (low, high), base_step_size: 0.0 });
                assert!(marks.len() >= 2);
                for (mark, label) in marks.iter().zip(labels(low, high)) {
                    assert!((label.parse::<f64>().unwrap() - mark.value).abs() < 1e-6 * mark.step_size, "{label}");
                }
            }
        }
    }
}
