//! A rectangle of a field's numbers as a small picture.

use egui::{Color32, ColorImage, Image, Response, Sense, TextureHandle, TextureOptions, Ui, Vec2};

use crate::editor::runner::Cells;

#[derive(Default)]
pub struct Heatmap {
    /// With the version of the cells that it shows.
    texture: Option<(u64, TextureHandle)>,
}

impl Heatmap {
    /// The first index runs right and the second up, as in `draw image`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cells: &Cells,
        version: u64,
        size: Vec2,
        colour: impl Fn(Option<f64>) -> Color32,
    ) -> Response {
        let [width, height] = cells.window.size.map(|side| side as usize);
        self.texture.take_if(|(shown, _)| *shown != version);
        let (_, texture) = self.texture.get_or_insert_with(|| {
            let pixels = (0..width * height).map(|k| colour(cells.values[k % width * height + height - 1 - k / width]));
            let image = ColorImage::new([width, height], pixels.collect());
            (version, ui.ctx().load_texture("heatmap", image, TextureOptions::NEAREST))
        });
        ui.add(Image::new((texture.id(), size)).alt_text(format!("picture of {}", cells.field)).sense(Sense::hover()))
    }
}

/// The greatest size with the cells' proportions that fits. A single row is given some height.
pub fn fit(cells: &Cells, room: Vec2) -> Vec2 {
    let size = Vec2::from(cells.window.size.map(|side| side as f32));
    (size * (room / size).min_elem()).max(Vec2::splat(24.0))
}
