//! Lays out the panels around the open scene, and holds what they remember about it.

use egui::{CentralPanel, Key, Modifiers, Panel, Rangef, TextureId, Ui};

use super::command::{Command, Showing};
use super::edit::Edit;
use super::panels::drawer::Drawer;
use super::panels::sketch::Sketch;
use super::panels::stage::Stage;
use super::panels::viewport::Presentation;
use super::panels::{code, fields, gallery, help, parameters, record, status, timeline, toolbar, viewport, widgets};
use super::problem::Mark;
use super::recovery::Orphan;
use super::runner::Task;
use super::session::Session;
use super::settings::{Folders, Settings};
use super::theme;

const MIN_SIDE_WIDTH: f32 = 220.0;
const MIN_VIEWPORT_WIDTH: f32 = 260.0;
/// Of the window's width, until the user has dragged it. It leaves a picture of 16:9 two fifths of the window.
const CODE_SHARE: f32 = 0.335;

/// What the panels see and change besides the scene.
pub struct Surroundings<'a> {
    pub settings: &'a mut Settings,
    pub orphans: &'a [Orphan],
    pub commands: &'a mut Vec<Command>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Fields,
    Record,
}

pub struct Panes {
    code: code::CodePane,
    drawer: Drawer,
    viewport: viewport::ViewportPane,
    fields: fields::FieldsPane,
    timeline: timeline::Timeline,
    gallery: Option<gallery::Gallery>,
    pub record: record::RecordPane,
    stage: Stage,
    side: Option<Side>,
    help: Option<help::Help>,
    is_code_shown: bool,
    /// Whether the picture fills the window.
    pub is_staged: bool,
    pub is_full_screen: bool,
    /// Stands above the picture until it is dismissed.
    pub banner: Option<String>,
}

impl Panes {
    pub fn new(session: &Session, folders: &Folders) -> Panes {
        Panes {
            code: code::CodePane::new(&session.services.waker),
            drawer: Drawer::new(&session.services),
            viewport: Default::default(),
            fields: Default::default(),
            timeline: Default::default(),
            gallery: None,
            record: record::RecordPane::new(&session.document, folders),
            stage: Stage::default(),
            side: None,
            help: None,
            is_code_shown: true,
            is_staged: false,
            is_full_screen: false,
            banner: None,
        }
    }

    /// For another scene. What is not about the scene stays.
    pub fn turn_to(&mut self, session: &Session, folders: &Folders) {
        let record = self.record.turned_to(&session.document, folders);
        let Panes { side, is_code_shown, is_staged, is_full_screen, .. } = *self;
        *self = Panes { record, side, is_code_shown, is_staged, is_full_screen, ..Panes::new(session, folders) };
    }

    /// They were on a device that is gone.
    pub fn forget_textures(&mut self) {
        (self.gallery, self.fields, self.drawer.memory, self.timeline) = Default::default();
    }

    pub fn bring_up(&mut self, showing: Showing) {
        match showing {
            Showing::Gallery => self.gallery = Some(Default::default()),
            Showing::Help => self.help = Some(Default::default()),
            Showing::Record => self.side = Some(Side::Record),
            Showing::Find => self.code.open_find(),
            Showing::Editor => {}
            Showing::ToggleCode => self.is_code_shown = self.is_staged || !self.is_code_shown,
            Showing::HomeView => self.viewport.go_home(),
            Showing::ToggleFullScreen => {
                (self.is_full_screen, self.is_staged) = (!self.is_full_screen, !self.is_full_screen)
            }
        }
        self.is_code_shown |= showing == Showing::Find;
        if matches!(showing, Showing::Record | Showing::Find | Showing::Editor | Showing::ToggleCode) {
            (self.is_full_screen, self.is_staged) = (false, false);
        }
    }

    fn bring_up_code(&mut self) {
        self.bring_up(Showing::Editor);
        self.is_code_shown = true;
    }

    pub fn go_to(&mut self, mark: &Mark, session: &mut Session) {
        if session.show_tab(mark.module.as_deref()) {
            self.bring_up_code();
            self.code.go_to(mark.range_in(&session.shown().text).start);
        }
    }

    pub fn edit(&mut self, edit: Edit, session: &mut Session) {
        match edit {
            Edit::Undo | Edit::Redo => {
                session.undo(edit == Edit::Redo).into_iter().for_each(|end| self.code.follow_change(end))
            }
            Edit::Format => session.format(),
            _ => {
                self.bring_up_code();
                self.code.edit(edit);
            }
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        mut around: Surroundings,
        texture: Option<TextureId>,
        is_asking: bool,
    ) {
        let is_blocked = is_asking || self.gallery.is_some() || self.help.is_some();
        session.is_profiling = false;
        let leaves_stage = |ui: &Ui| ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
        if self.is_staged && !is_blocked && !self.viewport.sketch.is_drawing() && leaves_stage(ui) {
            self.bring_up(Showing::Editor);
        }
        if self.is_staged {
            self.stage.show(ui, session, &mut self.viewport.sketch, around.commands);
        } else {
            self.show_around_viewport(ui, session, &mut around, is_blocked);
        }
        let is_recording = session.task.is_some_and(|progress| progress.task == Task::Recording);
        let aspect =
            (is_recording || (self.side == Some(Side::Record) && !self.is_staged)).then(|| self.record.aspect());
        let shown = Presentation { texture, is_blocked, aspect, has_readouts: !self.is_staged };
        CentralPanel::no_frame().show(ui, |ui| self.viewport.show(ui, session, shown, around.commands));
        self.gallery.take_if(|gallery| !gallery.show(ui, around.commands));
        self.help.take_if(|help| !help.show(ui));
        session.runner.set_interest(std::mem::take(&mut session.queries), session.is_profiling);
    }

    fn show_around_viewport(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        around: &mut Surroundings,
        is_blocked: bool,
    ) {
        let size = ui.available_size();
        Panel::top("toolbar").frame(theme::bar(ui)).show(ui, |ui| toolbar::show(ui, session, around, &mut self.side));
        Panel::bottom("status").frame(theme::bar(ui)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            self.timeline.show(ui, session, around.settings);
            status::show(ui, session);
        });
        if self.is_code_shown {
            self.show_code(ui, session, around, is_blocked);
        }
        if let Some(side) = self.side {
            self.show_side(ui, side, session, around);
        }
        let heights = between(48.0, size.y * 0.6);
        let panel = Panel::bottom("controls").resizable(true).default_size(around.settings.controls_height);
        let shown = panel.size_range(heights).frame(theme::pane(ui)).show(ui, |ui| {
            // With no code, the drawer has no other place.
            if !self.is_code_shown {
                let panel = Panel::right("drawer beside").default_size(ui.available_width() * 0.36);
                panel
                    .frame(theme::pane(ui))
                    .show(ui, |ui| self.drawer.show(ui, session, self.code.cursor(), around.commands));
            }
            widgets::scroll_area("parameters").show(ui, |ui| parameters::show(ui, session));
        });
        around.settings.controls_height = shown.response.rect.height().round();
        if let Some(banner) = self.banner.clone() {
            let shown = Panel::top("banner").frame(theme::pane(ui)).show(ui, |ui| widgets::banner(ui, &banner));
            self.banner.take_if(|_| shown.inner);
        }
        if Sketch::has_palette(session) {
            Panel::top("palette").frame(theme::bar(ui)).show(ui, |ui| self.viewport.sketch.show_palette(ui, session));
        }
        self.fields.show_viewer(ui, session);
    }

    fn show_code(&mut self, ui: &mut Ui, session: &mut Session, around: &mut Surroundings, is_blocked: bool) {
        let size = ui.available_size();
        let widths = between(200.0, size.x - MIN_SIDE_WIDTH - MIN_VIEWPORT_WIDTH);
        // Until the user has dragged it, it takes a share of the window, whose new size gives it a new name.
        let wanted = widths.clamp(around.settings.code_width.unwrap_or(size.x * CODE_SHARE));
        let panel = Panel::left(("code", size.x as u32)).default_size(wanted).size_range(widths);
        let shown = panel.frame(theme::well(ui)).show(ui, |ui| {
            let panel = Panel::bottom("drawer").resizable(true).default_size(around.settings.drawer_height);
            let panel = panel.size_range(between(64.0, size.y * 0.7)).frame(theme::pane(ui));
            let shown = panel.show(ui, |ui| self.drawer.show(ui, session, self.code.cursor(), around.commands));
            around.settings.drawer_height = shown.response.rect.height().round();
            let look =
                code::Look { is_blocked, is_profiled: self.drawer.shows_profile(), wraps: around.settings.wraps_lines };
            self.code.show(ui, session, look, around.commands);
        });
        let width = shown.response.rect.width().round();
        if (width - wanted).abs() > 1.0 && ui.input(|input| input.pointer.any_down()) {
            around.settings.code_width = Some(width);
        }
    }

    fn show_side(&mut self, ui: &mut Ui, side: Side, session: &mut Session, around: &mut Surroundings) {
        let widths = between(MIN_SIDE_WIDTH, (ui.available_width() - MIN_VIEWPORT_WIDTH).min(460.0));
        let panel = Panel::right("side").default_size(around.settings.side_width).size_range(widths);
        let shown = panel.frame(theme::pane(ui)).show(ui, |ui| match side {
            Side::Fields => {
                widgets::scroll_area("fields").show(ui, |ui| self.fields.show(ui, session, around.commands))
            }
            Side::Record => {
                widgets::scroll_area("record").show(ui, |ui| self.record.show(ui, session, around.commands))
            }
        });
        around.settings.side_width = shown.response.rect.width().round();
    }
}

/// A tiling window manager may leave less room than the least that a panel needs.
fn between(least: f32, most: f32) -> Rangef {
    Rangef::new(least, most.max(least))
}
