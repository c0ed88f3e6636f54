//! Scrubbing back through the snapshots, and the speed of the run.

use egui::{ComboBox, Rangef, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use vortica_runtime::FRAMES_A_SECOND;

use super::{figures, widgets};
use crate::editor::runner::Order;
use crate::editor::session::Session;
use crate::editor::settings::Settings;
use crate::editor::theme;

const SPEEDS: [(f64, &str); 7] =
    [(0.05, "1/20×"), (0.25, "1/4×"), (0.5, "1/2×"), (1.0, "1×"), (2.0, "2×"), (4.0, "4×"), (1e4, "Flat out")];

const MIN_TICK_GAP: f32 = 24.0;

pub struct Timeline {
    speed: usize,
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline { speed: 3 }
    }
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, settings: &Settings) {
        ui.spacing_mut().button_padding.y = 1.0;
        ui.spacing_mut().interact_size.y = 20.0;
        widgets::from_right(ui, |ui| {
            let menu = ComboBox::from_id_salt("speed")
                .width(78.0)
                .show_index(ui, &mut self.speed, SPEEDS.len(), |k| SPEEDS[k].1);
            ui.ctx().accesskit_node_builder(menu.id, |node| node.set_label("Speed"));
            if menu.on_hover_text("Speed").changed() {
                session.runner.set_pace(SPEEDS[self.speed].0 * FRAMES_A_SECOND);
            }
            track(ui, session, settings);
        });
    }
}

fn track(ui: &mut Ui, session: &mut Session, settings: &Settings) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, "Timeline"));
    let (frames, now, ink) = (&session.past.frames, session.frame, theme::ink(ui));
    let (first, last) =
        (frames.first().map_or(now, |&first| first.min(now)), frames.last().map_or(now, |&last| last.max(now)));
    let (span, length, y) =
        (rect.x_range().shrink(6.0), (f64::from(last) - f64::from(first)).max(1.0), rect.center().y);
    let x_of = |frame: i32| span.max - span.span() * ((f64::from(last) - f64::from(frame)) / length) as f32;
    let frame_at = |x: f32| (f64::from(first) + length * f64::from((x - span.min) / span.span())).round() as i32;

    let painter = ui.painter();
    painter.hline(span, y, (3.0, ink.control));
    painter.hline(span.min..=x_of(now), y, (3.0, ink.selection));
    let mut ticks: Vec<f32> = frames.iter().map(|&frame| x_of(frame)).collect();
    ticks.dedup_by(|later, earlier| *later - *earlier < MIN_TICK_GAP);
    ticks.into_iter().for_each(|x| _ = painter.vline(x, Rangef::point(y).expand(3.5), (1.0, ink.faint)));
    painter.circle_filled(
        pos2(x_of(now), y),
        5.5,
        if response.hovered() || response.dragged() { ink.strong } else { ink.text },
    );

    let target = response.interact_pointer_pos().or(response.hover_pos()).map(|pointer| frame_at(pointer.x));
    let nearest =
        target.and_then(|target| frames.iter().copied().chain([now]).min_by_key(|frame| frame.abs_diff(target)));
    let explanation = match nearest.filter(|_| !frames.is_empty()) {
        Some(frame) => {
            format!("Go to frame {frame}\n{} snapshots in {}", frames.len(), figures::bytes(session.past.bytes))
        }
        None => format!("No snapshot fits in {}; the Scene menu has more", figures::bytes(settings.rewind_bytes())),
    };
    if let Some(frame) = nearest.filter(|&frame| frame != now && response.interact_pointer_pos().is_some()) {
        session.runner.order(Order::Rewind(frame));
    }
    response.on_hover_text_at_pointer(explanation);
}
