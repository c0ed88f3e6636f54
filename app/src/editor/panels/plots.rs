//! The scene's plots, side by side.

use egui::{Color32, Label, RichText, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, Line, Plot};

use crate::editor::charts::{Chart, Charts};
use crate::editor::theme;

const COLOURS: [Color32; 5] = [
    theme::ACCENT,
    theme::WARNING,
    Color32::from_rgb(0x8f, 0xd6, 0x94),
    theme::ERROR,
    Color32::from_rgb(0xc3, 0x9b, 0xf0),
];
/// A longer series is shown by the least and the greatest value of each of this many stretches.
const MAX_STRETCHES: usize = 1000;

pub fn show(ui: &mut Ui, Charts(charts): &Charts) {
    if charts.is_empty() {
        ui.label(RichText::new("A line such as `plot \"energy\" total` charts a value here.").color(theme::FAINT));
        return;
    }
    ui.columns(charts.len(), |columns| {
        columns.iter_mut().zip(charts).enumerate().for_each(|(k, (ui, it))| chart(ui, k, it))
    });
}

fn chart(ui: &mut Ui, position: usize, chart: &Chart) {
    let coloured = || chart.series.iter().zip(COLOURS.into_iter().cycle());
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(&chart.name).small().color(theme::TEXT));
        for (series, colour) in coloured() {
            ui.add(Label::new(RichText::new(&series.name).small().color(colour)).truncate());
        }
    });
    // The pane is low, and the usual spacing would leave one label.
    let axis = AxisHints::new_y().label_spacing(9.0..=12.0);
    Plot::new(("plot", position))
        .custom_y_axes(vec![axis])
        .y_grid_spacer(round_marks)
        .min_size([16.0, 16.0].into())
        .show(ui, |plot| {
            for (series, colour) in coloured() {
                let points: Vec<[f64; 2]> =
                    series.points.iter().copied().filter(|point| point[1].is_finite()).collect();
                plot.line(Line::new(&series.name, thinned(&points)).color(colour));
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
