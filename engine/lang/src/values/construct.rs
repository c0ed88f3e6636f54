//! Calls of types, and the limits on what they make.

use vortica_ir::Span;

use super::convert::{cast_number, with_kind};
use super::operators::number;
use super::{Context, F32, F64, Kind, Scalar, Shape, Type, Value};
use crate::diagnostic::{Checked, Report};

pub fn shape_within_size(report: &mut impl Report, shape: Shape, span: Span) -> Checked<Shape> {
    match shape.components() {
        count if count <= Shape::MAX_COMPONENTS => Ok(shape),
        count => report.error(span, format!("a matrix has at most {} components, not {count}", Shape::MAX_COMPONENTS)),
    }
}

/// Of fields, functions and what holds them, in one value. They have no scalars to count.
const MAX_REFERENCES: usize = 1024;

pub fn within_size(report: &mut impl Report, ty: Type, span: Span) -> Checked<Type> {
    let (mut pending, mut references) = (Vec::from_iter((!ty.is_data()).then(|| ty.clone())), 0);
    while let Some(holder) = pending.pop() {
        references += 1;
        if references > MAX_REFERENCES {
            return report
                .error(span, format!("a bundle or closure holds at most {MAX_REFERENCES} fields and functions"));
        }
        pending.extend(holder.parts().into_iter().filter(|part| !part.is_data()));
    }
    if ty.atoms() <= Type::MAX_ATOMS {
        return Ok(ty);
    }
    report.error_with_hint(span, format!("a value holds at most {} numbers", Type::MAX_ATOMS), "keep more in a field")
}

/// Unless it `names_f32`, a vector, matrix or complex number of reals has a width only if an argument has.
pub fn construct(
    cx: &mut impl Context,
    (shape, scalar): (Shape, Scalar),
    names_f32: bool,
    values: &[Value],
    span: Span,
) -> Checked<Value> {
    let has = |kind: Kind| values.iter().any(|value| value.ty.kinds().contains(&kind));
    let is_fixed = scalar.kind != F32 || names_f32 || (has(F32) && !has(F64));
    let kind = if is_fixed { scalar.kind } else { cx.mode().real_kind() };
    construct_number(cx, shape, Scalar { kind, ..scalar }, values, &Type::Number(shape, scalar).to_string(), span)
}

fn construct_number(
    cx: &mut impl Context,
    shape: Shape,
    scalar: Scalar,
    values: &[Value],
    name: &str,
    span: Span,
) -> Checked<Value> {
    let mut components = Vec::new();
    for value in values {
        let (given_shape, given) = number(cx, value, name, span)?;
        if given.is_complex && !scalar.is_complex {
            return cx.error_with_hint(
                span,
                format!("`{name}` cannot take {}", value.ty),
                "take its `.re`, `.im` or `abs`",
            );
        }
        if matches!(given_shape, Shape::Matrix(..)) && matches!(shape, Shape::Matrix(..)) && given_shape != shape {
            return cx.error(span, format!("the sizes differ: `{name}` is given {}", value.ty));
        }
        components.extend(value.components());
    }
    let is_real = |value: &Value| value.ty.kind().is_some();
    match &components[..] {
        [only] => cast_number(cx, only, shape, scalar, true, span),
        [re, im] if shape == Shape::Single && scalar.is_complex && is_real(re) && is_real(im) => {
            Ok(Value::complex(with_kind(cx, re, scalar.kind, true, span)?, with_kind(cx, im, scalar.kind, true, span)?))
        }
        _ if components.len() == shape.components() => {
            let cast =
                cx.each(&components, |cx, component| cast_number(cx, component, Shape::Single, scalar, true, span))?;
            Ok(Value::from_components(shape, cast))
        }
        _ => {
            let given: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
            let wanted = match shape {
                Shape::Single if scalar.is_complex => "one number, or two real ones".into(),
                Shape::Single => "one number".into(),
                _ => format!("{} components, or one to fill it", shape.components()),
            };
            cx.error(span, format!("`{name}` takes {wanted}, but is given ({})", given.join(", ")))
        }
    }
}
