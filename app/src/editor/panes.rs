//! Lays out the panels around the open scene, and holds what they remember about it.

use egui::{CentralPanel, Key, Modifiers, Panel, Rangef, TextureId, Ui};

use super::command::{Command, Showing};
use super::panels::drawer::Drawer;
use super::panels::{code, fields, gallery, help, parameters, record, status, timeline, toolbar, viewport, widgets};
use super::recovery::Orphan;
use super::session::Session;
use super::settings::{Folders, Settings};
use super::theme;

const MIN_SIDE_WIDTH: f32 = 220.0;
const MIN_VIEWPORT_WIDTH: f32 = 260.0;

/// What the panels see and change besides the scene.
pub struct Surroundings<'a> {
    pub settings: &'a mut Settings,
    pub orphans: &'a [Orphan],
    pub commands: &'a mut Vec<Command>,
}

#[derive(Clone, Copy, PartialEq)]
enum SideTab {
    Parameters,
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
    side_tab: SideTab,
    is_code_shown: bool,
    is_help_shown: bool,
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
            side_tab: SideTab::Parameters,
            is_code_shown: true,
            is_help_shown: false,
            is_full_screen: false,
            banner: None,
        }
    }

    /// They were on a device that is gone.
    pub fn forget_textures(&mut self) {
        (self.gallery, self.fields, self.drawer.memory, self.timeline) = Default::default();
    }

    pub fn bring_up(&mut self, showing: Showing) {
        self.is_full_screen = match showing {
            Showing::ToggleFullScreen => !self.is_full_screen,
            _ => self.is_full_screen && showing == Showing::HomeView,
        };
        self.is_code_shown |= matches!(showing, Showing::Find | Showing::Place(_));
        match showing {
            Showing::Gallery => self.gallery = Some(Default::default()),
            Showing::Help => self.is_help_shown = true,
            Showing::Record => self.side_tab = SideTab::Record,
            Showing::Find => self.code.open_find(),
            Showing::Place(offset) => self.code.go_to(offset),
            Showing::ToggleCode => self.is_code_shown = !self.is_code_shown,
            Showing::HomeView => self.viewport.go_home(),
            Showing::ToggleFullScreen => {}
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        mut around: Surroundings,
        picture: Option<TextureId>,
        is_asking: bool,
    ) {
        let is_blocked = is_asking || self.gallery.is_some() || self.is_help_shown;
        session.is_profiling = false;
        if self.is_full_screen {
            self.is_full_screen = !ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
        } else {
            self.show_around_viewport(ui, session, &mut around, is_blocked);
        }
        CentralPanel::no_frame().show(ui, |ui| self.viewport.show(ui, session, picture, is_blocked));
        if self.gallery.as_mut().is_some_and(|gallery| !gallery.show(ui, around.commands)) {
            self.gallery = None;
        }
        self.is_help_shown = self.is_help_shown && help::show(ui);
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
        Panel::top("toolbar").frame(theme::bar(ui)).show(ui, |ui| toolbar::show(ui, session, around));
        Panel::bottom("status").frame(theme::bar(ui)).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            self.timeline.show(ui, session, around.settings);
            status::show(ui, session);
        });
        let Surroundings { settings, commands, .. } = around;
        if self.is_code_shown {
            let widths = between(200.0, size.x - MIN_SIDE_WIDTH - MIN_VIEWPORT_WIDTH);
            // Until the user has dragged it, it takes a share of the window, whose new size gives it a new name.
            let wanted = widths.clamp(settings.code_width.unwrap_or(size.x * 0.37));
            let panel = Panel::left(("code", size.x as u32)).default_size(wanted).size_range(widths);
            let is_profiled = self.drawer.shows_profile();
            let shown =
                panel.frame(theme::well(ui)).show(ui, |ui| self.code.show(ui, session, is_blocked, is_profiled));
            let width = shown.response.rect.width().round();
            if (width - wanted).abs() > 1.0 && ui.input(|input| input.pointer.any_down()) {
                settings.code_width = Some(width);
            }
        }
        let widths = between(MIN_SIDE_WIDTH, (ui.available_width() - MIN_VIEWPORT_WIDTH).min(460.0));
        let panel = Panel::right("side").default_size(settings.side_width).size_range(widths).frame(theme::pane(ui));
        settings.side_width = panel.show(ui, |ui| self.show_side(ui, session, commands)).response.rect.width().round();
        let panel = Panel::bottom("drawer").resizable(true).default_size(settings.drawer_height);
        let panel = panel.size_range(between(64.0, size.y * 0.6)).frame(theme::pane(ui));
        let shown = panel.show(ui, |ui| self.drawer.show(ui, session, self.code.cursor(), commands));
        settings.drawer_height = shown.response.rect.height().round();
        if let Some(banner) = self.banner.clone() {
            let shown = Panel::top("banner").frame(theme::pane(ui)).show(ui, |ui| widgets::banner(ui, &banner));
            self.banner.take_if(|_| shown.inner);
        }
        self.fields.show_viewer(ui, session);
    }

    fn show_side(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        let tabs = [(SideTab::Parameters, "Parameters"), (SideTab::Fields, "Fields"), (SideTab::Record, "Record")];
        ui.horizontal(|ui| widgets::tabs(ui, &mut self.side_tab, tabs));
        widgets::scroll_area(tabs[self.side_tab as usize].1).show(ui, |ui| match self.side_tab {
            SideTab::Parameters => parameters::show(ui, session),
            SideTab::Fields => self.fields.show(ui, session, commands),
            SideTab::Record => self.record.show(ui, session, commands),
        });
    }
}

/// A tiling window manager may leave less room than the least that a panel needs.
fn between(least: f32, most: f32) -> Rangef {
    Rangef::new(least, most.max(least))
}
