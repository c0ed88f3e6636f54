//! From types as they are written to types.

use vortica_ir::Span;

use super::globals::Global;
use super::{Checked, Failed, Lowerer};
use crate::ast::{Expr, TypeExpr, TypeKind};
use crate::types::{F32, F64, Scalar, Shape, Type};

impl<'a> Lowerer<'a> {
    pub(super) fn resolve_type(&mut self, written: &'a TypeExpr) -> Checked<Type> {
        let span = written.span;
        let ty = match &written.kind {
            TypeKind::Named(name) => match (self.global(name, span), Type::named(name)) {
                (Some(Global::Struct(_)), _) => self.resolve(name, span)?.ty,
                (_, Some(ty)) => ty,
                (Some(Global::Invalid), None) => return Err(Failed),
                (Some(_), None) => return self.error(span, format!("`{name}` is not a type")),
                (None, None) => return self.unknown("type", name, span),
            },
            TypeKind::Generic { sizes, element } => self.generic_type(sizes, element.as_deref(), span)?,
            TypeKind::Tuple(parts) if parts.is_empty() => return self.error(span, "a tuple cannot be empty"),
            TypeKind::Tuple(parts) => Type::Tuple(self.each(parts, Self::resolve_type)?.into()),
            TypeKind::Array(element, length) => {
                let length = self.size(length, "an array's length", Type::MAX_ATOMS as i64)?;
                Type::Array(self.resolve_type(element)?.into(), length)
            }
        };
        self.within_size(ty, span)
    }

    fn generic_type(&mut self, sizes: &'a [Expr], element: Option<&'a TypeExpr>, span: Span) -> Checked<Type> {
        let sizes = self.each(sizes, |this, size| this.size(size, "a size", Shape::MAX_COMPONENTS as i64))?;
        let element = element.map_or(Ok(F32.into()), |element| self.resolve_type(element))?;
        match (&sizes[..], &element) {
            ([], _) => match element.kind() {
                Some(kind @ (F32 | F64)) => Ok(Type::Number(Shape::Single, Scalar { kind, is_complex: true })),
                _ => self.error(span, format!("a complex number is made of f32 or f64, not {element}")),
            },
            (&[size], &Type::Number(Shape::Single, scalar)) => Ok(Type::Number(Shape::Vector(size), scalar)),
            (&[rows, columns], &Type::Number(Shape::Single, scalar)) => {
                self.shape_within_size(Shape::Matrix(rows, columns), span).map(|shape| Type::Number(shape, scalar))
            }
            _ => self.error(span, format!("a component is a single number, not {element}")),
        }
    }

    pub(super) fn shape_within_size(&mut self, shape: Shape, span: Span) -> Checked<Shape> {
        match shape.components() {
            count if count <= Shape::MAX_COMPONENTS => Ok(shape),
            count => {
                self.error(span, format!("a matrix has at most {} components, not {count}", Shape::MAX_COMPONENTS))
            }
        }
    }

    pub(super) fn within_size(&mut self, ty: Type, span: Span) -> Checked<Type> {
        if ty.atoms() <= Type::MAX_ATOMS {
            return Ok(ty);
        }
        self.error_with_hint(span, format!("a value holds at most {} numbers", Type::MAX_ATOMS), "keep more in a field")
    }
}
