//! Draws the 2D layers without an adapter, as the shaders do.

mod colors;
mod figures;
mod grids;
mod labels;
mod layers;
mod liquid;
mod sheet;
mod strokes;
mod texels;
mod values;

use std::collections::HashMap;

use glam::Vec4;
use vortica_ir::{FieldId, LayerShape};

use self::colors::{Colors, Held};
use self::layers::Brush;
use self::sheet::{Sheet, encoded};
use self::values::Values;
use crate::figure::{self, Ink};
use crate::label::Labeller;
use crate::view::Frame;
use crate::{Chart, Look, Picture, RenderError, range};

const MAX_SIDE: u32 = 8192;

/// The elements of each drawn field, in C order.
type Fields = HashMap<FieldId, Vec<u8>>;

pub struct SoftwareRenderer {
    size: [u32; 2],
    look: Look,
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
    pub fn new(size: [u32; 2], look: Look) -> Result<SoftwareRenderer, RenderError> {
        look.check_size(size, MAX_SIDE).map(|()| SoftwareRenderer { size, look, slots: Vec::new() })
    }

    /// Refuses a 3D layer. Gives rows of RGBA, the top one first.
    pub fn draw(&mut self, picture: &Picture, fields: &Fields, charts: &[Chart]) -> Result<Vec<u8>, RenderError> {
        let backdrop = if self.look.is_transparent { Vec4::ZERO } else { Ink::new(picture.background()).light() };
        let mut rgba = vec![encoded(backdrop); self.size[0] as usize * self.size[1] as usize];
        self.slots.resize_with(picture.module.drawing.layers().count(), Slot::default);
        for frame in Frame::all(picture, self.size, self.look)? {
            let mut sheet = Sheet::new(frame.viewport.size(), backdrop);
            self.paint(&mut sheet, &frame, fields, charts)?;
            sheet.develop(&mut rgba, self.size[0], frame.place);
        }
        Ok(rgba.into_flattened())
    }

    fn paint(
        &mut self,
        sheet: &mut Sheet,
        frame: &Frame,
        fields: &Fields,
        charts: &[Chart],
    ) -> Result<(), RenderError> {
        let (Frame { picture, viewport, first_layer, .. }, mut labeller, mut bars) =
            (frame, Labeller::default(), Vec::new());
        let (view, whole) = (viewport.clip(viewport.corners), sheet.area);
        sheet.area = view;
        let slots = picture.panel.layers.iter().zip(&mut self.slots[*first_layer..]);
        for (layer, slot) in slots.filter(|(layer, _)| picture.shows(layer)) {
            if layer.shape.is_3d() {
                return Err(RenderError::NeedsAdapter);
            }
            let [color, subject, detail, count] =
                layer.attributes().map(|attribute| Values::new(picture, fields, attribute));
            let (memory, count) =
                (range::memory(layer, slot.frame.replace(picture.frame), picture.frame), count?.get(0, 0) as usize);
            let colors = Colors::new(picture, layer, color?, count, |found| slot.colors.settle(found, memory));
            let brush = Brush { picture, layer, viewport, colors, subject: subject?, detail: detail?, count };
            brush.paint(sheet, |found| slot.lengths.settle(found, memory));
            figure::chart_of(picture, layer, viewport, charts).iter().for_each(|chart| figures::paint(sheet, chart));
            match labeller.label(picture, layer, viewport) {
                Some(label) if matches!(layer.shape, LayerShape::Text { .. }) => labels::write(&brush, sheet, &label),
                Some(label) => bars.push((brush, label)),
                None => {}
            }
        }
        sheet.area = whole;
        figures::paint(sheet, &figure::surround(picture, viewport));
        for (brush, label) in bars {
            sheet.area = if label.ticks.is_some() { whole } else { view };
            labels::write(&brush, sheet, &label);
        }
        Ok(())
    }
}
