//! What the renderer is given for one picture.

use std::collections::HashMap;

use glam::DVec2;
use vortica_ir::layout::Addressing;
use vortica_ir::{Attribute, Bounds, Const, Drawing, FieldId, LayerShape, Module, Setting};

pub struct Picture<'a> {
    pub module: &'a Module,
    /// The outputs of [`Drawing::settings`].
    pub settings: &'a [Const],
    /// Has every field of [`drawn_fields`].
    pub fields: &'a HashMap<FieldId, FieldData<'a>>,
}

/// Where a field lies on the device.
#[derive(Clone, Copy, Debug)]
pub struct FieldData<'a> {
    /// Has `STORAGE` usage, and fits one binding.
    pub buffer: &'a wgpu::Buffer,
    /// Of the first element, in bytes.
    pub offset: u64,
    pub addressing: &'a Addressing,
}

/// The fields that any layer reads, visible or not, each once.
pub fn drawn_fields(drawing: &Drawing) -> Vec<FieldId> {
    let mut fields = Vec::new();
    for layer in &drawing.layers {
        fields.extend(field_of(&layer.color));
        if let LayerShape::Particles { positions, radius, count, .. } = &layer.shape {
            fields.push(positions.field);
            fields.extend(std::iter::once(radius).chain(count).filter_map(field_of));
        }
    }
    fields.sort();
    fields.dedup();
    fields
}

fn field_of(attribute: &Attribute) -> Option<FieldId> {
    match attribute {
        Attribute::Fixed(_) => None,
        Attribute::Field(part) => Some(part.field),
    }
}

impl Picture<'_> {
    pub(crate) fn number(&self, setting: Setting) -> f64 {
        self.settings[setting.0].as_f64()
    }

    /// The number held to 0..1; NaN is 0.
    pub(crate) fn fraction(&self, setting: Setting) -> f64 {
        let number = self.number(setting);
        if number.is_nan() { 0.0 } else { number.clamp(0.0, 1.0) }
    }

    pub(crate) fn flag(&self, setting: Setting) -> bool {
        self.settings[setting.0].is_true()
    }

    /// The corner where both ranges start, and the one where they end.
    pub(crate) fn corners(&self, [x, y]: Bounds) -> [DVec2; 2] {
        [0, 1].map(|end| DVec2::new(self.number(x[end]), self.number(y[end])))
    }

    /// The sizes of the first two axes; 1 for an axis that the attribute lacks.
    pub(crate) fn shape(&self, attribute: &Attribute) -> [u32; 2] {
        let shape = field_of(attribute).map_or(&[][..], |field| &self.module[field].shape);
        [0, 1].map(|axis| shape.get(axis).copied().unwrap_or(1))
    }
}
