//! Records the live run, and renders a take again.

use std::path::{Path, PathBuf};

use egui::{ComboBox, DragValue, Grid, Label, RichText, TextEdit, Ui};
use vortica_capture::Quality;
use vortica_files::unused_path;
use vortica_runtime::FRAMES_A_SECOND;

use super::widgets;
use crate::editor::command::Command;
use crate::editor::document::Document;
use crate::editor::file_dialog::Purpose;
use crate::editor::runner::{Capture, Order};
use crate::editor::session::Session;
use crate::editor::settings::Folders;
use crate::editor::theme;
use crate::studio::Specification;

const FORMATS: [&str; 5] = ["mp4", "webm", "gif", "apng", "png"];
const SIZES: [[u32; 2]; 5] = [[640, 360], [1280, 720], [1920, 1080], [3840, 2160], [1080, 1080]];
const MAX_SIDE: u32 = 8192;

pub struct RecordPane {
    folder: PathBuf,
    stem: String,
    format: usize,
    size: [u32; 2],
    every: u32,
    samples: u32,
    quality: Quality,
    is_transparent: bool,
    seconds: f64,
    is_from_start: bool,
}

impl RecordPane {
    pub fn new(document: &Document, folders: &Folders) -> RecordPane {
        let beside =
            document.file().and_then(|file| std::path::absolute(file).ok()).map(|file| file.with_file_name(""));
        let folder = beside.unwrap_or_else(|| folders.captures.clone());
        RecordPane {
            folder,
            stem: document.stem(),
            format: 0,
            size: SIZES[1],
            every: 1,
            samples: 1,
            quality: Quality::DEFAULT,
            is_transparent: false,
            seconds: 10.0,
            is_from_start: false,
        }
    }

    /// The same settings, for the folder and the name of another scene.
    pub fn turned_to(&self, document: &Document, folders: &Folders) -> RecordPane {
        let RecordPane { folder, stem, .. } = RecordPane::new(document, folders);
        RecordPane { folder, stem, ..*self }
    }

    /// Width over height.
    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn set_path(&mut self, path: &Path) {
        let extension = path.extension().unwrap_or_default();
        self.format = FORMATS.iter().position(|format| extension.eq_ignore_ascii_case(format)).unwrap_or(self.format);
        (self.folder, self.stem) =
            (path.with_file_name(""), path.file_stem().unwrap_or_default().to_string_lossy().into());
    }

    fn capture(&self) -> Capture {
        let path = match FORMATS[self.format] {
            "png" => unused_path(&self.folder.join(&self.stem)).join("%04d.png"),
            format => unused_path(&self.folder.join(format!("{}.{format}", self.stem))),
        };
        let specification = Specification {
            size: self.size,
            fps: FRAMES_A_SECOND / f64::from(self.every),
            samples: self.samples,
            is_transparent: self.is_transparent && self.has_alpha(),
            quality: self.is_video().then_some(self.quality),
        };
        Capture { path, specification, every: self.every }
    }

    fn is_video(&self) -> bool {
        matches!(FORMATS[self.format], "mp4" | "webm")
    }

    fn has_alpha(&self) -> bool {
        matches!(FORMATS[self.format], "png" | "apng")
    }

    /// The rows that say how fine the pictures are.
    fn fineness(&mut self, ui: &mut Ui, width: f32) {
        let label = ui.label("Samples");
        let menu = ComboBox::from_id_salt("samples").width(width).selected_text(self.samples.to_string());
        let choices =
            |ui: &mut Ui| [1, 4, 9, 16].map(|count| ui.selectable_value(&mut self.samples, count, count.to_string()));
        menu.show_ui(ui, choices).response.labelled_by(label.id);
        ui.end_row();
        if self.is_video() {
            let (label, chosen) = (ui.label("Quality"), Quality::NAMED.iter().find(|(_, it)| *it == self.quality));
            let menu =
                ComboBox::from_id_salt("quality").width(width).selected_text(chosen.map_or("", |(name, _)| name));
            let choices =
                |ui: &mut Ui| Quality::NAMED.map(|(name, it)| ui.selectable_value(&mut self.quality, it, name));
            menu.show_ui(ui, choices).response.labelled_by(label.id);
            ui.end_row();
        } else if self.has_alpha() {
            ui.label("");
            ui.checkbox(&mut self.is_transparent, "Transparent");
            ui.end_row();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        ui.add_space(2.0);
        ui.add_enabled_ui(session.task.is_none(), |ui| self.options(ui, commands));
        ui.add_space(4.0);
        match session.task {
            Some(progress) => widgets::task(ui, session, progress),
            None => {
                if ui
                    .add_enabled(
                        session.can_run(),
                        widgets::wide_button(ui, "Start recording").fill(theme::ink(ui).selection),
                    )
                    .clicked()
                {
                    commands.push(Command::Record {
                        capture: self.capture(),
                        seconds: self.seconds,
                        from_start: self.is_from_start,
                    });
                }
            }
        }
        widgets::section(ui, "Take");
        match session.take.clone() {
            Some(take) => {
                let seconds = f64::from(take.frames()) / FRAMES_A_SECOND;
                let state = if session.is_take_unsaved { " Not saved." } else { "" };
                ui.weak(format!("{seconds:.1} s of input, from frame {}.{state}", take.first_frame()));
                let button = widgets::wide_button(ui, "Render again with these settings");
                if ui.add_enabled(session.task.is_none() && session.program.is_some(), button).clicked() {
                    session.runner.order(Order::Render(self.capture(), take));
                }
            }
            None => widgets::placeholder(
                ui,
                "A recording keeps what you did, so that it can be rendered again at any size.",
            ),
        }
        ui.horizontal(|ui| {
            commands.extend(ui.button("Open a take…").clicked().then_some(Command::Browse(Purpose::OpenTake)));
            let save = ui.add_enabled(session.take.is_some(), egui::Button::new("Save it…"));
            commands.extend(save.clicked().then_some(Command::Browse(Purpose::SaveTake)));
        });
    }

    fn options(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let width = ui.available_width() - 64.0;
        let name =
            |format: usize| if FORMATS[format] == "png" { "PNG files".into() } else { FORMATS[format].to_uppercase() };
        let rate = |every: u32| format!("{} a second", FRAMES_A_SECOND / f64::from(every));
        Grid::new("options").min_col_width(52.0).show(ui, |ui| {
            let label = ui.label("Format");
            ComboBox::from_id_salt("format")
                .width(width)
                .show_index(ui, &mut self.format, FORMATS.len(), name)
                .labelled_by(label.id);
            ui.end_row();
            let label = ui.label("Size");
            ui.horizontal(|ui| self.size(ui, label.id));
            ui.end_row();
            let label = ui.label("Rate");
            let menu = ComboBox::from_id_salt("rate").width(width).selected_text(rate(self.every));
            let choices =
                |ui: &mut Ui| [1, 2, 3, 4, 6].map(|every| ui.selectable_value(&mut self.every, every, rate(every)));
            menu.show_ui(ui, choices).response.labelled_by(label.id);
            ui.end_row();
            self.fineness(ui, width);
            let label = ui.label("Length");
            ui.add(DragValue::new(&mut self.seconds).range(0.1..=3600.0).speed(0.1).max_decimals(1).suffix(" s"))
                .labelled_by(label.id);
            ui.end_row();
            let label = ui.label("Name");
            ui.add(TextEdit::singleline(&mut self.stem).desired_width(width - 8.0)).labelled_by(label.id);
            ui.end_row();
        });
        widgets::from_right(ui, |ui| {
            let name = format!("{}.{}", self.stem, FORMATS[self.format]);
            commands.extend(ui.button("Folder…").clicked().then_some(Command::Browse(Purpose::Capture(name))));
            widgets::from_left(ui, |ui| {
                ui.add(Label::new(RichText::new(self.folder.display().to_string()).small().weak()).truncate())
            });
        });
        let reset = ui.checkbox(&mut self.is_from_start, "Reset first");
        reset.on_hover_text("The take then holds no fields, so it is small, and suits the scene with a finer grid too");
    }

    fn size(&mut self, ui: &mut Ui, label: egui::Id) {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.add(DragValue::new(&mut self.size[0]).range(16..=MAX_SIDE)).labelled_by(label);
        ui.label("×");
        ui.add(DragValue::new(&mut self.size[1]).range(16..=MAX_SIDE)).labelled_by(label);
        ui.menu_button("…", |ui| {
            SIZES.map(|size| ui.selectable_value(&mut self.size, size, format!("{} × {}", size[0], size[1])))
        });
    }
}
