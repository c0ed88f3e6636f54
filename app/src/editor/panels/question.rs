//! Questions that need an answer before editing goes on.

use std::path::{Path, PathBuf};

use egui::{Align, Button, Frame, Id, Key, Label, Layout, Modal, RichText, ScrollArea, TextEdit, Ui, vec2};
use vortica_services::printable;

use crate::editor::document::{Document, Side};
use crate::editor::file_dialog::Purpose;
use crate::editor::runner::{Order, Task};
use crate::editor::theme;

pub enum Question {
    Unsaved,
    UnsavedTake,
    /// A file that the user asked for is still being written. It closes by itself afterwards.
    Writing,
    /// The scene reads these, which lie outside its folder.
    OutsideFiles(Vec<PathBuf>),
    Conflict,
    /// A capture is being made.
    Unfinished(Task),
    /// Another program has saved the file in a way that cannot be read.
    Unreadable(PathBuf),
    /// Stands in for the file dialog on a system that has none.
    Path {
        purpose: Purpose,
        typed: String,
    },
    Failure {
        heading: &'static str,
        reason: String,
    },
}

/// What the user can lose.
#[derive(Clone, Copy, PartialEq)]
pub enum Stake {
    File,
    Take,
    Text,
}

pub enum Answer {
    Save,
    SaveTake,
    Discard(Stake),
    AllowFiles,
    RefuseFiles,
    Cancel,
    Keep(Side),
    EndTask(Order),
    File(Purpose, PathBuf),
}

impl Question {
    pub fn path(purpose: Purpose, document: &Document) -> Question {
        let file = document.file().map_or_else(|| document.name().into(), PathBuf::from);
        let start = std::path::absolute(&file)
            .unwrap_or(file)
            .with_file_name(purpose.suggested_name(document).unwrap_or_default());
        Question::Path { purpose, typed: start.display().to_string() }
    }

    pub fn show(&mut self, context: &egui::Context, document: &Document) -> Option<Answer> {
        let frame = Frame::popup(&context.global_style()).inner_margin(20);
        let modal = Modal::new(Id::unique("question")).frame(frame).show(context, |ui| {
            ui.set_width(420.0);
            self.contents(ui, document)
        });
        // A conflict has no way out but to choose a side.
        let is_dismissed = !matches!(self, Question::Conflict) && modal.should_close();
        let dismissal = if matches!(self, Question::OutsideFiles(_)) { Answer::RefuseFiles } else { Answer::Cancel };
        modal.inner.or(is_dismissed.then_some(dismissal))
    }

    fn contents(&mut self, ui: &mut Ui, document: &Document) -> Option<Answer> {
        let name = document.name();
        match self {
            Question::Unsaved => {
                explain(ui, &format!("Save the changes to {name}?"), "They will be lost otherwise.");
                buttons(
                    ui,
                    [("Save", Answer::Save), ("Discard", Answer::Discard(Stake::Text)), ("Cancel", Answer::Cancel)],
                )
            }
            Question::UnsavedTake => {
                explain(ui, "Save the take?", "Without it, the last recording cannot be rendered again.");
                let discard = Answer::Discard(Stake::Take);
                buttons(ui, [("Save the take", Answer::SaveTake), ("Discard", discard), ("Cancel", Answer::Cancel)])
            }
            Question::Writing => {
                explain(ui, "A file is still being written", "This closes by itself once it is done.");
                buttons(ui, [("Cancel", Answer::Cancel), ("Do not wait", Answer::Discard(Stake::File))])
            }
            Question::OutsideFiles(files) => {
                let body = "It can put what these files hold into pictures and takes. Run it only if you expect this.";
                explain(ui, &format!("{name} reads outside its folder"), body);
                list(ui, files);
                buttons(ui, [("Do not run", Answer::RefuseFiles), ("Run", Answer::AllowFiles)])
            }
            Question::Conflict => {
                let body = "It also has unsaved edits here. If you keep those, the next save replaces the file.";
                explain(ui, &format!("{name} changed on disk"), body);
                buttons(
                    ui,
                    [("Keep my edits", Answer::Keep(Side::Editor)), ("Load the file", Answer::Keep(Side::File))],
                )
            }
            Question::Unfinished(Task::Recording) => {
                explain(ui, "Keep the recording so far?", "It is still under way.");
                let [keep, discard] = [Order::FinishTask, Order::CancelTask].map(Answer::EndTask);
                buttons(ui, [("Keep", keep), ("Discard", discard), ("Go on", Answer::Cancel)])
            }
            Question::Unfinished(_) => {
                explain(ui, "A take is still being rendered", "Its file is written only at the end.");
                buttons(ui, [("Go on", Answer::Cancel), ("Discard", Answer::EndTask(Order::CancelTask))])
            }
            Question::Unreadable(path) => {
                explain(ui, &format!("{name} changed on disk, and cannot be read"), "Saving loses what it holds now.");
                buttons(
                    ui,
                    [("Cancel", Answer::Cancel), ("Replace the file", Answer::File(Purpose::Save, path.clone()))],
                )
            }
            Question::Path { purpose, typed } => {
                ask_path(ui, purpose, purpose.suggested_name(document).is_some(), typed)
            }
            Question::Failure { heading, reason } => {
                explain(ui, heading, reason);
                buttons(ui, [("OK", Answer::Cancel)])
            }
        }
    }
}

fn ask_path(ui: &mut Ui, purpose: &Purpose, is_written: bool, typed: &mut String) -> Option<Answer> {
    explain(ui, &purpose.title(), "Type the file's path. For a file dialog, install xdg-desktop-portal or zenity.");
    let field =
        ui.add(TextEdit::singleline(typed).font(theme::CODE_FONT).desired_width(f32::INFINITY).hint_text("Path"));
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    let would_replace = is_written && Path::new(typed).exists();
    let verb = if would_replace {
        "Replace the file"
    } else if is_written {
        "Save"
    } else {
        "Open"
    };
    let chosen = || Answer::File(purpose.clone(), PathBuf::from(&*typed));
    buttons(ui, [(verb, chosen()), ("Cancel", Answer::Cancel)]).or_else(|| (is_entered && !would_replace).then(chosen))
}

fn list(ui: &mut Ui, files: &[PathBuf]) {
    ui.add_space(8.0);
    // A bar that shows only under the pointer would hide that there are more.
    ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
    ScrollArea::vertical().max_height(200.0).auto_shrink([false, true]).show(ui, |ui| {
        for file in files {
            let path = printable(&file.display().to_string()).replace('\n', "\\n");
            ui.add(Label::new(RichText::new(path).monospace()).wrap());
        }
    });
}

fn explain(ui: &mut Ui, heading: &str, body: &str) {
    ui.label(RichText::new(heading).size(17.0).color(theme::ink(ui).strong));
    ui.weak(body);
}

/// The first is the usual answer.
fn buttons<const N: usize>(ui: &mut Ui, choices: [(&str, Answer); N]) -> Option<Answer> {
    ui.add_space(12.0);
    let mut chosen = None;
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 28.0), Layout::right_to_left(Align::Center), |ui| {
        for (index, (label, answer)) in choices.into_iter().enumerate() {
            let button = Button::new((egui::Atom::grow(), label, egui::Atom::grow())).min_size(vec2(88.0, 28.0));
            if ui.add(if index == 0 { button.fill(ui.visuals().selection.bg_fill) } else { button }).clicked() {
                chosen = Some(answer);
            }
        }
    });
    chosen
}
