//! Expressions, and the names that need no declaration.

use vortica_ir::{Input, Operand, Span, Ty};

use super::formula::Phase;
use super::globals::Global;
use super::names::{Use, can_pass, is_library_function};
use super::place::Root;
use super::scope::Binding;
use super::statements::Want;
use super::{Checked, Lowerer};
use crate::ast::{Expr, ExprKind, Operator};
use crate::library::{self, LIBRARY};
use crate::types::{BOOL, Callee, I32, Shape, Type};
use crate::value::Value;

const FRAMES_A_SECOND: i64 = 60;
pub(super) const WHOLE_FIELD_HINT: &str = "index it, or reduce it with `sum`, `max` or the like";

impl<'a> Lowerer<'a> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Checked<Value> {
        let value = self.descend(expr.span, |this| this.evaluate(expr))?;
        self.spend(value.atoms.len() / 2, expr.span).map(|()| value)
    }

    pub(super) fn evaluate(&mut self, expr: &'a Expr) -> Checked<Value> {
        let span = expr.span;
        match &expr.kind {
            &ExprKind::Int(value) => Ok(Value::int(value)),
            &ExprKind::Real(value) => Ok(Value::real(value)),
            &ExprKind::Imaginary(value) => Ok(Value::complex(Value::real(0.0), Value::real(value))),
            &ExprKind::Bool(value) => Ok(Value::typed(Ty::Bool, value)),
            ExprKind::Text(text) => Ok(Value::marker(Type::Text(text.as_str().into()))),
            ExprKind::Name(_) | ExprKind::Index(..) | ExprKind::Member(..) => {
                let place = self.place(expr)?;
                if matches!(place.root, Root::Field(_)) {
                    self.check_marked(expr)?;
                }
                self.read(place)
            }
            ExprKind::Prefix(prefix, operand) => self.expr(operand).and_then(|value| self.prefix(*prefix, value, span)),
            ExprKind::Binary(Operator::MatMul, a, b) if let Some(tensor) = self.transposed_tensor(a) => {
                self.transposed_product(tensor, b, span)
            }
            ExprKind::Binary(op, a, b) => {
                let mut pair = self.operands(&[a, b], |_| false)?;
                self.binary(*op, pair.remove(0), pair.remove(0), span)
            }
            ExprKind::Comparisons(first, rest) if let [(op, second)] = &rest[..] => {
                let mut pair = match (self.named_choice(first, second), self.named_choice(second, first)) {
                    (Some(choice), _) => vec![self.expr(first)?, choice?],
                    (_, Some(choice)) => vec![choice?, self.expr(second)?],
                    _ => self.operands(&[first, second], |_| false)?,
                };
                self.binary(*op, pair.remove(0), pair.remove(0), span)
            }
            ExprKind::Comparisons(first, rest) => {
                let first = self.expr(first);
                self.comparisons(first, rest, span)
            }
            ExprKind::And(a, b) => self.short_circuit(a, b, false, span),
            ExprKind::Or(a, b) => self.short_circuit(a, b, true, span),
            ExprKind::Call(name, args) => self.call(name, args, span, true),
            ExprKind::Construct(written, args) => {
                self.resolve_type(written).and_then(|ty| self.construct(&ty, written.names_f32(), args, span))
            }
            ExprKind::Tuple(items) | ExprKind::Array(items) if items.is_empty() => {
                self.error(span, "expected a value between the brackets")
            }
            ExprKind::Tuple(items) => {
                let parts = self.each(items, |this, item| {
                    this.data_or_field(item)
                        .and_then(|part| if this.in_core() { Ok(part) } else { this.snapshot(part, item.span) })
                })?;
                let ty = self.within_size(Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect()), span)?;
                Ok(Value::from_parts(ty, parts))
            }
            ExprKind::Array(items) => self.array(items, span),
            ExprKind::Comprehension(item, head) => self.comprehension(item, head, span),
            ExprKind::Method(name, method) => {
                match self.called_global(&name.text, name.span).filter(|_| self.body.find(&name.text).is_none()) {
                    Some(Global::Formula(decl)) => self.call_formula(
                        decl,
                        if method.text == "assemble" { Phase::Assemble } else { Phase::Compute },
                        span,
                    ),
                    Some(Global::Invalid) => Err(super::Failed),
                    _ => self.unknown("formula", &name.text, name.span),
                }
            }
            ExprKind::If { otherwise: None, .. } => self.error(span, "an `if` that gives a value needs an `else`"),
            ExprKind::If { cond, then, otherwise } => {
                self.conditional(cond, then, otherwise.as_ref(), Want::Value, span)
            }
            ExprKind::Range(_) => {
                self.error(span, "a range can stand only in a loop's head, a `param`, a `view` or a named argument")
            }
        }
    }

    /// Without the mark, a missing type would turn "for each element" into "once" in silence.
    fn check_marked(&mut self, mut expr: &Expr) -> Checked<()> {
        while let ExprKind::Member(base, _) = &expr.kind {
            expr = base;
        }
        let ExprKind::Name(name) = &expr.kind else { return Ok(()) };
        let Some(local) = self
            .body
            .find(name)
            .map(|local| &self.body.locals[local])
            .filter(|local| local.binding == Binding::Untyped)
        else {
            return Ok(());
        };
        let element =
            local.value.as_ref().ok().and_then(|value| self.as_field(value)).map(|field| field.element.to_string());
        let message = format!(
            "`{name}` is given a whole field: declare it `{name}: {}` to work on each element, or `{name}: field` to \
             take the whole field",
            element.unwrap_or_default()
        );
        self.error(expr.span, message)
    }

    pub(super) fn data_or_field(&mut self, expr: &'a Expr) -> Checked<Value> {
        let value = self.expr(expr)?;
        if matches!(value.ty, Type::Field(_)) { Ok(value) } else { self.only_data(value, expr) }
    }

    /// A value that is made of numbers.
    pub(super) fn data(&mut self, expr: &'a Expr) -> Checked<Value> {
        self.expr(expr).and_then(|value| self.only_data(value, expr))
    }

    fn only_data(&mut self, value: Value, expr: &Expr) -> Checked<Value> {
        let value = self.only_data_or_text(value, expr)?;
        if value.ty.is_data() {
            Ok(value)
        } else {
            self.error(expr.span, format!("expected numbers, but this is {}", value.ty))
        }
    }

    pub(super) fn data_or_text(&mut self, expr: &'a Expr) -> Checked<Value> {
        let value = self.expr(expr)?;
        self.only_printable(value, expr)
    }

    fn only_printable(&mut self, value: Value, expr: &Expr) -> Checked<Value> {
        if matches!(value.ty, Type::Tuple(_)) {
            value.parts().into_iter().try_for_each(|part| self.only_printable(part, expr).map(drop))?;
        }
        self.only_data_or_text(value, expr)
    }

    pub(super) fn only_data_or_text(&mut self, value: Value, expr: &Expr) -> Checked<Value> {
        match (&value.ty, &expr.kind) {
            (Type::Nothing, ExprKind::Call(name, _)) => self.error_with_hint(
                expr.span,
                format!("`{}` gives no value", name.text),
                "a function has a value if every path through it gives one",
            ),
            (Type::Nothing, _) => self.error(expr.span, "this gives no value"),
            (&Type::Field(field), _) => self.error_with_hint(
                expr.span,
                format!("{} is a whole field", self.field(field).title()),
                WHOLE_FIELD_HINT,
            ),
            (Type::Function(callee), _) => self.error_with_hint(
                expr.span,
                format!("`{}` is a function", callee.name),
                format!("call it: `{}(...)`", callee.name),
            ),
            _ => Ok(value),
        }
    }

    pub(super) fn integer(&mut self, expr: &'a Expr, what: &str) -> Checked<Value> {
        let value = self.data(expr)?;
        match value.ty.kind() {
            Some(kind) if kind.is_integer() => Ok(value),
            _ => self.not_integer(&value.ty, what, expr.span),
        }
    }

    pub(super) fn not_integer<T>(&mut self, ty: &Type, what: &str, span: Span) -> Checked<T> {
        self.error_with_hint(
            span,
            format!("{what} must be an integer, but this is {ty}"),
            "divide with `//`, or convert with `i32(x)` or `ivec2(v)`",
        )
    }

    pub(super) fn text(&mut self, expr: &'a Expr, what: &str) -> Checked<String> {
        match self.expr(expr)?.ty {
            Type::Text(text) => Ok(text.to_string()),
            other => self.error(expr.span, format!("{what} must be a string, but this is {other}")),
        }
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Checked<Operand> {
        let value = self.expr(expr)?;
        if let Some(field) = self.as_field(&value) {
            let hint = "reduce it with `all` or `any`; for each element, use `where`, `&` and `|`";
            return self.error_with_hint(
                expr.span,
                format!("a condition must be one bool, but this is {}", field.describe()),
                hint,
            );
        }
        let value = self.only_data_or_text(value, expr)?;
        let hint = match value.ty.number() {
            Some((Shape::Single, scalar)) if scalar.kind == BOOL => return Ok(value.operand()),
            Some((_, scalar)) if scalar.kind == BOOL => "reduce it with `all(...)` or `any(...)`",
            _ => "compare it, as in `x != 0`",
        };
        self.error_with_hint(expr.span, format!("a condition must be one bool, but this is {}", value.ty), hint)
    }

    /// `decisive` is the value of `a` that makes `b` needless.
    fn short_circuit(&mut self, a: &'a Expr, b: &'a Expr, decisive: bool, span: Span) -> Checked<Value> {
        let first = self.condition(a);
        let second = |this: &mut Self| this.condition(b).map(|truth| Value::typed(Ty::Bool, truth));
        let decided = |_: &mut Self| Ok(Value::typed(Ty::Bool, decisive));
        let cond = first.unwrap_or((!decisive).into());
        let value =
            if decisive { self.branch(cond, span, decided, second) } else { self.branch(cond, span, second, decided) };
        first.and(value)
    }

    /// Each operand is evaluated once, and only if the comparisons before it hold.
    fn comparisons(&mut self, left: Checked<Value>, rest: &'a [(Operator, Expr)], span: Span) -> Checked<Value> {
        let ((op, right), rest) = rest.split_first().expect("at least one comparison");
        let right = self.expr(right)?;
        let holds = self.binary(*op, left?, right.clone(), span)?;
        let others = |this: &mut Self| this.descend(span, |this| this.comparisons(Ok(right), rest, span));
        match holds.ty.kind() {
            _ if rest.is_empty() => Ok(holds),
            Some(_) => self.branch(holds.operand(), span, others, |_| Ok(Value::typed(Ty::Bool, false))),
            None => others(self).and_then(|others| self.binary(Operator::And, holds, others, span)),
        }
    }

    fn array(&mut self, items: &'a [Expr], span: Span) -> Checked<Value> {
        let values = self.each(items, Self::data)?;
        let mut element = values[0].ty.clone();
        for (value, item) in values.iter().zip(items) {
            let Some(wider) = self.join_types(&element, &value.ty) else {
                return self.error(
                    item.span,
                    format!("an array's items have one type, but this is {} after {element}", value.ty),
                );
            };
            element = wider;
        }
        let ty = self.within_size(Type::Array(element.clone().into(), items.len()), span)?;
        let widened =
            self.each(values.into_iter().zip(items), |this, (value, item)| this.assigned(value, &element, item.span))?;
        Ok(Value::from_parts(ty, widened))
    }

    /// The value of a name that is no local.
    pub(super) fn outer_name(&mut self, name: &'a str, span: Span) -> Checked<Value> {
        self.needs_one_meaning(name, span, Use::Named)?;
        match (self.global(name, span), name) {
            (Some(Global::Param { index, .. }), _) => self.read_param(name, index, span),
            (Some(Global::Const { .. } | Global::Field { .. } | Global::Invalid), _) => self.resolve(name, span),
            (Some(Global::Function(decl)), _) => {
                Ok(Value::marker(Type::Function(Callee { name: name.into(), file: decl.name.span.file })))
            }
            (None, _) if can_pass(name) || (self.in_library() && LIBRARY.has(name)) => {
                Ok(Value::marker(Type::Function(Callee { name: name.into(), file: library::FILE })))
            }
            (None, "pi") => Ok(Value::real(std::f64::consts::PI)),
            (None, "tau") => Ok(Value::real(std::f64::consts::TAU)),
            (None, "inf") => Ok(Value::real(f64::INFINITY)),
            (None, "frame" | "time" | "mouse" | "camera") => {
                self.needs_inputs(&format!("`{name}`"), span)?;
                let frame = self.read_inputs(I32.into(), [(Ty::I32, Input::Frame)]);
                match name {
                    "frame" => Ok(frame),
                    "time" => self.binary(Operator::Div, frame, Value::int(FRAMES_A_SECOND), span),
                    "mouse" => Ok(self.mouse()),
                    _ => Ok(self.camera()),
                }
            }
            (None, _) if !is_library_function(name) => self.unknown("value", name, span),
            _ => self.error_with_hint(span, format!("`{name}` is not a value"), format!("call it: `{name}(...)`")),
        }
    }
}
