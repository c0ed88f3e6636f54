//! Conversions: the implicit ones that widen, and the explicit ones of constructors.

use vortica_ir::{BinaryOp, Const, Operand, Span, Ty};

use super::expressions::WHOLE_FIELD_HINT;
use super::{Checked, Lowerer};
use crate::types::{BOOL, Kind, Scalar, Shape, Type};
use crate::value::{Atom, Value};

impl Lowerer<'_> {
    /// Converts as an assignment does: it widens, and a single value fills a vector or matrix.
    pub(super) fn assigned(&mut self, value: Value, to: &Type, span: Span) -> Checked<Value> {
        self.implicitly(value, to, true, span)
    }

    /// Converts as a call does: it only widens.
    pub(super) fn passed(&mut self, value: Value, to: &Type, span: Span) -> Checked<Value> {
        self.implicitly(value, to, false, span)
    }

    /// Gives constants the kind that they have when a name holds them.
    pub(super) fn settle(&mut self, value: Value, span: Span) -> Checked<Value> {
        let ty = self.settled(&value.ty);
        self.passed(value, &ty, span)
    }

    /// A value of that type about which nothing is known, to check code that never runs.
    pub(super) fn any_value(&mut self, ty: &Type) -> Value {
        Value::from_operands(ty.clone(), ty.kinds().into_iter().map(|kind| self.body.out.reg(kind.settled()).into()))
    }

    /// The type of what `lower` gives. Its code is dropped.
    pub(super) fn type_given(&mut self, lower: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Type> {
        self.body.out.open();
        let value = lower(self);
        self.body.out.close(Vec::new());
        Ok(self.settled(&value?.ty))
    }

    pub(super) fn operand_as(&mut self, value: &Value, ty: Ty, span: Span) -> Checked<Operand> {
        Ok(self.passed(value.clone(), &Kind::Typed(ty).into(), span)?.operand())
    }

    fn implicitly(&mut self, value: Value, to: &Type, fills: bool, span: Span) -> Checked<Value> {
        if value.ty == *to {
            return Ok(value);
        }
        if !widens(&value.ty, to, fills) {
            let message = format!("expected {to}, but this is {}", value.ty);
            return Err(self.report(crate::Diagnostic {
                hint: conversion_hint(&value.ty, to),
                ..crate::Diagnostic::new(span, message)
            }));
        }
        match to {
            &Type::Number(shape, scalar) => self.cast_number(&value, shape, scalar, false, span),
            _ => {
                let wanted = match to {
                    Type::Tuple(parts) => parts.to_vec(),
                    Type::Array(element, length) => vec![(**element).clone(); *length],
                    _ => unreachable!("only numbers, tuples and arrays widen"),
                };
                let parts =
                    value.parts().into_iter().zip(&wanted).map(|(part, ty)| self.implicitly(part, ty, fills, span));
                Ok(Value::from_parts(to.clone(), parts.collect::<Checked<Vec<_>>>()?))
            }
        }
    }

    /// Converts each component, spreading a single one. A complex value must be going to a complex type.
    pub(super) fn cast_number(
        &mut self,
        value: &Value,
        shape: Shape,
        scalar: Scalar,
        is_explicit: bool,
        span: Span,
    ) -> Checked<Value> {
        let (mut cast, from) =
            (Value::marker(Type::Number(shape, scalar)), value.ty.number().expect("a number").1.kind);
        for k in 0..shape.components() {
            let component = value.component(k);
            for part in 0..scalar.atoms() {
                let (atom, from) = component.atoms.get(part).map_or((&Atom::Int(0), Kind::Int), |atom| (atom, from));
                cast.atoms.push(self.cast(atom, from, scalar.kind, is_explicit, span)?);
            }
        }
        Ok(cast)
    }

    /// The same number with scalars of another kind.
    pub(super) fn with_kind(&mut self, value: &Value, kind: Kind, is_explicit: bool, span: Span) -> Checked<Value> {
        let (shape, scalar) = value.ty.number().expect("a number");
        if scalar.kind == kind {
            Ok(value.clone())
        } else {
            self.cast_number(value, shape, Scalar { kind, ..scalar }, is_explicit, span)
        }
    }

    pub(super) fn misfit<T>(&mut self, value: f64, ty: Ty, span: Span) -> Checked<T> {
        self.error_with_hint(span, format!("{value:e} does not fit in {ty}"), "make it an `f64`")
    }

    pub(super) fn cast(&mut self, atom: &Atom, from: Kind, to: Kind, is_explicit: bool, span: Span) -> Checked<Atom> {
        let out = &mut self.body.out;
        Ok(match (atom, to) {
            _ if from == to => atom.clone(),
            (Atom::Choice(choice), _) => {
                let options = choice.options.iter().map(|option| self.cast(option, from, to, is_explicit, span));
                let options = options.collect::<Checked<Vec<_>>>()?;
                match to {
                    Kind::Typed(_) | Kind::Open => {
                        Atom::Typed(self.body.out.pick(choice.index, options.iter().map(Atom::operand).collect()))
                    }
                    _ => Atom::choice(choice.index, options),
                }
            }
            (Atom::Int(_), Kind::Int) => atom.clone(),
            (_, Kind::Int) => Atom::Int(atom.constant().expect("only a constant loses its width") as i64),
            (_, Kind::Real) => Atom::Real(atom.constant().expect("only a constant loses its width")),
            (&Atom::Typed(number), Kind::Open) => Atom::Typed(self.opened(number)),
            (_, Kind::Open) => {
                Atom::Typed(self.opened_constant(atom.constant().expect("a constant"), is_explicit, span))
            }
            (&Atom::Typed(open), Kind::Typed(ty)) if from == Kind::Open && ty.is_float() => {
                Atom::Typed(self.in_width(open, ty))
            }
            _ if from == Kind::Open => {
                let open = [Value::single(from, atom.clone())];
                self.in_both_widths(&open, |this, real| this.with_kind(&real[0], to, true, span))?.atoms.remove(0)
            }
            (&Atom::Typed(operand), BOOL) if out.ty(operand) != Ty::Bool => {
                Atom::Typed(out.binary(BinaryOp::Ne, operand, out.number_like(operand, 0.0)))
            }
            (&Atom::Typed(operand), Kind::Typed(ty)) => Atom::Typed(out.convert(operand, ty)),
            (&Atom::Int(value), Kind::Typed(ty)) if ty.is_integer() => {
                let constant = Const::integer(ty, value);
                if constant.as_i64() != value && !is_explicit {
                    return self.error_with_hint(
                        span,
                        format!("{value} does not fit in {ty}"),
                        format!("`{ty}(...)` keeps the low 32 bits"),
                    );
                }
                Atom::Typed(constant.into())
            }
            (_, Kind::Typed(ty)) => {
                let value = atom.constant().expect("a constant");
                let constant = Const::number(ty, value);
                if value.is_finite() && constant.as_f64().is_infinite() && !is_explicit {
                    return self.misfit(value, ty, span);
                }
                Atom::Typed(constant.into())
            }
        })
    }
}

pub(super) fn widens(from: &Type, to: &Type, fills: bool) -> bool {
    match (from, to) {
        (&Type::Number(shape, scalar), &Type::Number(wanted_shape, wanted)) => {
            // What is still open takes a real of either width.
            let given = Scalar {
                kind: if wanted.kind == Kind::Open && scalar.kind.is_real() { Kind::Real } else { scalar.kind },
                ..scalar
            };
            (shape == wanted_shape || (fills && shape == Shape::Single)) && given.join(wanted) == Some(wanted)
        }
        (Type::Tuple(parts), Type::Tuple(wanted)) => {
            parts.len() == wanted.len()
                && parts.iter().zip(wanted.iter()).all(|(part, wanted)| widens(part, wanted, fills))
        }
        (Type::Array(element, length), Type::Array(wanted, wanted_length)) => {
            length == wanted_length && widens(element, wanted, fills)
        }
        _ => from == to,
    }
}

pub(super) fn conversion_hint(from: &Type, to: &Type) -> Option<String> {
    if matches!(from, Type::Field(_)) {
        return Some(WHOLE_FIELD_HINT.into());
    }
    let ((shape, scalar), (wanted_shape, wanted)) = (from.number()?, to.number()?);
    Some(match shape {
        _ if shape != wanted_shape && shape != Shape::Single => return None,
        _ if scalar.is_complex && !wanted.is_complex => "take its `.re`, `.im` or `abs`".into(),
        _ if wanted.kind == BOOL => "compare it, as in `x != 0`".into(),
        _ if scalar.kind == Kind::Real => format!("convert it with `{to}(...)`; a real variable starts as `0.0`"),
        _ => format!("convert it with `{to}(...)`"),
    })
}
