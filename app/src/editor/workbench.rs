//! Lays out the panels around the open scene, and carries out commands without ever losing unsaved text unasked.

use std::path::{Path, PathBuf};
use std::time::Instant;

use egui::{CentralPanel, Panel, Rangef, TextureId, Ui};
use vortica_runtime::{Canvas, Options};

use super::background;
use super::command::Command;
use super::file_dialog::{Choice, FileDialog, Purpose};
use super::panels::question::{Answer, Question};
use super::panels::{code, console, parameters, status, toolbar, viewport};
use super::session::{Services, Session};
use super::theme;
use crate::scene_source::SceneSource;

const MIN_PARAMETERS_WIDTH: f32 = 200.0;
const MIN_VIEWPORT_WIDTH: f32 = 260.0;

/// Something that closes the open scene.
enum Departure {
    Open(SceneSource),
    Quit,
}

/// What the panels remember about the open scene.
#[derive(Default)]
struct Panes {
    code: code::CodePane,
    console: console::ConsolePane,
    viewport: viewport::ViewportPane,
}

pub struct Workbench {
    services: Services,
    /// For scenes opened later: as at the start, but without overrides.
    options: Options,
    session: Session,
    panes: Panes,
    is_code_shown: bool,
    question: Option<Question>,
    dialog: Option<FileDialog>,
    /// Waits for the text to be saved or given up.
    departure: Option<Departure>,
    has_quit: bool,
}

impl Workbench {
    pub fn new(source: SceneSource, options: Options, services: Services) -> Workbench {
        Workbench {
            session: Session::new(source, options.clone(), &services),
            services,
            options: Options { overrides: Vec::new(), ..options },
            panes: Panes::default(),
            is_code_shown: true,
            question: None,
            dialog: None,
            departure: None,
            has_quit: false,
        }
    }

    pub fn title(&self) -> String {
        let document = &self.session.document;
        format!("{}{} — Vortica", if document.is_unsaved() { "*" } else { "" }, document.name())
    }

    pub fn picture(&self) -> Option<&Canvas> {
        self.session.picture.as_ref()
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Takes in the threads' news. Returns whether there is anything new to show.
    pub fn receive(&mut self) -> bool {
        let chosen = self.dialog.as_ref().and_then(|dialog| Some((dialog.purpose, dialog.take_choice()?)));
        let Some((purpose, choice)) = chosen else { return self.session.receive() };
        self.dialog = None;
        match choice {
            Choice::File(path) => self.use_file(purpose, &path),
            Choice::Cancelled => self.departure = None,
            Choice::NoDialog => self.question = Some(Question::path(purpose, &self.session.document)),
        }
        self.session.receive();
        true
    }

    pub fn next_deadline(&mut self) -> Option<Instant> {
        self.session.next_deadline()
    }

    pub fn show(&mut self, ui: &mut Ui, picture: Option<TextureId>) {
        let is_asking = self.question.is_some() || self.session.document.has_conflict();
        let mut commands = if is_asking { Vec::new() } else { Command::take_pressed(ui.ctx()) };
        let (session, panes) = (&mut self.session, &mut self.panes);
        let size = ui.available_size();
        Panel::top("toolbar").frame(theme::bar()).show(ui, |ui| toolbar::show(ui, session, &mut commands));
        Panel::bottom("status").frame(theme::bar()).show(ui, |ui| status::show(ui, session));
        if self.is_code_shown {
            let widest = size.x - MIN_PARAMETERS_WIDTH - MIN_VIEWPORT_WIDTH;
            let code = Panel::left("code").default_size(size.x * 0.37).size_range(between(200.0, widest));
            code.frame(theme::well()).show(ui, |ui| panes.code.show(ui, session, is_asking));
        }
        let widest = (ui.available_width() - MIN_VIEWPORT_WIDTH).min(420.0);
        let parameters =
            Panel::right("parameters").default_size(244.0).size_range(between(MIN_PARAMETERS_WIDTH, widest));
        parameters.frame(theme::pane()).show(ui, |ui| parameters::show(ui, session));
        let console =
            Panel::bottom("console").resizable(true).default_size(150.0).size_range(between(64.0, size.y * 0.5));
        if let Some(offset) = console.frame(theme::pane()).show(ui, |ui| panes.console.show(ui, session)).inner {
            panes.code.go_to(offset);
            self.is_code_shown = true;
            ui.ctx().request_repaint();
        }
        CentralPanel::no_frame().show(ui, |ui| panes.viewport.show(ui, session, picture, is_asking));

        let answer = match &mut self.question {
            Some(question) => question.show(ui.ctx(), &session.document),
            None if session.document.has_conflict() => Question::Conflict.show(ui.ctx(), &session.document),
            None => None,
        };
        if answer.is_some() || !commands.is_empty() {
            ui.ctx().request_repaint();
        }
        if let Some(answer) = answer {
            self.accept(answer);
        }
        commands.into_iter().for_each(|command| self.obey(command));
    }

    pub fn obey(&mut self, command: Command) {
        let session = &mut self.session;
        match command {
            Command::Browse => self.browse(Purpose::Open),
            Command::OpenFile(path) => self.use_file(Purpose::Open, &path),
            Command::OpenSource(source) => self.ask_to_depart(Departure::Open(source)),
            Command::Save => self.save(),
            Command::SaveAs => self.browse(Purpose::Save),
            Command::Quit => self.ask_to_depart(Departure::Quit),
            Command::Reload => session.reload(),
            Command::TogglePlay if session.can_run() => session.runner.set_playing(!session.is_running()),
            Command::Step if session.can_run() => session.runner.step(),
            Command::TogglePlay | Command::Step => {}
            Command::Reset => session.runner.reset(),
            Command::ToggleCode => self.is_code_shown = !self.is_code_shown,
        }
    }

    fn accept(&mut self, answer: Answer) {
        self.question = None;
        match answer {
            Answer::Save => self.save(),
            Answer::Discard => self.depart(),
            Answer::Cancel => self.departure = None,
            Answer::Keep(winner) => self.session.resolve_conflict(winner),
            Answer::File(purpose, path) => self.use_file(purpose, &path),
        }
    }

    fn browse(&mut self, purpose: Purpose) {
        match self.dialog {
            None => self.dialog = Some(FileDialog::show(purpose, &self.session.document, self.services.waker.clone())),
            Some(_) => self.fail("A file dialog is already open", "Close it, then try again.".into()),
        }
    }

    fn use_file(&mut self, purpose: Purpose, path: &Path) {
        match purpose {
            Purpose::Open => match SceneSource::find(path) {
                Ok(source) => self.ask_to_depart(Departure::Open(source)),
                Err(error) => self.fail("The file was not opened", format!("{error:#}")),
            },
            Purpose::Save => match self.session.save_to(path) {
                Ok(()) => self.depart(),
                Err(error) => self.fail("The scene was not saved", format!("cannot write {}: {error}", path.display())),
            },
        }
    }

    fn save(&mut self) {
        // The watcher may not have told of the latest change yet.
        self.session.read_file();
        match self.session.document.file().map(PathBuf::from) {
            None => self.browse(Purpose::Save),
            Some(_) if self.session.document.has_conflict() => self.departure = None,
            Some(path) => self.use_file(Purpose::Save, &path),
        }
    }

    fn fail(&mut self, heading: &'static str, reason: String) {
        self.departure = None;
        self.question = Some(Question::Failure { heading, reason });
    }

    fn ask_to_depart(&mut self, departure: Departure) {
        self.departure = Some(departure);
        if self.session.document.is_unsaved() {
            self.question = Some(Question::Unsaved);
        } else {
            self.depart();
        }
    }

    fn depart(&mut self) {
        match self.departure.take() {
            Some(Departure::Open(source)) => {
                let session = Session::new(source, self.options.clone(), &self.services);
                let closed = std::mem::replace(&mut self.session, session);
                // Dropping a session waits for its threads.
                background::spawn("closing", || drop(closed));
                // A question or a dialog that is still open was about the old scene.
                (self.panes, self.question, self.dialog) = (Panes::default(), None, None);
            }
            Some(Departure::Quit) => self.has_quit = true,
            None => {}
        }
    }
}

/// A tiling window manager may leave less room than the least that a panel needs.
fn between(least: f32, most: f32) -> Rangef {
    Rangef::new(least, most.max(least))
}
