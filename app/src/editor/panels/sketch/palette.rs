//! The choice of a tool, a shape, a size and, in 3D, a plane.

use egui::{Button, Slider, Ui, vec2};
use vortica_runtime::StrokeShape;

use super::super::icon::{self, Icon};
use super::super::widgets::{self, explained};
use super::{Sketch, Tool};
use crate::editor::session::Session;

const SHAPES: [(StrokeShape, Icon, &str); 5] = [
    (StrokeShape::Brush, Icon::Brush, "Brush"),
    (StrokeShape::Line, Icon::Line, "Line"),
    (StrokeShape::Disc, Icon::Disc, "Disc: click, or drag from its centre"),
    (StrokeShape::Box, Icon::Box, "Box"),
    (StrokeShape::Polygon, Icon::Polygon, "Polygon: click each corner, and the last one twice"),
];

/// Of the shapes, the eraser and the size, which stay in one row.
const STYLE_WIDTH: f32 = 250.0;

impl Sketch {
    pub fn has_palette(session: &Session) -> bool {
        session.scene().is_some_and(|scene| !scene.tools().is_empty())
    }

    pub fn show_palette(&mut self, ui: &mut Ui, session: &mut Session) {
        let (before, tools) = (self.tool(session), session.scene().map(|scene| scene.tools()).unwrap_or_default());
        ui.spacing_mut().item_spacing = vec2(2.0, 3.0);
        ui.spacing_mut().slider_width = 70.0;
        ui.horizontal_wrapped(|ui| {
            let hand = (Tool::Hand, "Hand", "Gives the mouse to the scene.");
            let own =
                tools.iter().map(|tool| (Tool::Named(tool.label.clone()), tool.label.as_str(), tool.doc.as_str()));
            let pick = (Tool::Pick, "Pick", "Drag a stroke to move it. Delete removes the one that is picked.");
            for (tool, label, doc) in [hand].into_iter().chain(own).chain([pick]) {
                if explained(ui.add(Button::selectable(tool == before, label)), doc).clicked() {
                    (self.tool, self.erases, self.gesture) = (Some(tool), false, None);
                }
            }
            ui.add_space(12.0);
            if ui.available_size_before_wrap().x < STYLE_WIDTH {
                ui.end_row();
            }
            let style = (self.shape, self.erases);
            self.show_shapes(ui);
            // Choosing how to draw is asking to draw.
            if style != (self.shape, self.erases) && !matches!(before, Tool::Named(_)) {
                self.tool = tools.first().map(|tool| Tool::Named(tool.label.clone()));
            }
            self.show_size_and_plane(ui, session);
            let count = session.own_strokes().len();
            let clear = ui.add_enabled(count > 0, Button::new("Clear drawing").frame_when_inactive(false));
            if clear.on_hover_text("Takes all strokes out of the scene. Undo brings them back.").clicked() {
                session.delete_strokes(0..count);
            }
        });
    }

    fn show_shapes(&mut self, ui: &mut Ui) {
        for (shape, icon, label) in SHAPES {
            if icon::toggle(ui, icon, label, self.shape == shape).clicked() {
                (self.shape, self.gesture) = (shape, None);
            }
        }
        self.erases ^= icon::toggle(ui, Icon::Eraser, "Eraser; the right button erases too", self.erases).clicked();
        ui.add_space(8.0);
    }

    fn show_size_and_plane(&mut self, ui: &mut Ui, session: &Session) {
        widgets::slider(ui, "Size", Slider::new(&mut self.size, 0.002..=0.25).logarithmic(true)).on_hover_text("Size");
        ui.add_space(8.0);
        let Some(projection) = session.projection.filter(|projection| projection.is_3d()) else { return };
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let button = ui.add(Button::selectable(self.plane_axis(&projection) == axis, name));
            if button.on_hover_text(format!("Draw on a plane across {name}")).clicked() {
                self.plane_axis = Some(axis);
            }
        }
        widgets::slider(ui, "Plane", Slider::new(&mut self.plane_share, 0.0..=1.0)).on_hover_text("Moves the plane");
        ui.add_space(8.0);
    }
}
