//! Draws the 2D layers without an adapter, as the shaders do.

mod colors;
mod labels;
mod layers;
mod sheet;
mod values;

use std::collections::HashMap;

use vortica_ir::FieldId;

use self::colors::{Colors, Held};
use self::layers::Brush;
use self::sheet::Sheet;
use self::values::Values;
use crate::label::Labeller;
use crate::view::Viewport;
use crate::{Picture, RenderError, range};

const MAX_SIDE: u32 = 8192;

pub struct SoftwareRenderer {
    size: [u32; 2],
    /// One for each layer.
    slots: Vec<Slot>,
}

/// What a layer keeps between pictures.
#[derive(Default)]
struct Slot {
    frame: Option<i32>,
    colors: Held,
    lengths: Held,
}

impl SoftwareRenderer {
    pub fn new(size @ [width, height]: [u32; 2]) -> Result<SoftwareRenderer, RenderError> {
        if width.min(height) == 0 || width.max(height) > MAX_SIDE {
            return Err(RenderError::TargetSize { width, height, limit: MAX_SIDE });
        }
        Ok(SoftwareRenderer { size, slots: Vec::new() })
    }

    /// Refuses a 3D layer. Gives rows of RGBA, the top one first. `fields` has the elements of each drawn field, in C
    /// order.
    pub fn draw(&mut self, picture: &Picture, fields: &HashMap<FieldId, Vec<u8>>) -> Result<Vec<u8>, RenderError> {
        let (viewport, layers) = (Viewport::fit(picture, self.size)?, &picture.module.drawing.layers);
        let mut sheet = Sheet::new(self.size, picture.background(), viewport.clip(viewport.corners));
        let (mut labeller, mut bars) = (Labeller::default(), Vec::new());
        self.slots.resize_with(layers.len(), Slot::default);
        for (layer, slot) in layers.iter().zip(&mut self.slots).filter(|(layer, _)| picture.shows(layer)) {
            if layer.shape.is_3d() {
                return Err(RenderError::NeedsAdapter);
            }
            let [color, subject, detail, count] =
                layer.attributes().map(|attribute| Values::new(picture, fields, attribute));
            let (memory, count) =
                (range::memory(slot.frame.replace(picture.frame), picture.frame), count?.get(0, 0) as usize);
            let colors = Colors::new(picture, layer, color?, count, |found| slot.colors.settle(found, memory));
            let brush =
                Brush { picture, layer, viewport: &viewport, colors, subject: subject?, detail: detail?, count };
            brush.paint(&mut sheet, |found| slot.lengths.settle(found, memory));
            match labeller.label(picture, layer, &viewport) {
                Some(label) if brush.is_text() => brush.write(&mut sheet, &label),
                Some(label) => bars.push((brush, label)),
                None => {}
            }
        }
        bars.iter().for_each(|(brush, label)| brush.write(&mut sheet, label));
        Ok(sheet.into_rgba())
    }
}
