//! What lies over a picture that fills the window: the title, the palette, the controls and the plots.

use egui::{Align2, Area, Frame, Id, Rect, ScrollArea, Ui, Vec2, vec2};

use super::icon::{self, Icon};
use super::sketch::Sketch;
use super::{parameters, plots, problems, toolbar};
use crate::editor::command::{Command, Showing};
use crate::editor::session::Session;
use crate::editor::theme;

const MARGIN: f32 = 10.0;
const CONTROLS_WIDTH: f32 = 230.0;
const PLOT_SIZE: Vec2 = vec2(280.0, 130.0);

#[derive(Default)]
pub struct Stage {
    /// Whether only the picture and the palette are to be seen.
    is_bare: bool,
}

fn card(ui: &Ui, name: &str, room: Rect, corner: Align2, contents: impl FnOnce(&mut Ui)) -> Rect {
    let frame = Frame::NONE.fill(theme::ink(ui).panel.gamma_multiply(0.86)).corner_radius(8).inner_margin(8);
    let area = Area::new(Id::unique(name)).fade_in(false).pivot(corner).fixed_pos(corner.pos_in_rect(&room));
    let shown = area.show(ui.ctx(), |ui| {
        ui.set_max_size(room.size());
        frame.show(ui, contents)
    });
    shown.response.rect
}

impl Stage {
    pub fn show(&mut self, ui: &Ui, session: &mut Session, sketch: &mut Sketch, commands: &mut Vec<Command>) {
        let mut room = ui.ctx().content_rect().shrink(MARGIN);
        let controls = card(ui, "controls", room, Align2::RIGHT_TOP, |ui| {
            ui.set_width(CONTROLS_WIDTH);
            self.show_buttons(ui, session, commands);
            if !self.is_bare {
                let height = room.height() - 50.0;
                ScrollArea::vertical()
                    .max_height(height)
                    .min_scrolled_height(height)
                    .show(ui, |ui| parameters::show(ui, session));
            }
        });
        room.max.x = (controls.left() - MARGIN).max(room.min.x + PLOT_SIZE.x);
        if Sketch::has_palette(session) {
            room.max.y =
                card(ui, "palette", room, Align2::LEFT_BOTTOM, |ui| sketch.show_palette(ui, session)).top() - MARGIN;
        }
        if session.problems().next().is_some() {
            card(ui, "problems", room, Align2::LEFT_BOTTOM, |ui| {
                ui.set_max_size(vec2(room.width().min(520.0), PLOT_SIZE.y));
                problems::show(ui, session, commands);
            });
        } else if !self.is_bare && !session.charts.0.is_empty() {
            card(ui, "plots", room, Align2::LEFT_BOTTOM, |ui| {
                ui.set_max_size(vec2(
                    (PLOT_SIZE.x * session.charts.0.len() as f32).min(room.width() - 16.0),
                    PLOT_SIZE.y,
                ));
                plots::show(ui, &session.charts);
            });
        }
    }

    fn show_buttons(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            toolbar::transport_buttons(ui, session, commands);
            super::widgets::from_right(ui, |ui| {
                let (fold, label) =
                    if self.is_bare { (Icon::Down, "Show the controls") } else { (Icon::Up, "Hide the controls") };
                self.is_bare ^= icon::button(ui, fold, label).clicked();
                let edit = ui.add(egui::Button::new("Editor").frame_when_inactive(false));
                commands.extend(edit.on_hover_text("Escape").clicked().then_some(Command::Show(Showing::Editor)));
            });
        });
    }
}
