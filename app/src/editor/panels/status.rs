//! The status line: what runs, where and how fast, and what the last reload did.

use std::time::Duration;

use egui::{Align, Color32, Label, Layout, RichText, Sense, Ui, vec2};

use crate::editor::session::Session;
use crate::editor::theme;

pub fn show(ui: &mut Ui, session: &Session) {
    ui.spacing_mut().interact_size.y = 18.0;
    ui.horizontal(|ui| {
        let (state, colour) = state(session);
        let (lamp, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().circle_filled(lamp.center(), 3.5, colour);
        cell(ui, 62.0, state, theme::TEXT);
        if let Some(program) = &session.program {
            let rate = session.speed.filter(|_| session.is_running()).map(|speed| speed.frames_per_second);
            let rate = rate.map(|rate| format!("{rate:.*} fps", if rate < 9.95 { 1 } else { 0 }));
            let frame_time = session.speed.map(|speed| format!("{} a frame", milliseconds(speed.frame_time)));
            cell(ui, 88.0, &format!("frame {}", session.frame), theme::MUTED);
            cell(ui, 52.0, &rate.unwrap_or_default(), theme::MUTED);
            cell(ui, 108.0, &frame_time.unwrap_or_default(), theme::MUTED);
            let why = program.fallback_reason().map(|reason| format!(": {reason}")).unwrap_or_default();
            ui.scope(|ui| {
                ui.set_max_width(ui.available_width() * 0.55);
                ui.add(Label::new(text(&(program.backend_name() + &why), theme::MUTED)).truncate());
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(Label::new(last_reload(session)).truncate()));
    });
}

fn state(session: &Session) -> (&'static str, Color32) {
    match &session.program {
        _ if session.fault.is_some() => ("Stopped", theme::ERROR),
        None if session.errors.is_empty() => ("Compiling", theme::WARNING),
        None => ("Stopped", theme::ERROR),
        Some(_) if session.is_running() => ("Running", theme::ACCENT),
        Some(_) => ("Paused", theme::WARNING),
    }
}

fn last_reload(session: &Session) -> RichText {
    let count = session.errors.len();
    let errors = format!("{count} error{}", if count == 1 { "" } else { "s" });
    match &session.summary {
        _ if count > 0 && session.program.is_some() => {
            text(&format!("{errors}; the last good program stays"), theme::ERROR)
        }
        _ if count > 0 => text(&errors, theme::ERROR),
        _ if session.fault.is_some() => text("mend the scene or reset to go on", theme::ERROR),
        Some((summary, took)) => text(&format!("{summary} · {}", milliseconds(*took)), theme::MUTED),
        None => RichText::default(),
    }
}

/// Keeps its width, so that a changing figure does not shake its neighbours.
fn cell(ui: &mut Ui, width: f32, content: &str, colour: Color32) {
    ui.scope(|ui| {
        ui.set_min_width(width);
        ui.label(text(content, colour));
    });
}

fn text(content: &str, colour: Color32) -> RichText {
    RichText::new(content).size(12.5).color(colour)
}

fn milliseconds(duration: Duration) -> String {
    let value = duration.as_secs_f64() * 1e3;
    let decimals = [9.95, 0.995].into_iter().filter(|&limit| value < limit).count();
    format!("{value:.decimals$} ms")
}
