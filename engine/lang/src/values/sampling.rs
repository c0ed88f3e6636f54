//! The types in `sample`, which reads a field between its elements.

use vortica_ir::Span;

use super::operators::number;
use super::{BOOL, Context, F32, F64, FieldType, Kind, Mode, Shape, Type, Value};
use crate::diagnostic::Checked;

/// The kind that a position is taken in, to sample the `part` of each element of a field.
pub fn position_kind(
    cx: &mut impl Context,
    field: &FieldType,
    part: &Type,
    position: &Type,
    span: Span,
) -> Checked<Kind> {
    let (shape, scalar) = number(cx, &Value::marker(position.clone()), "sample", span)?;
    if matches!(shape, Shape::Matrix(..))
        || shape.components() != field.shape.len()
        || scalar.is_complex
        || scalar.kind == BOOL
    {
        return cx.error(
            span,
            format!("{} has rank {}, so it cannot be sampled at {position}", field.title(), field.shape.len()),
        );
    }
    Ok(match (scalar.kind, number(cx, &Value::marker(part.clone()), "sample", span)?.1.kind) {
        (own @ (F32 | F64), _) | (_, own @ (F32 | F64)) => own,
        _ => cx.mode().real_kind(),
    })
}

pub fn sampled_type(mode: Mode, part: &Type, position: Kind) -> Type {
    let real = |stored: Kind| if stored.is_real() { stored } else { mode.real_kind() };
    part.map_kinds(&|stored| real(stored).join(position).expect("reals join"))
}
