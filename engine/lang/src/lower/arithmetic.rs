//! Operators. They work by component, after both operands have widened to one kind.

use vortica_ir::{BinaryOp, Operand, Span, Ty, UnaryOp};

use super::expressions::WHOLE_FIELD_HINT;
use super::widthless::{self, Unfolded};
use super::{Checked, Lowerer};
use crate::ast::Operator::{self, *};
use crate::ast::Prefix;
use crate::types::{BOOL, I32, Kind, Scalar, Shape, Type, U32};
use crate::value::{Atom, Value};

impl Lowerer<'_> {
    pub(super) fn number(&mut self, value: &Value, user: &str, span: Span) -> Checked<(Shape, Scalar)> {
        match value.ty {
            Type::Number(shape, scalar) => Ok((shape, scalar)),
            Type::Field(field) => self.error_with_hint(
                span,
                format!("`{user}` cannot take the whole field {}", self.field(field).title()),
                WHOLE_FIELD_HINT,
            ),
            _ => self.error(span, format!("`{user}` takes numbers, but is given {}", value.ty)),
        }
    }

    /// Applies `apply` to the values' components in turn, with single values spread.
    pub(super) fn by_component(
        &mut self,
        values: &[Value],
        user: &str,
        span: Span,
        mut apply: impl FnMut(&mut Self, Vec<Value>) -> Checked<Value>,
    ) -> Checked<Value> {
        let mut shape = Shape::Single;
        for value in values {
            let Some(joined) = shape.join(self.number(value, user, span)?.0) else {
                let types: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
                return self.error(span, format!("the sizes differ: `{user}` is given {}", types.join(" and ")));
            };
            shape = joined;
        }
        let components =
            (0..shape.components()).map(|k| apply(self, values.iter().map(|value| value.component(k)).collect()));
        let mut components = components.collect::<Checked<Vec<Value>>>()?;
        Ok(if shape == Shape::Single { components.remove(0) } else { Value::from_components(shape, components) })
    }

    pub(super) fn prefix(&mut self, prefix: Prefix, value: Value, span: Span) -> Checked<Value> {
        let spelling = ["-", "+", "~", "not"][prefix as usize];
        if matches!(value.ty, Type::Field(_)) {
            return self
                .lift(vec![value], spelling, span, |this, mut element| this.prefix(prefix, element.remove(0), span));
        }
        let kind = self.number(&value, spelling, span)?.1.kind;
        match (prefix, kind) {
            (Prefix::Not, BOOL) | (Prefix::Invert, Kind::Int | I32 | U32) => self.map_atoms(&value, UnaryOp::Not, span),
            (Prefix::Not, _) => self.error_with_hint(
                span,
                format!("`not` takes a bool, but this is {}", value.ty),
                "compare it, as in `x == 0`",
            ),
            (Prefix::Invert, _) | (_, BOOL) => self.error(span, format!("`{spelling}` cannot take {}", value.ty)),
            (Prefix::Minus, _) => self.map_atoms(&value, UnaryOp::Neg, span),
            (Prefix::Plus, _) => Ok(value),
        }
    }

    /// Applies an operation that keeps the type to each real scalar.
    pub(super) fn map_atoms(&mut self, value: &Value, op: UnaryOp, span: Span) -> Checked<Value> {
        self.in_both_widths(std::slice::from_ref(value), |this, values| {
            let atoms = values[0].atoms.iter().map(|atom| this.unary_atom(op, atom, span)).collect::<Checked<_>>()?;
            Ok(Value { ty: values[0].ty.clone(), atoms })
        })
    }

    fn unary_atom(&mut self, op: UnaryOp, atom: &Atom, span: Span) -> Checked<Atom> {
        Ok(match *atom {
            Atom::Typed(operand) => Atom::Typed(self.body.out.unary(op, operand)),
            Atom::Real(value) => Atom::Real(op.eval(value.into()).as_f64()),
            Atom::Int(value) if op == UnaryOp::Not => Atom::Int(!value),
            Atom::Int(i64::MIN) => return self.overflow(span),
            Atom::Int(value) => Atom::Int(if op == UnaryOp::Abs { value.abs() } else { -value }),
            Atom::Choice(ref choice) => {
                let options = choice.options.iter().map(|option| self.unary_atom(op, option, span));
                Atom::choice(choice.index, options.collect::<Checked<_>>()?)
            }
        })
    }

    fn overflow<T>(&mut self, span: Span) -> Checked<T> {
        self.error_with_hint(
            span,
            "this constant overflows 64 bits",
            "make it real, or give it a type such as `u32(...)`, which wraps",
        )
    }

    pub(super) fn binary(&mut self, op: Operator, a: Value, b: Value, span: Span) -> Checked<Value> {
        if let (Eq | Ne, Type::Text(left), Type::Text(right)) = (op, &a.ty, &b.ty) {
            return Ok(Value::typed(Ty::Bool, (left == right) == (op == Eq)));
        }
        match (op, self.as_field(&a), self.as_field(&b)) {
            (_, None, None) => {}
            (MatMul, Some(a), Some(b)) if matches!(a.element, Type::Number(Shape::Single, _)) => {
                return self.field_product(&a, &b, span);
            }
            _ => {
                return self.lift(vec![a, b], op.spelling(), span, |this, mut pair| {
                    this.binary(op, pair.remove(0), pair.remove(0), span)
                });
            }
        }
        let (left, right) = (self.number(&a, op.spelling(), span)?.1, self.number(&b, op.spelling(), span)?.1);
        if let Err(hint) = check_operands(op, left, right) {
            return self.error_with_hint(span, format!("`{}` cannot take {} and {}", op.spelling(), a.ty, b.ty), hint);
        }
        match (op, a.ty.kind(), b.ty.kind()) {
            (MatMul, ..) => self.matrix_product(&a, &b, span),
            (Pow, ..) => self.by_component(&[a, b], "**", span, |this, pair| this.power(&pair[0], &pair[1], span)),
            (_, Some(_), Some(_)) => self.real_binary(op, &a, &b, span),
            _ => self.by_component(&[a, b], op.spelling(), span, |this, pair| {
                match left.is_complex || right.is_complex {
                    true => this.complex_binary(op, &pair[0], &pair[1], span),
                    false => this.real_binary(op, &pair[0], &pair[1], span),
                }
            }),
        }
    }

    /// Of two single real values that the operator can take.
    pub(super) fn real_binary(&mut self, op: Operator, a: &Value, b: &Value, span: Span) -> Checked<Value> {
        let [left, right] = [a, b].map(|value| value.ty.kind().expect("a real scalar"));
        let kind = match op {
            Shl | Shr if left != Kind::Int => left,
            // A literal such as 0x80000000 is meant as unsigned, whatever counts the shift.
            Shl | Shr if right == I32 && a.integer().is_some_and(|value| value > i32::MAX.into()) => U32,
            Div => self.join_kinds(left.real(), right.real()).expect("checked"),
            _ => self.join_kinds(left, right).expect("checked"),
        };
        let (a, b) = (self.with_kind(a, kind, false, span)?, self.with_kind(b, kind, matches!(op, Shl | Shr), span)?);
        if kind == Kind::Open {
            return self.in_both_widths(&[a, b], |this, pair| this.real_binary(op, &pair[0], &pair[1], span));
        } else if kind.is_widthless() {
            match widthless::fold(op, &a.atoms[0], &b.atoms[0]) {
                Ok(Atom::Choice(choice)) if op.is_comparison() => {
                    let truths = choice.options.iter().map(Atom::operand).collect();
                    return Ok(Value::typed(Ty::Bool, self.body.out.pick(choice.index, truths)));
                }
                Ok(atom) => return Ok(Value::single(if op.is_comparison() { BOOL } else { kind }, atom)),
                Err(Unfolded::Overflow) => return self.overflow(span),
                Err(Unfolded::NegativeShift) => {
                    return self.error(span, "a constant cannot be shifted by a negative count");
                }
                Err(Unfolded::Later) => {
                    let (a, b) = (self.settle(a, span)?, self.settle(b, span)?);
                    return self.binary(op, a, b, span);
                }
            }
        }
        match op {
            FloorDiv if !kind.is_integer() => self.call_library("_floored_quotient", vec![a, b], span),
            Mod if !kind.is_integer() => self.call_library("_floored_remainder", vec![a, b], span),
            _ => {
                let result = self.typed_binary(op, a.operand(), b.operand(), span);
                Ok(Value::typed(self.body.out.ty(result), result))
            }
        }
    }

    fn typed_binary(&mut self, op: Operator, a: Operand, b: Operand, span: Span) -> Operand {
        let out = &mut self.body.out;
        let is_bool = out.ty(a) == Ty::Bool;
        let op = match op {
            Gt => return out.binary(BinaryOp::Lt, b, a),
            Ge => return out.binary(BinaryOp::Le, b, a),
            Eq if is_bool => {
                let differ = out.binary(BinaryOp::Xor, a, b);
                return out.unary(UnaryOp::Not, differ);
            }
            Ne if is_bool => BinaryOp::Xor,
            FloorDiv | Mod => {
                let is_nonzero = out.binary(BinaryOp::Ne, b, out.number_like(b, 0.0));
                self.check_template(
                    is_nonzero,
                    &format!("integer division by zero: {{}} {} 0", op.spelling()),
                    &[a],
                    span,
                );
                if op == Mod { BinaryOp::FloorMod } else { BinaryOp::FloorDiv }
            }
            Add => BinaryOp::Add,
            Sub => BinaryOp::Sub,
            Mul => BinaryOp::Mul,
            Div => BinaryOp::Div,
            And => BinaryOp::And,
            Or => BinaryOp::Or,
            Xor => BinaryOp::Xor,
            Shl => BinaryOp::Shl,
            Shr => BinaryOp::Shr,
            Eq => BinaryOp::Eq,
            Ne => BinaryOp::Ne,
            Lt => BinaryOp::Lt,
            Le => BinaryOp::Le,
            Min => BinaryOp::Min,
            Max => BinaryOp::Max,
            MatMul | Pow => unreachable!("lowered on their own"),
        };
        self.body.out.binary(op, a, b)
    }

    fn complex_binary(&mut self, op: Operator, a: &Value, b: &Value, span: Span) -> Checked<Value> {
        let [left, right] = [a, b].map(|value| value.ty.number().expect("a number").1);
        let kind = self.join_kinds(left.kind, right.kind).expect("checked");
        let helper = match (op, left.is_complex, right.is_complex) {
            (Mul, false, true) => return self.complex_binary(op, b, a, span),
            (Mul, true, false) => "_complex_times_real",
            (Div, true, false) => "_complex_over_real",
            (Add, ..) => "_complex_sum",
            (Sub, ..) => "_complex_difference",
            (Mul, ..) => "_complex_product",
            (Div, ..) => "_complex_quotient",
            (Eq, ..) => "_complex_equal",
            _ => "_complex_unequal",
        };
        let a = self.cast_number(a, Shape::Single, Scalar { kind, is_complex: true }, false, span)?;
        let b =
            self.cast_number(b, Shape::Single, Scalar { kind, is_complex: !helper.ends_with("real") }, false, span)?;
        self.call_library(helper, vec![a, b], span)
    }

    /// Combines one or more values from left to right.
    pub(super) fn fold_values(&mut self, op: Operator, mut values: Vec<Value>, span: Span) -> Checked<Value> {
        let first = values.remove(0);
        values.into_iter().try_fold(first, |total, value| self.binary(op, total, value, span))
    }
}

/// A hint, if the operator cannot take such components.
fn check_operands(op: Operator, left: Scalar, right: Scalar) -> Result<(), &'static str> {
    let kinds = [left.kind, right.kind];
    let is_bitwise = matches!(op, And | Or | Xor | Shl | Shr);
    match op {
        And | Or | Xor | Eq | Ne if kinds == [BOOL, BOOL] => Ok(()),
        _ if kinds.contains(&BOOL) => Err("a bool is no number; convert it with `i32(flag)` or `f32(flag)`"),
        Xor if !kinds.iter().all(|kind| kind.is_integer()) => Err("`^` is exclusive or; a power is written `**`"),
        _ if is_bitwise && !kinds.iter().all(|kind| kind.is_integer()) => Err("it works on the bits of integers"),
        FloorDiv | Mod if left.is_complex || right.is_complex => Err("it takes real numbers"),
        Lt | Le | Gt | Ge | Min | Max if left.is_complex || right.is_complex => {
            Err("complex numbers have no order; take `abs`, `.re` or `.im`")
        }
        Pow if right.is_complex || (left.is_complex && !right.kind.is_integer()) => {
            Err("a complex power has an integer exponent; for others write `exp(w * log(z))`")
        }
        Shl | Shr | Pow => Ok(()),
        _ if left.join(right).is_none() => Err("i32 and u32 do not mix; convert one with `i32(x)` or `u32(x)`"),
        _ => Ok(()),
    }
}
