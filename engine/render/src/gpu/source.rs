//! Tells `source.wgsl` where a layer's numbers are: in its settings, or in a field of any layout.

use std::collections::HashMap;

use bytemuck::Zeroable;
use vortica_ir::layout::Addressing;
use vortica_ir::{Attribute, Component, FieldId, FieldPart, Layer, Ty};

use super::easel::Inputs;
use super::uniforms::{DigitUniform, MAX_DIGITS, SourceUniform};
use crate::{Picture, RenderError};

/// Where a field lies on the device.
#[derive(Clone, Copy, Debug)]
pub struct FieldData<'a> {
    /// Has `STORAGE` usage, and fits one binding.
    pub buffer: &'a wgpu::Buffer,
    /// Of the first element, in bytes.
    pub offset: u64,
    pub addressing: &'a Addressing,
}

pub type Fields<'a> = HashMap<FieldId, FieldData<'a>>;

struct Source<'a> {
    uniform: SourceUniform,
    /// A fixed source has none.
    buffer: Option<&'a wgpu::Buffer>,
    has_f64: bool,
    has_small: bool,
}

/// Gives the inputs everything that a layer reads.
pub fn connect(inputs: &mut Inputs, picture: &Picture, fields: &Fields, layer: &Layer) -> Result<(), RenderError> {
    let [color, subject, detail, count] = layer.attributes().map(|attribute| match attribute {
        Some(Attribute::Field(part)) => Source::field(picture, fields, part),
        Some(Attribute::Fixed(settings)) => Ok(Source::fixed(settings.iter().map(|&setting| picture.number(setting)))),
        // As a count, this is no limit.
        None => Ok(Source::fixed([f64::INFINITY])),
    });
    let all = [color?, subject?, detail?, count?];
    let mask = |holds: fn(&Source) -> bool| all.iter().rfold(0, |mask, source| mask << 1 | u8::from(holds(source)));
    inputs.variant.fixed_sources = mask(|source| source.buffer.is_none());
    inputs.variant.tiled_sources = mask(|source| source.uniform.digit_count > 0);
    inputs.variant.f64_sources = mask(|source| source.has_f64);
    inputs.variant.small_sources = mask(|source| source.has_small);
    inputs.uniform.sources = all.each_ref().map(|source| source.uniform);
    inputs.fields = all.map(|source| source.buffer.cloned());
    Ok(())
}

impl<'a> Source<'a> {
    fn fixed(values: impl IntoIterator<Item = f64>) -> Source<'a> {
        let mut uniform = SourceUniform::zeroed();
        uniform.offsets.iter_mut().zip(values).for_each(|(bits, value)| *bits = (value as f32).to_bits());
        Source { uniform, buffer: None, has_f64: false, has_small: false }
    }

    fn field(picture: &Picture, fields: &Fields<'a>, part: &FieldPart) -> Result<Source<'a>, RenderError> {
        let field = &picture.module[part.field];
        let data = fields.get(&part.field).ok_or_else(|| RenderError::MissingField { field: field.name.clone() })?;
        let mut source =
            Source { uniform: SourceUniform::zeroed(), buffer: Some(data.buffer), has_f64: false, has_small: false };
        for (k, &component) in part.components.iter().enumerate() {
            let component = data.addressing.components[component as usize];
            source.uniform.offsets[k] = within_binding(data.offset + component.offset);
            source.uniform.types[k] = type_code(component);
            source.has_small |= component.small.is_some();
            source.has_f64 |= component.ty == Ty::F64;
        }

        let mut split = Vec::new();
        for digit in data.addressing.digits.iter().filter(|digit| digit.count > 1) {
            let stride = within_binding(digit.stride);
            if digit.divisor == 1 && digit.count >= field.shape[digit.axis] {
                source.uniform.strides[digit.axis] = stride;
            } else {
                split.push(DigitUniform {
                    axis: digit.axis as u32,
                    divisor: digit.divisor,
                    count: digit.count,
                    stride,
                });
            }
        }
        if split.len() > MAX_DIGITS {
            return Err(RenderError::TooManyDigits {
                field: field.name.clone(),
                digits: split.len(),
                limit: MAX_DIGITS,
            });
        }
        source.uniform.digits[..split.len()].copy_from_slice(&split);
        source.uniform.digit_count = split.len() as u32;
        Ok(source)
    }
}

fn within_binding(bytes: u64) -> u32 {
    u32::try_from(bytes).expect("a field fits one binding")
}

fn type_code(component: Component) -> u32 {
    match component.ty {
        _ if let Some(small) = component.small => 4 + small as u32,
        Ty::Bool | Ty::U32 => 0,
        Ty::I32 => 1,
        Ty::F32 => 2,
        Ty::F64 => 3,
    }
}
