//! Holds the open scene, and carries out commands without ever losing unsaved work unasked.

mod departure;

use std::path::{Path, PathBuf};
use std::time::Instant;

use egui::{TextureId, Theme, Ui};
use vortica_files::unused_path;
use vortica_runtime::{Backend, Engine, Options};
use vortica_services::Canvas;

use self::departure::{Departure, Goal};
use super::command::{Command, Showing};
use super::document::Document;
use super::file_dialog::{Choice, FileDialog, Purpose};
use super::panels::question::{Answer, Question};
use super::panes::{Panes, Surroundings};
use super::recovery::{self, Orphan, Recovery};
use super::runner::Order;
use super::session::{Services, Session};
use super::settings::{Folders, Settings};
use crate::scene_source::SceneSource;

/// What the editor is started with.
pub struct Opening {
    pub source: SceneSource,
    /// Whether the user chose it.
    pub is_named: bool,
    /// Whether the picture fills the window at first.
    pub is_staged: bool,
    /// Its overrides and data files are for this scene only.
    pub options: Options,
}

pub struct Workbench {
    /// For scenes opened later.
    options: Options,
    pub(super) session: Session,
    panes: Panes,
    settings: Settings,
    /// As on disk. None if that file must be left alone.
    stored_settings: Option<Settings>,
    folders: Folders,
    recovery: Recovery,
    /// One for each of the session's modules.
    module_recoveries: Vec<Recovery>,
    orphans: Vec<Orphan>,
    question: Option<Question>,
    dialog: Option<FileDialog>,
    departure: Option<Departure>,
    has_quit: bool,
    wants_new_device: bool,
}

impl Workbench {
    pub fn new(
        Opening { source, is_named, is_staged, options }: Opening,
        services: Services,
        folders: Folders,
    ) -> Workbench {
        let (loaded, mut orphans) = (Settings::load(&folders), recovery::orphans(&folders.recovery));
        let path = if source.is_built_in { Some(source.path.clone()) } else { std::path::absolute(&source.path).ok() };
        let orphan =
            orphans.iter().position(|it| !is_named || Some(&it.draft.path) == path.as_ref()).map(|k| orphans.remove(k));
        let later = Options { overrides: Vec::new(), loads: Vec::new(), ..options.clone() };
        let document =
            orphan.as_ref().map_or_else(|| Document::new(source), |it| Document::recovered(it.draft.clone()));
        let session = Session::new(
            document,
            if is_named || orphan.is_none() { options } else { later.clone() },
            &services,
            orphan.is_none(),
        );
        let mut workbench = Workbench {
            options: later,
            panes: Panes::new(&session, &folders),
            session,
            settings: loaded.clone().unwrap_or_default(),
            stored_settings: loaded.clone().ok(),
            recovery: Recovery::new(&folders.recovery),
            module_recoveries: Vec::new(),
            folders,
            orphans,
            question: loaded.err().map(|reason| Question::Failure { heading: "The settings were not read", reason }),
            dialog: None,
            departure: None,
            has_quit: false,
            wants_new_device: false,
        };
        workbench.panes.is_staged = is_staged && orphan.is_none();
        workbench.settle_in(orphan);
        workbench
    }

    /// What follows the opening of a scene.
    fn settle_in(&mut self, recovered: Option<Orphan>) {
        self.session.runner.order(Order::Budget(self.settings.rewind_bytes()));
        if let Some(file) = self.session.document.file() {
            self.settings.note_file(file);
            self.session.consent.allowed = self.settings.files_allowed_for(file);
        }
        if let Some(orphan) = recovered {
            self.orphans.retain(|other| other.draft != orphan.draft);
            self.recovery.adopt(orphan);
            self.session.read_file();
            self.panes.banner =
                Some("Vortica did not close properly. This is the text that was unsaved; F6 runs it.".into());
        }
    }

    pub fn title(&self) -> String {
        let is_unsaved = self.session.documents().any(Document::is_unsaved);
        format!("{}{} — Vortica", if is_unsaved { "*" } else { "" }, self.session.document.name())
    }

    pub fn picture(&self) -> Option<&Canvas> {
        self.session.picture.as_ref()
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub fn is_full_screen(&self) -> bool {
        self.panes.is_full_screen
    }

    pub fn dress(&self, context: &egui::Context) {
        super::theme::install(context);
        context.set_zoom_factor(self.settings.zoom);
        context.set_theme(if self.settings.is_light { Theme::Light } else { Theme::Dark });
    }

    /// Whether the user has asked for that since this was last called.
    pub fn take_wish_for_new_device(&mut self) -> bool {
        std::mem::take(&mut self.wants_new_device)
    }

    /// `losses` counts the devices that were lost in quick succession. A second falls to the CPU, and a third pauses.
    pub fn replace_engine(&mut self, engine: Engine, losses: usize) {
        let backend = if losses >= 2 { Backend::Cpu } else { self.session.services.engine.backend() };
        let from = self.session.past.latest.as_ref().map_or("its start".into(), |it| format!("frame {}", it.frame()));
        self.session.replace_engine(engine.with_backend(backend), losses < 3);
        self.session.runner.order(Order::Budget(self.settings.rewind_bytes()));
        self.panes.forget_textures();
        let place = if losses >= 2 { " on the CPU" } else { "" };
        self.panes.banner = Some(format!("The graphics device was restarted. The scene goes on from {from}{place}."));
    }

    /// Takes in the threads' news. Returns whether there is anything new to show.
    pub fn receive(&mut self) -> bool {
        let chosen = self.dialog.as_ref().and_then(|dialog| Some((dialog.purpose.clone(), dialog.take_choice()?)));
        let has_news = chosen.is_some() | self.session.services.waker.take_redraw();
        if let Some((purpose, choice)) = chosen {
            self.dialog = None;
            match choice {
                Choice::File(path) => self.use_file(purpose, &path),
                Choice::Cancelled => self.departure = None,
                Choice::NoDialog => self.question = Some(Question::path(purpose, &self.session.document)),
            }
        }
        let has_news = self.session.receive() | has_news;
        self.resume_departure();
        has_news
    }

    pub fn next_deadline(&mut self) -> Option<Instant> {
        self.session.next_deadline()
    }

    pub fn show(&mut self, ui: &mut Ui, picture: Option<TextureId>) {
        if let Some(reason) = self.session.failure.take_if(|_| self.question.is_none()) {
            self.fail("That did not work", reason);
        }
        let is_asking = self.question.is_some() || self.question_of_session().is_some();
        let mut commands = if is_asking { Vec::new() } else { Command::take_pressed(ui.ctx()) };
        let around = Surroundings { settings: &mut self.settings, orphans: &self.orphans, commands: &mut commands };
        self.panes.show(ui, &mut self.session, around, picture, is_asking);

        let mut standing = self.question_of_session();
        let is_meant = |document: &&Document| match self.question.as_ref().or(standing.as_ref()) {
            Some(Question::Conflict) => document.has_conflict(),
            Some(Question::Unsaved) => document.is_unsaved(),
            _ => true,
        };
        let document = self.session.documents().find(is_meant).unwrap_or(&self.session.document);
        let answer = self.question.as_mut().or(standing.as_mut()).and_then(|it| it.show(ui.ctx(), document));
        if answer.is_some() || !commands.is_empty() {
            ui.ctx().request_repaint();
        }
        answer.into_iter().for_each(|answer| self.accept(answer));
        commands.into_iter().for_each(|command| self.obey(command));
        self.keep_draft();
        self.settings.zoom = ui.ctx().zoom_factor();
        if !ui.input(|input| input.pointer.any_down()) {
            self.store_settings();
        }
    }

    /// One that stands for as long as its cause does.
    fn question_of_session(&self) -> Option<Question> {
        let outside_files = || self.session.consent.question().map(|files| Question::OutsideFiles(files.into()));
        self.session.documents().any(Document::has_conflict).then_some(Question::Conflict).or_else(outside_files)
    }

    fn keep_draft(&mut self) {
        let count = self.session.modules.len().max(self.module_recoveries.len());
        self.module_recoveries.resize_with(count, || Recovery::new(&self.folders.recovery));
        for (position, recovery) in [&mut self.recovery].into_iter().chain(&mut self.module_recoveries).enumerate() {
            recovery.keep(self.session.documents().nth(position).and_then(Document::draft).filter(|_| !self.has_quit));
            if let Some(error) = recovery.take_failure() {
                self.session.notice = Some(format!("unsaved text would not survive a crash: {error}"));
            }
        }
    }

    fn store_settings(&mut self) {
        let Some(stored) = self.stored_settings.as_mut().filter(|stored| **stored != self.settings) else { return };
        stored.clone_from(&self.settings);
        if let Err(error) = self.settings.save(&self.folders) {
            self.session.notice = Some(format!("the settings were not saved: {error}"));
        }
    }

    pub fn obey(&mut self, command: Command) {
        let session = &mut self.session;
        match command {
            Command::New => self.ask_to_depart(Goal::Open(SceneSource::starter())),
            Command::Browse(purpose) => self.browse(purpose),
            Command::OpenFile(path) => self.use_file(Purpose::Open, &path),
            Command::OpenSource(source) => self.ask_to_depart(Goal::Open(source)),
            Command::Recover(orphan) => self.ask_to_depart(Goal::Recover(orphan)),
            Command::Save => self.save(),
            Command::Screenshot => {
                let name = format!("{}-{}.png", session.document.stem(), session.frame);
                session.runner.order(Order::Screenshot(unused_path(&self.panes.record.folder().join(name))));
            }
            Command::Record { capture, seconds, from_start } => {
                self.ask_to_depart(Goal::Order(Order::Record { capture, seconds, from_start }));
            }
            Command::Quit => self.ask_to_depart(Goal::Quit),
            Command::Reload => session.reload(),
            Command::TogglePlay if session.can_run() => session.runner.set_playing(!session.is_running()),
            Command::Step if session.can_run() => session.runner.step(),
            Command::TogglePlay | Command::Step => {}
            Command::StepBack => session.runner.order(Order::StepBack),
            Command::Seek(frame) => session.runner.order(Order::Seek(frame)),
            Command::Edit(edit) => self.panes.edit(edit, session),
            Command::GoTo(mark) => self.panes.go_to(&mark, session),
            Command::Reset => session.runner.reset(),
            Command::FindNan => session.runner.order(Order::FindNan),
            Command::AddCameraKey => {
                // The key holds what the user had moved the camera by.
                if session.add_camera_key() {
                    self.panes.bring_up(Showing::HomeView);
                }
            }
            Command::SetBackend(backend) => session.set_backend(backend),
            Command::RestartDevice => self.wants_new_device = true,
            Command::Show(showing) => self.panes.bring_up(showing),
        }
    }

    fn accept(&mut self, answer: Answer) {
        self.question = None;
        match answer {
            Answer::Save => self.save(),
            Answer::SaveTake => self.browse(Purpose::SaveTake),
            Answer::Discard(stake) => self.give_up(stake),
            Answer::AllowFiles => {
                self.session.allow_outside_files();
                if let Some(file) = self.session.document.file() {
                    self.settings.allow_files_for(file, &self.session.consent.allowed);
                }
            }
            Answer::RefuseFiles => self.session.consent.refuse(),
            Answer::Cancel => self.departure = None,
            Answer::EndTask(order) => self.end_task(order),
            Answer::Keep(winner) => self.session.resolve_conflict(winner),
            Answer::File(purpose, path) => self.use_file(purpose, &path),
        }
    }

    fn browse(&mut self, purpose: Purpose) {
        let Session { document, services, .. } = &self.session;
        match self.dialog {
            None => self.dialog = Some(FileDialog::show(purpose, document, services.waker.clone())),
            Some(_) => self.fail("A file dialog is already open", "Close it, then try again.".into()),
        }
    }

    pub(super) fn use_file(&mut self, purpose: Purpose, path: &Path) {
        match purpose {
            Purpose::Open if vortica_services::data_files::is_data(path) => {
                if let Err(error) = self.session.add_data_file(path) {
                    self.fail("The file was not added", error);
                }
            }
            Purpose::Open => match SceneSource::find(path) {
                Ok(source) => self.ask_to_depart(Goal::Open(source)),
                Err(error) => self.fail("The file was not opened", format!("{error:#}")),
            },
            Purpose::Save if let Err(reason) = self.session.save_modules() => {
                self.fail("A used file was not saved", reason)
            }
            Purpose::Save => {
                let is_renamed = self.session.document.file() != Some(path);
                if let Err(error) = self.session.save_to(path) {
                    return self.fail("The scene was not saved", format!("cannot write {}: {error}", path.display()));
                }
                if is_renamed {
                    self.panes.record = self.panes.record.turned_to(&self.session.document, &self.folders);
                }
                self.settings.note_file(path);
                self.go_on_departing();
            }
            Purpose::Export(name) => self.session.runner.order(Order::Export(name, path.into())),
            Purpose::Capture(_) => self.panes.record.set_path(path),
            Purpose::OpenTake => {
                self.panes.bring_up(Showing::Record);
                self.ask_to_depart(Goal::Order(Order::LoadTake(path.into())));
            }
            Purpose::SaveTake => {
                let Session { take, runner, .. } = &mut self.session;
                take.iter().for_each(|take| runner.order(Order::SaveTake(take.clone(), path.into())));
                self.go_on_departing();
            }
            Purpose::SavePlots => {
                self.session.runner.order(Order::SavePlots(self.session.charts.0.clone(), path.into()))
            }
            Purpose::SavePage => self.session.runner.order(Order::SavePage(path.into())),
            Purpose::OpenCheckpoint => self.session.runner.order(Order::LoadCheckpoint(path.into())),
            Purpose::SaveCheckpoint => self.session.runner.order(Order::SaveCheckpoint(path.into())),
        }
    }

    fn save(&mut self) {
        // The watcher may not have told of the latest change yet.
        self.session.read_file();
        match self.session.document.file().map(PathBuf::from) {
            None => self.browse(Purpose::Save),
            Some(_) if self.session.documents().any(Document::has_conflict) => self.departure = None,
            Some(path) if self.session.file_trouble.is_some() => self.question = Some(Question::Unreadable(path)),
            Some(path) => self.use_file(Purpose::Save, &path),
        }
    }

    fn fail(&mut self, heading: &'static str, reason: String) {
        self.departure = None;
        self.question = Some(Question::Failure { heading, reason });
    }
}
