//! The layout to scale, and where sparse fields store anything.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Ui, vec2};
use vortica_services::{Region, RegionKind, describe_fields, memory_map};

use super::heatmap::{self, Heatmap};
use super::{figures, widgets};
use crate::editor::runner::Query;
use crate::editor::session::Session;
use crate::editor::theme;

const ROW_HEIGHT: f32 = 20.0;

#[derive(Default)]
pub struct Memory {
    /// With the count of loads that they are for.
    buffers: (u64, Vec<Region>),
    maps: Vec<Heatmap>,
}

impl Memory {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(program) = &session.program else {
            return widgets::placeholder(ui, "The layout appears once the scene compiles.");
        };
        if self.buffers.0 != session.load_count {
            self.buffers = (session.load_count, memory_map(program));
        }
        let has_sparse_fields = describe_fields(program.scene()).iter().any(|field| field.bytes.is_none());
        widgets::scroll_area("memory").show(ui, |ui| {
            if has_sparse_fields {
                session.queries.push(Query::Activity);
                self.activity(ui, session);
            }
            self.buffers.1.iter().enumerate().for_each(|(k, buffer)| _ = ui.push_id(k, |ui| show_buffer(ui, buffer)));
        });
    }

    fn activity(&mut self, ui: &mut Ui, session: &Session) {
        let (findings, ink) = (&session.findings, theme::ink(ui));
        self.maps.resize_with(findings.activity.len(), Heatmap::default);
        ui.horizontal_wrapped(|ui| {
            for ((cells, stored), map) in findings.activity.iter().zip(&mut self.maps) {
                ui.allocate_ui_with_layout(vec2(170.0, 110.0), egui::Layout::top_down(egui::Align::Min), |ui| {
                    ui.small(format!("{}: {stored} stored", cells.field));
                    let colour = |value: Option<f64>| if value.is_some() { ink.accent } else { ink.control };
                    let picture = map.show(ui, cells, findings.version, heatmap::fit(cells, vec2(170.0, 90.0)), colour);
                    let (origin, step) = (&cells.window.origin, cells.window.step);
                    picture
                        .on_hover_text(format!("What is stored, from {origin:?} on, with {step} indices to a pixel"));
                });
            }
        });
    }
}

/// A bar for the whole buffer, and under it, one for a cell of each node that holds more than one thing.
fn show_buffer(ui: &mut Ui, buffer: &Region) {
    let name = buffer.label.split(": ").next().filter(|_| buffer.kind == RegionKind::Buffer);
    let title = name.map_or(buffer.label.clone(), |name| format!("{name}: {}", figures::bytes(buffer.bytes)));
    ui.label(RichText::new(title).small().color(theme::ink(ui).muted));
    if !buffer.parts.is_empty() {
        bar(ui, &buffer.parts, buffer.bytes);
    }
    buffer.parts.iter().for_each(|part| show_node(ui, part));
}

fn show_node(ui: &mut Ui, node: &Region) {
    let RegionKind::Node { cell_stride } = node.kind else { return };
    if matches!(content(node).kind, RegionKind::Hidden) {
        return;
    }
    ui.indent(node.offset, |ui| {
        let what = if let [only] = &node.parts[..]
            && only.parts.is_empty()
        {
            format!("{} in ", only.label.replace(", component ", " #"))
        } else {
            String::new()
        };
        let figures = format!("at {}, stride {cell_stride}, {}", node.offset, figures::bytes(node.bytes));
        ui.add(
            egui::Label::new(RichText::new(format!("{what}{}  {figures}", node.label)).monospace().size(10.5))
                .truncate(),
        );
        if node.parts.len() > 1 {
            bar(ui, &node.parts, cell_stride);
        }
        node.parts.iter().for_each(|part| show_node(ui, part));
    });
}

/// What a node comes down to, if it holds only one thing.
fn content(region: &Region) -> &Region {
    if let [only] = &region.parts[..] { content(only) } else { region }
}

fn bar(ui: &mut Ui, parts: &[Region], bytes: u64) {
    let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let (ink, at) = (theme::ink(ui), |offset: u64| whole.lerp_inside([(offset as f64 / bytes as f64) as f32, 0.0]).x);
    for part in parts.iter().filter(|part| part.bytes > 0) {
        let (shown, left) = (content(part), at(part.offset));
        let rect = Rect::from_x_y_ranges(left..=(at(part.offset + part.bytes) - 1.0).max(left + 1.0), whole.y_range());
        let fill = match shown.kind {
            RegionKind::Field(field) => ink.series(field).gamma_multiply(0.4),
            RegionKind::Node { .. } => ink.selection,
            RegionKind::Padding => Color32::TRANSPARENT,
            _ => ink.hovered,
        };
        ui.painter().rect(
            rect,
            2.0,
            fill,
            (f32::from(shown.kind == RegionKind::Padding), ink.line),
            egui::StrokeKind::Inside,
        );
        let labels = [shown.label.as_str(), shown.label.split(':').next().unwrap_or_default()];
        let galleys =
            labels.map(|label| ui.painter().layout_no_wrap(label.into(), FontId::monospace(10.5), ink.strong));
        if let Some(galley) = galleys.into_iter().find(|galley| galley.size().x + 4.0 < rect.width()) {
            ui.painter().galley(
                Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size()).min,
                galley,
                ink.strong,
            );
        }
        if response.hover_pos().is_some_and(|pointer| rect.x_range().contains(pointer.x)) {
            response
                .clone()
                .on_hover_text_at_pointer(format!("{}\n{} bytes at {}", shown.label, part.bytes, part.offset));
        }
    }
}
