//! The names of the scene's file and of those that it uses, to choose one from.

use std::path::PathBuf;

use egui::{Frame, Label, Margin, RichText, ScrollArea, Ui};

use super::super::widgets;
use crate::editor::session::Session;
use crate::editor::theme;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let before = session.shown_module().map(PathBuf::from);
    let titled = |path: &PathBuf| {
        let is_unsaved = session.modules.iter().any(|module| module.file() == Some(path) && module.is_unsaved());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        format!("{}{}", if is_unsaved { "*" } else { "" }, name.rsplit(':').next().unwrap_or_default())
    };
    let modules = session.module_paths().into_iter().map(|path| (titled(&path), Some(path)));
    let (titles, paths): (Vec<String>, Vec<_>) = [(session.document.name(), None)].into_iter().chain(modules).unzip();
    let mut chosen = paths.iter().position(|path| *path == before).unwrap_or(0);
    let (document, ink) = (session.shown(), theme::ink(ui));
    let (state, colour) = match document.file() {
        _ if document.is_unsaved() => ("unsaved", ink.warning),
        None if before.is_some() => ("built in", ink.faint),
        None => ("a copy, with no file yet", ink.faint),
        Some(_) => ("", ink.faint),
    };
    Frame::NONE.inner_margin(Margin { left: 14, right: 14, top: 6, bottom: 0 }).show(ui, |ui| {
        ScrollArea::horizontal().id_salt("files").show(ui, |ui| {
            let row = ui.horizontal(|ui| {
                widgets::tabs(ui, &mut chosen, titles.iter().enumerate());
                ui.add(Label::new(RichText::new(state).size(12.5).color(colour)));
            });
            document.file().map(|file| row.response.on_hover_text(file.display().to_string()));
        });
    });
    if paths[chosen] != before {
        session.show_tab(paths[chosen].as_deref());
    }
}
