//! Tells `source.wgsl` where a layer's numbers are: in its settings, or in a field of any layout.

use vortica_ir::{Attribute, Component, FieldPart, Layer, Ty};

use super::Canvas;
use super::easel::Inputs;
use super::uniforms::{DigitUniform, MAX_DIGITS, Member, SourceUniform, Word, whole};
use crate::RenderError;
use crate::score::{Buffer, Encoding, Num};

struct Source {
    uniform: SourceUniform,
    /// A fixed source has none.
    buffer: Option<Buffer>,
    has_f64: bool,
    has_small: bool,
}

/// Gives the inputs everything that a layer reads.
pub(super) fn connect(inputs: &mut Inputs, canvas: &Canvas, layer: &Layer) -> Result<(), RenderError> {
    let [color, subject, detail, count] = layer.attributes().map(|attribute| match attribute {
        Some(Attribute::Field(part)) => Source::field(canvas, part),
        Some(Attribute::Fixed(settings)) => {
            Ok(Source::fixed(settings.iter().map(|&setting| canvas.sight.number(setting))))
        }
        // As a count, this is no limit.
        None => Ok(Source::fixed([f64::INFINITY.into()])),
    });
    let all = [color?, subject?, detail?, count?];
    let mask = |holds: fn(&Source) -> bool| all.iter().rfold(0, |mask, source| mask << 1 | u8::from(holds(source)));
    inputs.variant.fixed_sources = mask(|source| source.buffer.is_none());
    inputs.variant.tiled_sources = mask(|source| source.uniform.digit_count > 0);
    inputs.variant.f64_sources = mask(|source| source.has_f64);
    inputs.variant.small_sources = mask(|source| source.has_small);
    inputs.uniform.sources = all.each_ref().map(|source| source.uniform);
    inputs.fields = all.map(|source| source.buffer);
    Ok(())
}

impl Source {
    fn fixed(values: impl IntoIterator<Item = Num>) -> Source {
        let mut uniform = SourceUniform::ZERO;
        uniform.offsets.iter_mut().zip(values).for_each(|(word, value)| *word = Word(Encoding::Float, value));
        Source { uniform, buffer: None, has_f64: false, has_small: false }
    }

    fn field(canvas: &Canvas, part: &FieldPart) -> Result<Source, RenderError> {
        let field = &canvas.sight.module[part.field];
        let &(addressing, offset) =
            canvas.places.get(&part.field).ok_or_else(|| RenderError::MissingField { field: field.name.clone() })?;
        let mut source = Source {
            uniform: SourceUniform::ZERO,
            buffer: Some(Buffer::Field { field: part.field.0 }),
            has_f64: false,
            has_small: false,
        };
        for (k, &component) in part.components.iter().enumerate() {
            let component = addressing.components[component as usize];
            source.uniform.offsets[k] = whole(offset + within_binding(component.offset));
            source.uniform.types[k] = type_code(component);
            source.has_small |= component.small.is_some();
            source.has_f64 |= component.ty == Ty::F64;
        }

        let mut split = Vec::new();
        for digit in addressing.digits.iter().filter(|digit| digit.count > 1) {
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
