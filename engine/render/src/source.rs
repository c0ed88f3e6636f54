//! Tells `source.wgsl` where a layer's numbers are: in its settings, or in a field of any layout.

use bytemuck::Zeroable;
use vortica_ir::{Attribute, FieldPart, Layer, LayerShape, Ty};

use crate::uniforms::{DigitUniform, MAX_DIGITS, SourceUniform};
use crate::{Picture, RenderError};

const WORD_BYTES: u64 = 4;

/// What a layer's colour values mean, numbered as in `color.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Coloring {
    Scalar,
    Complex,
    Rgb,
    Rgba,
}

/// What shaders are specialised for. Each mask has a bit for each source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub coloring: Coloring,
    pub fixed_sources: u8,
    pub tiled_sources: u8,
    pub f64_sources: u8,
}

pub struct Source<'a> {
    pub uniform: SourceUniform,
    /// A fixed source has none.
    pub buffer: Option<&'a wgpu::Buffer>,
    has_f64: bool,
}

/// Everything that a layer reads.
pub struct Sources<'a> {
    /// Colour, position, radius and count.
    pub all: [Source<'a>; 4],
    /// Of the grid, or the length of the positions and 1.
    pub shape: [u32; 2],
    pub variant: Variant,
}

impl<'a> Sources<'a> {
    pub fn new(picture: &Picture<'a>, layer: &Layer) -> Result<Sources<'a>, RenderError> {
        let color = Source::new(picture, &layer.color)?;
        let no_limit = || Source::fixed([f64::INFINITY]);
        let (all, shape) = match &layer.shape {
            LayerShape::Image { .. } => {
                ([color, Source::fixed([]), Source::fixed([]), no_limit()], picture.shape(&layer.color))
            }
            LayerShape::Particles { positions, radius, count, .. } => {
                let count = count.as_ref().map_or(Ok(no_limit()), |count| Source::new(picture, count))?;
                let all = [color, Source::field(picture, positions)?, Source::new(picture, radius)?, count];
                (all, [picture.module[positions.field].shape[0], 1])
            }
        };
        let mask = |test: fn(&Source) -> bool| all.iter().rfold(0, |mask, source| mask << 1 | u8::from(test(source)));
        let variant = Variant {
            coloring: coloring(&layer.color),
            fixed_sources: mask(|source| source.buffer.is_none()),
            tiled_sources: mask(|source| source.uniform.digit_count > 0),
            f64_sources: mask(|source| source.has_f64),
        };
        Ok(Sources { all, shape, variant })
    }
}

fn coloring(color: &Attribute) -> Coloring {
    let components = match color {
        Attribute::Fixed(settings) => settings.len(),
        Attribute::Field(part) => part.components.len(),
    };
    match components {
        1 => Coloring::Scalar,
        2 => Coloring::Complex,
        3 => Coloring::Rgb,
        _ => Coloring::Rgba,
    }
}

impl<'a> Source<'a> {
    fn new(picture: &Picture<'a>, attribute: &Attribute) -> Result<Source<'a>, RenderError> {
        match attribute {
            Attribute::Fixed(settings) => Ok(Source::fixed(settings.iter().map(|&setting| picture.number(setting)))),
            Attribute::Field(part) => Source::field(picture, part),
        }
    }

    fn fixed(values: impl IntoIterator<Item = f64>) -> Source<'a> {
        let mut uniform = SourceUniform::zeroed();
        uniform.offsets.iter_mut().zip(values).for_each(|(bits, value)| *bits = (value as f32).to_bits());
        Source { uniform, buffer: None, has_f64: false }
    }

    fn field(picture: &Picture<'a>, part: &FieldPart) -> Result<Source<'a>, RenderError> {
        let field = &picture.module[part.field];
        let data =
            picture.fields.get(&part.field).ok_or_else(|| RenderError::MissingField { field: field.name.clone() })?;
        let mut source = Source { uniform: SourceUniform::zeroed(), buffer: Some(data.buffer), has_f64: false };
        for (k, &component) in part.components.iter().enumerate() {
            let component = data.addressing.components[component as usize];
            source.uniform.offsets[k] = words(data.offset + component.offset);
            source.uniform.types[k] = type_code(component.ty);
            source.has_f64 |= component.ty == Ty::F64;
        }

        let mut split = Vec::new();
        for digit in data.addressing.digits.iter().filter(|digit| digit.count > 1) {
            let stride = words(digit.stride);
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

fn words(bytes: u64) -> u32 {
    u32::try_from(bytes / WORD_BYTES).expect("a field fits one binding")
}

fn type_code(ty: Ty) -> u32 {
    match ty {
        Ty::Bool | Ty::U32 => 0,
        Ty::I32 => 1,
        Ty::F32 => 2,
        Ty::F64 => 3,
    }
}
