//! The gallery's scenes, to choose one from.

use std::collections::HashMap;

use egui::text::LayoutJob;
use egui::{
    Color32, ColorImage, CursorIcon, FontId, Frame, Id, Key, Modal, Rect, Role, Sense, TextEdit, TextureHandle, Ui,
    Vec2, WidgetInfo, pos2, vec2,
};
use vortica_scenes::{GalleryScene, TOPICS, gallery};

use super::icon::{self, Icon};
use super::{prose, widgets};
use crate::editor::command::Command;
use crate::editor::theme;
use crate::scene_source::SceneSource;

const MIN_CARD_WIDTH: f32 = 200.0;
const GAP: f32 = 14.0;
/// Of the title and two lines of text.
const CAPTION_HEIGHT: f32 = 56.0;

#[derive(Default)]
pub struct Gallery {
    filter: String,
    thumbnails: HashMap<&'static str, Option<TextureHandle>>,
}

impl Gallery {
    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &Ui, commands: &mut Vec<Command>) -> bool {
        let (room, before) = (ui.ctx().content_rect().size() - Vec2::splat(90.0), commands.len());
        let modal =
            Modal::new(Id::unique("gallery")).frame(Frame::popup(ui.style()).inner_margin(18)).show(ui.ctx(), |ui| {
                ui.set_width(room.x.min(1120.0));
                ui.set_height(room.y);
                let is_closed = widgets::from_right(ui, |ui| {
                    let is_closed = icon::button(ui, Icon::Close, "Close").clicked();
                    let field = ui.add(TextEdit::singleline(&mut self.filter).hint_text("Search").desired_width(220.0));
                    if !field.has_focus() {
                        field.request_focus();
                    }
                    widgets::from_left(ui, |ui| ui.heading("Gallery"));
                    is_closed
                });
                widgets::scroll_area("gallery").show(ui, |ui| self.cards(ui, commands));
                is_closed
            });
        !(modal.inner || modal.should_close() || commands.len() > before)
    }

    fn cards(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let (mut scenes, filter) = (gallery(), self.filter.trim().to_lowercase());
        scenes.retain(|scene| scene.is_about(&filter));
        let open = |scene: &GalleryScene| Command::OpenSource(SceneSource::built_in(scene));
        if scenes.is_empty() {
            widgets::placeholder(ui, "No scene mentions that.");
        } else if !filter.is_empty() && ui.input(|input| input.key_pressed(Key::Enter)) {
            commands.push(open(scenes.iter().find(|scene| scene.name.starts_with(&filter)).unwrap_or(&scenes[0])));
        }
        let columns = ((ui.available_width() + GAP) / (MIN_CARD_WIDTH + GAP)).floor().max(1.0);
        let width = ((ui.available_width() - 12.0 + GAP) / columns - GAP).floor();
        ui.spacing_mut().item_spacing.x = GAP;
        for topic in TOPICS {
            let scenes: Vec<&GalleryScene> = scenes.iter().filter(|scene| scene.topic == topic).collect();
            if !scenes.is_empty() {
                widgets::section(ui, topic);
            }
            for row in scenes.chunks(columns as usize) {
                ui.horizontal(|ui| {
                    commands.extend(row.iter().filter(|scene| self.card(ui, scene, width)).map(|scene| open(scene)))
                });
            }
        }
    }

    /// Returns whether it was clicked.
    fn card(&mut self, ui: &mut Ui, scene: &GalleryScene, width: f32) -> bool {
        let (picture_size, ink) = (vec2(width, (width * 9.0 / 16.0).round()), theme::ink(ui));
        let (rect, response) = ui.allocate_exact_size(picture_size + vec2(0.0, CAPTION_HEIGHT), Sense::click());
        let heading: Vec<&str> = scene.heading().collect();
        let (title, description) = heading.split_first().unwrap_or((&scene.name, &[]));
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, title));
        if ui.is_rect_visible(rect) {
            let picture = Rect::from_min_size(rect.min, picture_size);
            match self.thumbnails.entry(scene.name).or_insert_with(|| thumbnail(ui, scene)) {
                Some(texture) => ui.painter().image(
                    texture.id(),
                    picture,
                    Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                    Color32::WHITE,
                ),
                None => ui.painter().rect_filled(picture, 0.0, ink.backdrop),
            };
            if response.hovered() || response.has_focus() {
                ui.painter().rect_stroke(picture, 0.0, (2.0, ink.accent), egui::StrokeKind::Inside);
            }
            ui.painter().text(
                picture.left_bottom() + vec2(0.0, 4.0),
                egui::Align2::LEFT_TOP,
                title,
                FontId::proportional(14.0),
                ink.strong,
            );
            let mut method = LayoutJob::simple(
                description.last().unwrap_or(&"").replace('`', ""),
                FontId::proportional(11.5),
                ink.muted,
                width,
            );
            method.wrap.max_rows = 2;
            ui.painter().galley(picture.left_bottom() + vec2(0.0, 22.0), ui.painter().layout_job(method), ink.muted);
        }
        let explain = |ui: &mut Ui| drop(ui.label(prose::layout_job(ui, &description.join("\n\n"), ink.text)));
        response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui(explain).clicked()
    }
}

fn thumbnail(ui: &Ui, scene: &GalleryScene) -> Option<TextureHandle> {
    let image = image::load_from_memory(scene.thumbnail()?).ok()?.into_rgb8();
    let image = ColorImage::from_rgb([image.width() as usize, image.height() as usize], &image);
    Some(ui.ctx().load_texture(scene.name, image, Default::default()))
}
