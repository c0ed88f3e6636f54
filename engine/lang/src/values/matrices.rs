//! The few matrix operations from which the library builds the rest.

use vortica_ir::Span;

use super::construct::shape_within_size;
use super::convert::passed;
use super::operators::{binary, fold_values, number};
use super::{Context, Shape, Type, Value};
use crate::diagnostic::Checked;
use crate::syntax::ast::Operator;

pub fn matrix_product(cx: &mut impl Context, a: &Value, b: &Value, span: Span) -> Checked<Value> {
    use Shape::*;
    let (rows, inner, columns, shape) = match [a, b].map(|value| value.ty.number().expect("a number").0) {
        [Matrix(rows, inner), Matrix(other, columns)] if inner == other => {
            (rows, inner, columns, Matrix(rows, columns))
        }
        [Matrix(rows, inner), Vector(other)] if inner == other => (rows, inner, 1, Vector(rows)),
        [Vector(inner), Matrix(other, columns)] if inner == other => (1, inner, columns, Vector(columns)),
        [Vector(inner), Vector(other)] if inner == other => (1, inner, 1, Single),
        _ => {
            let hint = "the left side needs as many columns as the right has rows; `*` works by component";
            return cx.error_with_hint(span, format!("`@` cannot take {} and {}", a.ty, b.ty), hint);
        }
    };
    shape_within_size(cx, shape, span)?;
    cx.spend(rows * inner * columns, span)?;
    let mut components = Vec::new();
    for (row, column) in (0..rows * columns).map(|k| (k / columns, k % columns)) {
        let term =
            |k: usize| binary(cx, Operator::Mul, a.component(row * inner + k), b.component(k * columns + column), span);
        let terms = (0..inner).map(term).collect::<Checked<_>>()?;
        components.push(fold_values(cx, Operator::Add, terms, span)?);
    }
    Ok(Value::from_components(shape, components))
}

/// A matrix whose rows are the vectors.
pub fn stack_rows(cx: &mut impl Context, vectors: Vec<Value>, span: Span) -> Checked<Value> {
    let joined = vectors.iter().try_fold(vectors[0].ty.clone(), |ty, vector| cx.mode().join_types(&ty, &vector.ty));
    let are_vectors = vectors.iter().all(|vector| matches!(vector.ty, Type::Number(Shape::Vector(_), _)));
    let Some(row @ Type::Number(Shape::Vector(columns), scalar)) = joined.filter(|_| are_vectors) else {
        let types: Vec<String> = vectors.iter().map(|vector| vector.ty.to_string()).collect();
        return cx.error(span, format!("expected vectors of one size, but these are {}", types.join(", ")));
    };
    let shape = shape_within_size(cx, Shape::Matrix(vectors.len(), columns), span)?;
    let rows = cx.each(vectors, |cx, vector| passed(cx, vector, &row, span))?;
    Ok(Value::from_parts(Type::Number(shape, scalar), rows))
}

pub fn transposed(cx: &mut impl Context, matrix: &Value, span: Span) -> Checked<Value> {
    let (Shape::Matrix(rows, columns), _) = number(cx, matrix, "transpose", span)? else {
        return cx.error(span, format!("`transpose` takes a matrix, but is given {}", matrix.ty));
    };
    let components = (0..rows * columns).map(|k| matrix.component(k % rows * columns + k / rows));
    Ok(Value::from_components(Shape::Matrix(columns, rows), components.collect()))
}
