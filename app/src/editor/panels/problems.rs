//! Errors and faults, and the search for the first NaN.

use egui::text::LayoutJob;
use egui::{Button, CursorIcon, FontId, Label, Sense, TextFormat, Ui};

use super::widgets;
use crate::editor::command::Command;
use crate::editor::problem::{self, Problem};
use crate::editor::runner::Task;
use crate::editor::session::Session;
use crate::editor::theme::{self, Ink};

pub fn is_searching(session: &Session) -> bool {
    session.task.is_some_and(|progress| progress.task == Task::FindingNan)
}

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    widgets::scroll_area("problems").show(ui, |ui| {
        if session.problems().next().is_none() {
            widgets::placeholder(ui, "No problems.");
        }
        for problem in session.problems() {
            let row = ui.add(Label::new(describe(problem, theme::ink(ui))).wrap().sense(Sense::click()));
            if let Some(mark) = problem.marks.first()
                && row.on_hover_cursor(CursorIcon::PointingHand).clicked()
            {
                commands.push(Command::GoTo(mark.clone()));
            }
        }
        ui.add_space(4.0);
        match session.task.filter(|_| is_searching(session)) {
            Some(progress) => widgets::task(ui, session, progress),
            None if session.program.is_some() && session.errors.is_empty() && session.first_nan.is_none() => {
                let button = ui.add_enabled(session.task.is_none(), Button::new("Find first NaN"));
                if button
                    .on_hover_text("Replays the run to the line that first wrote a NaN or an infinity (F8)")
                    .clicked()
                {
                    commands.push(Command::FindNan);
                }
            }
            None if let Some(frame) = session.first_nan.as_ref().and_then(|problem| problem.frame) => {
                let button =
                    ui.button(format!("Go to frame {frame}")).on_hover_text("The next step then makes the NaN");
                commands.extend(button.clicked().then_some(Command::Seek(frame)));
            }
            None => {}
        }
    });
}

fn describe(problem: &Problem, ink: &Ink) -> LayoutJob {
    let format = |colour| TextFormat::simple(FontId::monospace(12.5), colour);
    let mut job = LayoutJob::default();
    let place = problem.location.as_ref().map_or("error".into(), problem::brief);
    job.append(&format!("{place}  "), 0.0, format(ink.error));
    job.append(&problem.message, 0.0, format(ink.text));
    for detail in &problem.details {
        job.append(&format!("\n  {detail}"), 0.0, format(ink.muted));
    }
    for section in &mut job.sections {
        section.wrap_indent = 15.0;
    }
    job
}
