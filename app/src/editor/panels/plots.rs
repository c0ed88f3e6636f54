//! The scene's plots, side by side.

use egui::{Label, RichText, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Line, Plot};
use vortica_services::{Chart, Charts, Scale};

use super::{figures, widgets};
use crate::editor::command::Command;
use crate::editor::file_dialog::Purpose;
use crate::editor::theme;

/// A longer series is shown by the least and the greatest value of each of this many stretches.
const MAX_STRETCHES: usize = 1000;
const MOST_STEPS: f64 = 5.0;

pub fn show_with_button(ui: &mut Ui, charts: &Charts, commands: &mut Vec<Command>) {
    let size = egui::vec2(60.0, 16.0);
    let corner = egui::Rect::from_min_size(ui.available_rect_before_wrap().right_top() - size * egui::Vec2::X, size);
    show(ui, charts);
    if !charts.0.is_empty() {
        let button = egui::Button::new("Save…").small().wrap_mode(egui::TextWrapMode::Extend);
        let button = ui.place(corner, button).on_hover_text("As SVG or PNG");
        commands.extend(button.clicked().then_some(Command::Browse(Purpose::SavePlots)));
    }
}

pub fn show(ui: &mut Ui, Charts(charts): &Charts) {
    if charts.is_empty() {
        return widgets::placeholder(ui, "A line such as `plot \"energy\" total` charts a value here.");
    }
    ui.columns(charts.len(), |columns| {
        columns.iter_mut().zip(charts).enumerate().for_each(|(k, (ui, it))| chart(ui, k, it))
    });
}

/// The widget's axes are linear, so a logarithmic one is given logarithms.
#[derive(Clone, Copy)]
struct Axis(Scale);

impl Axis {
    fn ticks(self, ends: [f64; 2]) -> impl Iterator<Item = (f64, String)> {
        let ticks = Scale { ends: ends.map(|end| self.0.unwarped(end)), ..self.0 }.ticks(MOST_STEPS);
        ticks.into_iter().map(move |tick| (self.0.warped(tick.value), tick.label))
    }

    fn marks(self, GridInput { bounds: (low, high), .. }: GridInput) -> Vec<GridMark> {
        self.ticks([low, high]).map(|(value, _)| GridMark { value, step_size: (high - low) / 3.0 }).collect()
    }

    fn label(self, mark: GridMark, range: &std::ops::RangeInclusive<f64>) -> String {
        let nearest = self.ticks([*range.start(), *range.end()]).find(|(value, _)| *value == mark.value);
        // The window's font has no raised digits.
        match nearest {
            Some((power, label)) if label.starts_with("10") && !label.is_ascii() && self.0.is_logarithmic => {
                format!("1e{power:.0}")
            }
            other => other.map(|(_, label)| label.replace('−', "-")).unwrap_or_default(),
        }
    }
}

fn chart(ui: &mut Ui, position: usize, chart: &Chart) {
    let ink = theme::ink(ui);
    let coloured = || chart.shown().iter().enumerate().map(|(k, series)| (series, ink.series(k)));
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(&chart.name).small().color(ink.text));
        for (series, colour) in coloured() {
            ui.add(Label::new(RichText::new(&series.name).small().color(colour)).truncate());
        }
        if let Some(abscissa) = chart.abscissa() {
            ui.add(Label::new(RichText::new(format!("against {}", abscissa.name)).small().color(ink.muted)).truncate());
        }
    });
    let [x, y] = chart.is_logarithmic.map(|is_logarithmic| Axis(Scale { ends: [1.0; 2], is_logarithmic }));
    let readout = |hover: &HoverPosition<'_>| {
        let HoverPosition::NearDataPoint { plot_name, position, .. } = hover else { return None };
        let [x, y] = [x.0.unwarped(position.x), y.0.unwarped(position.y)].map(figures::number);
        Some(format!("{plot_name} = {y} at {x}"))
    };
    // The pane is low, and the usual spacing would leave one label.
    let axis = AxisHints::new_y().label_spacing(9.0..=12.0).formatter(move |mark, range| y.label(mark, range));
    Plot::new(("plot", position))
        .custom_y_axes(vec![axis])
        .x_axis_formatter(move |mark, range| x.label(mark, range))
        .label_formatter(readout)
        .x_grid_spacer(move |input| x.marks(input))
        .y_grid_spacer(move |input| y.marks(input))
        .min_size([16.0, 16.0].into())
        .show(ui, |plot| {
            for (series, colour) in coloured() {
                let points: Vec<_> =
                    chart.points_of(series).flatten().map(|it| [x.0.warped(it[0]), y.0.warped(it[1])]).collect();
                plot.line(
                    Line::new(&series.name, if chart.has_abscissa { points } else { thinned(&points) }).color(colour),
                );
            }
        });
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
