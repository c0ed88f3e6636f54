//! The few matrix operations from which the library builds the rest.

use vortica_ir::Span;

use super::{Checked, Lowerer};
use crate::ast::Operator;
use crate::types::{Shape, Type};
use crate::value::Value;

impl Lowerer<'_> {
    pub(super) fn matrix_product(&mut self, a: &Value, b: &Value, span: Span) -> Checked<Value> {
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
                return self.error_with_hint(span, format!("`@` cannot take {} and {}", a.ty, b.ty), hint);
            }
        };
        self.shape_within_size(shape, span)?;
        self.spend(rows * inner * columns, span)?;
        let mut components = Vec::new();
        for (row, column) in (0..rows * columns).map(|k| (k / columns, k % columns)) {
            let term = |k: usize| {
                self.binary(Operator::Mul, a.component(row * inner + k), b.component(k * columns + column), span)
            };
            let terms = (0..inner).map(term).collect::<Checked<_>>()?;
            components.push(self.fold_values(Operator::Add, terms, span)?);
        }
        Ok(Value::from_components(shape, components))
    }

    /// A matrix whose rows are the vectors.
    pub(super) fn stack_rows(&mut self, vectors: Vec<Value>, span: Span) -> Checked<Value> {
        let joined = vectors.iter().try_fold(vectors[0].ty.clone(), |ty, vector| self.join_types(&ty, &vector.ty));
        let are_vectors = vectors.iter().all(|vector| matches!(vector.ty, Type::Number(Shape::Vector(_), _)));
        let Some(row @ Type::Number(Shape::Vector(columns), scalar)) = joined.filter(|_| are_vectors) else {
            let types: Vec<String> = vectors.iter().map(|vector| vector.ty.to_string()).collect();
            return self.error(span, format!("expected vectors of one size, but these are {}", types.join(", ")));
        };
        let shape = self.shape_within_size(Shape::Matrix(vectors.len(), columns), span)?;
        let rows = self.each(vectors, |this, vector| this.passed(vector, &row, span))?;
        Ok(Value::from_parts(Type::Number(shape, scalar), rows))
    }

    pub(super) fn transposed(&mut self, matrix: &Value, span: Span) -> Checked<Value> {
        let (Shape::Matrix(rows, columns), _) = self.number(matrix, "transpose", span)? else {
            return self.error(span, format!("`transpose` takes a matrix, but is given {}", matrix.ty));
        };
        let components = (0..rows * columns).map(|k| matrix.component(k % rows * columns + k / rows));
        Ok(Value::from_components(Shape::Matrix(columns, rows), components.collect()))
    }
}
