//! The status line: what runs, where and how fast, and what the last reload did.

use egui::{Align, Color32, Label, Layout, RichText, Sense, Ui, vec2};

use super::figures::milliseconds;
use crate::editor::runner::Task;
use crate::editor::session::Session;
use crate::editor::theme::{self, Ink};

pub fn show(ui: &mut Ui, session: &Session) {
    let ink = theme::ink(ui);
    ui.spacing_mut().interact_size.y = 18.0;
    ui.horizontal(|ui| {
        let (state, colour) = state(session, ink);
        let (lamp, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        ui.painter().circle_filled(lamp.center(), 3.5, colour);
        cell(ui, 66.0, state, ink.text);
        if let Some(program) = &session.program {
            let rate = session.speed.filter(|_| session.is_running()).map(|speed| speed.frames_per_second);
            let rate = rate.map(|rate| format!("{rate:.*} fps", if rate < 9.95 { 1 } else { 0 }));
            let frame_time =
                session.speed.map(|speed| format!("{} a frame", milliseconds(speed.frame_time.as_secs_f64())));
            cell(ui, 88.0, &format!("frame {}", session.frame), ink.muted);
            cell(ui, 52.0, &rate.unwrap_or_default(), ink.muted);
            cell(ui, 108.0, &frame_time.unwrap_or_default(), ink.muted);
            let why = program.fallback_reason().map(|reason| format!(": {reason}")).unwrap_or_default();
            ui.scope(|ui| {
                ui.set_max_width(ui.available_width() * 0.45);
                ui.add(Label::new(text(&(program.backend_name() + &why), ink.muted)).truncate());
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(last_reload(session, ink)).truncate())
        });
    });
}

fn state(session: &Session, ink: &Ink) -> (&'static str, Color32) {
    match &session.program {
        _ if session.fault.is_some() => ("Stopped", ink.error),
        _ if let Some(progress) = session.task => match progress.task {
            Task::Recording => ("Recording", ink.error),
            Task::Rendering | Task::FindingNan => ("Replaying", ink.warning),
        },
        None if session.errors.is_empty() => ("Compiling", ink.warning),
        None => ("Stopped", ink.error),
        Some(_) if session.is_running() => ("Running", ink.accent),
        Some(_) => ("Paused", ink.warning),
    }
}

fn last_reload(session: &Session, ink: &Ink) -> RichText {
    let count = session.errors.len();
    let errors = format!("{count} error{}", if count == 1 { "" } else { "s" });
    match &session.summary {
        _ if count > 0 && session.program.is_some() => {
            text(&format!("{errors}; the last good program stays"), ink.error)
        }
        _ if count > 0 => text(&errors, ink.error),
        _ if let Some(notice) = &session.notice => text(notice, ink.text),
        _ if session.fault.is_some() => text("mend the scene, rewind or reset to go on", ink.error),
        Some((summary, took)) => text(&format!("{summary} · {}", milliseconds(took.as_secs_f64())), ink.muted),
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
