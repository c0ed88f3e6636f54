//! The bar above the code that lists a name's uses or the text's declarations, or gives a name another.

use std::path::PathBuf;

use egui::{Button, Id, Key, RichText, ScrollArea, TextEdit, Ui};
use vortica_services::analysis::{Uses, outline};

use super::super::icon::{self, Icon};
use super::super::widgets;
use super::Spot;
use crate::editor::background::Waker;
use crate::editor::clerk::Clerk;
use crate::editor::command::Command;
use crate::editor::problem::{Mark, brief};
use crate::editor::session::Session;
use crate::editor::theme;

const LIST_HEIGHT: f32 = 150.0;

/// About the name at a byte of a file. The spot is the scene's, whose names reach into all files.
#[derive(Clone, PartialEq)]
struct Inquiry {
    scene: Spot,
    file: PathBuf,
    new_name: Option<String>,
}

enum State {
    Closed,
    Asking { inquiry: Inquiry, renames: bool },
    Naming { inquiry: Inquiry, name: String, objection: String, is_new: bool },
    Listing { title: String, rows: Vec<(String, Mark)> },
}

pub struct Symbols {
    clerk: Clerk<Inquiry, Result<Uses, String>>,
    state: State,
}

impl Symbols {
    pub fn new(waker: &Waker) -> Symbols {
        let answer = |Inquiry { scene, file, new_name }: &Inquiry| {
            scene.ask(|analysis| {
                let uses =
                    analysis.uses(file, scene.offset).ok_or("the cursor is on no name that the scene declares")?;
                new_name.iter().try_for_each(|name| analysis.check_renaming(&uses, name)).map(|()| uses)
            })
        };
        Symbols { clerk: Clerk::new(waker, answer), state: State::Closed }
    }

    pub fn look_up(&mut self, session: &Session, offset: usize, renames: bool) {
        let scene = Spot { offset, ..Spot::of(&session.document, session, 0) };
        let inquiry = Inquiry { scene, file: session.shown().source().path, new_name: None };
        self.state = State::Asking { inquiry, renames };
    }

    pub fn list_declarations(&mut self, session: &Session) {
        let (text, module) = (&session.shown().text, session.shown_module());
        let rows = outline(text).into_iter().map(|heading| (heading.name, Mark::in_text(module, text, heading.at)));
        self.state = State::Listing { title: "Outline".into(), rows: rows.collect() };
    }

    /// Returns whether the keyboard should go back to the code.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) -> bool {
        if let State::Asking { inquiry, renames } = &self.state
            && let Some(answer) = self.clerk.answer_to(inquiry.clone())
        {
            self.state = after(inquiry.clone(), *renames, answer, session);
            return matches!(self.state, State::Closed);
        }
        if matches!(self.state, State::Closed | State::Asking { .. }) {
            return false;
        }
        let is_closed = theme::bar(ui).show(ui, |ui| self.contents(ui, commands)).inner;
        let is_closed = is_closed || ui.input(|input| input.key_pressed(Key::Escape));
        is_closed.then(|| self.state = State::Closed).is_some()
    }

    /// Returns whether it was closed.
    fn contents(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) -> bool {
        let mut asked = None;
        let is_closed = widgets::from_right(ui, |ui| {
            let is_closed = icon::button(ui, Icon::Close, "Close (Escape)").clicked();
            widgets::from_left(ui, |ui| match &mut self.state {
                State::Naming { inquiry, name, is_new, .. } => {
                    let (label, id) = (ui.label("New name").id, Id::unique("new name"));
                    if std::mem::take(is_new) {
                        super::select(ui, id, name, 0..name.len());
                        ui.memory_mut(|memory| memory.request_focus(id));
                    }
                    let field = ui.add(TextEdit::singleline(name).id(id).font(theme::CODE_FONT)).labelled_by(label);
                    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                    asked = is_entered.then(|| Inquiry { new_name: Some(name.trim().into()), ..inquiry.clone() });
                }
                State::Listing { title, .. } => drop(ui.label(&*title)),
                State::Closed | State::Asking { .. } => {}
            });
            is_closed
        });
        match (&self.state, asked) {
            (_, Some(inquiry)) => self.state = State::Asking { inquiry, renames: true },
            (State::Naming { objection, .. }, _) if !objection.is_empty() => {
                drop(ui.colored_label(theme::ink(ui).error, objection))
            }
            (State::Listing { rows, .. }, _) => list(ui, rows, commands),
            _ => {}
        }
        is_closed
    }
}

fn list(ui: &mut Ui, rows: &[(String, Mark)], commands: &mut Vec<Command>) {
    (ui.spacing_mut().item_spacing.y, ui.spacing_mut().button_padding.y, ui.spacing_mut().interact_size.y) =
        (0.0, 0.0, 18.0);
    let area = ScrollArea::vertical().id_salt("symbols").max_height(LIST_HEIGHT).auto_shrink([false, true]);
    area.show_rows(ui, 18.0, rows.len(), |ui, shown| {
        for (text, mark) in &rows[shown] {
            let row = Button::new(RichText::new(text).monospace()).frame_when_inactive(false).truncate();
            commands.extend(ui.add(row).clicked().then(|| Command::GoTo(mark.clone())));
        }
    });
}

fn after(inquiry: Inquiry, renames: bool, answer: &Result<Uses, String>, session: &mut Session) -> State {
    let naming = |inquiry, name: &str, objection: &str| State::Naming {
        inquiry,
        name: name.into(),
        objection: objection.into(),
        is_new: true,
    };
    match (answer, inquiry.new_name.clone()) {
        (Err(why), Some(name)) => return naming(inquiry, &name, why),
        (Err(why), None) => session.notice = Some(why.clone()),
        (Ok(uses), Some(name)) => session.notice = rename(session, uses, &name).err(),
        (Ok(uses), None) if renames => return naming(inquiry, uses.name(), ""),
        (Ok(uses), None) => {
            let row = |&span| {
                let place = uses.sources.locate(span);
                let line = uses.sources.file(span).text.lines().nth(place.line - 1)?;
                Some((format!("{}  {}", brief(&place), line.trim()), Mark::new(span, &uses.sources)?))
            };
            let title = format!("{} places name {}", uses.spans.len(), uses.name());
            return State::Listing { title, rows: uses.spans.iter().filter_map(row).collect() };
        }
    }
    State::Closed
}

fn rename(session: &mut Session, uses: &Uses, name: &str) -> Result<(), String> {
    let mut texts = Vec::new();
    for (path, text) in uses.replaced(name) {
        let file = uses.sources.files.iter().position(|file| file.path == path).expect("the uses are in these files");
        let position = if file == 0 { 0 } else { 1 + session.open_module(path).map_err(|error| error.to_string())? };
        if session.documents().nth(position).is_none_or(|document| document.text != uses.sources.files[file].text) {
            return Err("the text changed meanwhile, so nothing was renamed".into());
        }
        texts.push((position, text));
    }
    texts
        .into_iter()
        .for_each(|(position, text)| session.documents_mut().nth(position).expect("it is open").replace_text(text));
    session.note_dragging();
    Ok(())
}
