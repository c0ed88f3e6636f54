//! Calls of whole-field computations: their options and the fields that they take. The library does the work.

use std::rc::Rc;

use vortica_ir::Span;

use super::builtins::Builtin;
use super::edges::EdgeRule;
use super::fields::FieldInfo;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Arg, Expr, ExprKind, Operator};
use crate::types::{BOOL, Callee, I32, Scalar, Shape, Type};
use crate::value::Value;

pub(super) struct Computation {
    pub name: &'static str,
    elements: Elements,
    /// The rank that it needs, if any.
    rank: Option<usize>,
    /// The arguments between the field and the options.
    others: &'static [&'static str],
    options: &'static [&'static str],
}

#[derive(Clone, Copy)]
enum Elements {
    Any,
    Bools,
    Numbers,
    Reals,
    Scalars,
    RealScalars,
}

impl Elements {
    fn include(self, ty: &Type) -> bool {
        let Some((shape, Scalar { kind, is_complex })) = ty.number() else { return matches!(self, Elements::Any) };
        match self {
            Elements::Any => true,
            Elements::Bools => kind == BOOL,
            _ if kind == BOOL => false,
            Elements::Numbers => true,
            Elements::Reals => !is_complex,
            Elements::Scalars => shape == Shape::Single,
            Elements::RealScalars => shape == Shape::Single && !is_complex,
        }
    }

    fn name(self) -> &'static str {
        ["any", "bool", "number", "real number", "scalar", "real scalar"][self as usize]
    }
}

const fn computation(name: &'static str, elements: Elements, options: &'static [&'static str]) -> Computation {
    Computation { name, elements, rank: None, others: &[], options }
}

const REDUCING: &[&str] = &["axis", "count"];

pub(super) static COMPUTATIONS: &[Computation] = &[
    computation("sum", Elements::Numbers, REDUCING),
    computation("mean", Elements::Numbers, REDUCING),
    computation("min", Elements::Reals, REDUCING),
    computation("max", Elements::Reals, REDUCING),
    computation("any", Elements::Bools, REDUCING),
    computation("all", Elements::Bools, REDUCING),
    computation("argmin", Elements::RealScalars, REDUCING),
    computation("argmax", Elements::RealScalars, REDUCING),
    Computation { others: &["combine", "start"], ..computation("reduce", Elements::Any, REDUCING) },
    computation("scan", Elements::Numbers, &["axis", "count", "exclusive"]),
    Computation { rank: Some(1), ..computation("sort", Elements::RealScalars, &["count"]) },
    Computation { rank: Some(1), ..computation("argsort", Elements::RealScalars, &["count"]) },
    computation("fft", Elements::Scalars, &["axis"]),
    computation("ifft", Elements::Scalars, &["axis"]),
    computation("fftshift", Elements::Any, &["axis"]),
    computation("ifftshift", Elements::Any, &["axis"]),
    Computation { rank: Some(2), ..computation("transpose", Elements::Any, &[]) },
];

pub(super) fn find(name: &str) -> Option<&'static Computation> {
    COMPUTATIONS.iter().find(|computation| computation.name == name)
}

impl Computation {
    fn signature(&self) -> String {
        let field = format!("{}[{}]", self.elements.name(), ["...", "n", "n, m"][self.rank.unwrap_or(0)]);
        let options = self
            .options
            .iter()
            .map(|&option| format!(", {option}?: {}", if option == "exclusive" { "bool" } else { "i32" }));
        let fixed: Vec<String> = [field].into_iter().chain(self.others.iter().map(|other| other.to_string())).collect();
        format!("{}({}{})", self.name, fixed.join(", "), options.collect::<String>())
    }
}

impl<'a> Lowerer<'a> {
    /// `values` are those of the arguments.
    pub(super) fn compute(
        &mut self,
        computation: &Computation,
        args: &'a [Arg],
        values: Vec<Value>,
        span: Span,
    ) -> Checked<Value> {
        let (name, fixed) = (computation.name, 1 + computation.others.len());
        let label = |k: usize| args[k].name.as_ref().map(|name| name.text.as_str());
        let is_in_place = |k: usize| match label(k) {
            None => k < fixed,
            Some(label) if k < fixed => k > 0 && computation.others[k - 1] == label,
            Some(own) => computation.options.contains(&own) && (0..k).all(|earlier| label(earlier) != Some(own)),
        };
        let is_taken = |field: &Rc<FieldInfo>| {
            computation.elements.include(&field.element)
                && !field.shape.is_empty()
                && computation.rank.is_none_or(|rank| rank == field.shape.len())
        };
        let field = values.first().and_then(|first| self.as_field(first)).filter(is_taken);
        let Some(field) = field.filter(|_| args.len() >= fixed && (0..args.len()).all(is_in_place)) else {
            let given = values.iter().enumerate().map(|(k, value)| {
                label(k).map(|label| format!("{label}: ")).unwrap_or_default() + &self.describe(value)
            });
            let given = given.collect::<Vec<_>>().join(", ");
            let hint =
                values.first().and_then(|first| self.as_field(first)?.element.number()).and_then(|(_, scalar)| {
                    match computation.elements {
                        Elements::Bools if scalar.kind != BOOL => Some("compare it, as in `f != 0`"),
                        Elements::Any | Elements::Bools => None,
                        _ => {
                            (scalar.kind == BOOL).then_some("a bool is no number; convert the field with `i32(flags)`")
                        }
                    }
                });
            let error =
                Diagnostic::new(span, format!("expected `{}`, but this is `{name}({given})`", computation.signature()));
            return Err(self.report(Diagnostic { hint: hint.map(String::from), ..error }));
        };
        self.needs_whole_fields(&format!("`{name}` of the whole field {}", field.title()), span)?;
        let mut passed = values[..fixed].to_vec();
        // What is not stored adds nothing to a sum. The others see it as zeros.
        if !(self.is_dense(field.id) || matches!(name, "sum" | "mean")) {
            passed[0] = self.snapshot(passed[0].clone(), span)?;
        }
        for &option in computation.options {
            let given = (fixed..args.len()).find(|&k| label(k) == Some(option));
            let value =
                given.map(|k| self.option(option, values[k].clone(), &field, args[k].value.span)).transpose()?;
            passed.push(value.unwrap_or_else(Value::nothing));
        }
        if let ("sum", Some(axis), Some(_), 2..) =
            (name, passed.get(1).and_then(Value::integer), self.module[field.id].tensor(), field.shape.len())
        {
            if field.element.kind() == Some(I32) {
                return self.call_library("_sum_entries", passed[..2].into(), span);
            }
            let mut indices: Vec<usize> = (1..field.shape.len()).collect();
            indices.insert(axis as usize, 0);
            return self.contraction(&[(&field, &indices)], span);
        }
        let result = self.call_library(&format!("_{name}"), passed, span)?;
        // Whether the library's last step happens to pass an edge rule on must not show.
        if let Some(value) = self.as_field(&result).filter(|value| value.id != field.id) {
            self.replace_info(FieldInfo { edges: vec![EdgeRule::None; value.shape.len()], ..(*value).clone() });
        }
        Ok(result)
    }

    fn option(&mut self, name: &str, value: Value, field: &FieldInfo, span: Span) -> Checked<Value> {
        let rank = field.shape.len() as i64;
        match (name, value.integer()) {
            ("axis", Some(axis)) if (-rank..rank).contains(&axis) => Ok(Value::int(axis.rem_euclid(rank))),
            ("axis", _) => {
                self.error(span, format!("the axis of {} must be a constant from 0 to {}", field.describe(), rank - 1))
            }
            ("count", _) if rank > 1 => {
                self.error(span, format!("`count` is for a field of rank 1, not {}", field.describe()))
            }
            ("count", _) => {
                let count = self.passed(value, &I32.into(), span)?;
                self.call_library("clamp", vec![count, Value::int(0), Value::int(field.shape[0].into())], span)
            }
            _ => self.passed(value, &BOOL.into(), span),
        }
    }

    /// The tensor, if the expression is `transpose` of one. Its product with a field then needs no dense copy.
    pub(super) fn transposed_tensor(&mut self, expr: &'a Expr) -> Option<Rc<FieldInfo>> {
        let ExprKind::Call(name, args) = &expr.kind else { return None };
        let [Arg { name: None, value: inner @ Expr { kind: ExprKind::Name(_), .. } }] = &args[..] else { return None };
        (name.text == "transpose"
            && self.called_global(&name.text, name.span).is_none()
            && self.body.find(&name.text).is_none())
        .then_some(())?;
        let value = self.field_or_value(inner).ok()?;
        self.as_field(&value).filter(|field| self.module[field.id].tensor().is_some() && field.shape.len() == 2)
    }

    pub(super) fn transposed_product(&mut self, a: Rc<FieldInfo>, b: &'a Expr, span: Span) -> Checked<Value> {
        let b = self.expr(b)?;
        self.needs_whole_fields("`@` of whole fields", span)?;
        match self.as_field(&b).filter(|b| b.shape.first() == a.shape.first() && b.shape.len() <= 2) {
            Some(b) => self.contraction(&[(&a, &[0, 1]), (&b, &[0, 2])], span),
            None => self.error(
                span,
                format!(
                    "expected `transpose(scalar[k, n]) @ number[k]`, but this is `transpose({}) @ {}`",
                    a.describe(),
                    self.describe(&b)
                ),
            ),
        }
    }

    /// `a @ b` of two fields of scalars. With other elements it applies to each, as any operator does.
    pub(super) fn field_product(&mut self, a: &Rc<FieldInfo>, b: &Rc<FieldInfo>, span: Span) -> Checked<Value> {
        self.needs_whole_fields("`@` of whole fields", span)?;
        let is_scaled = b.element.number().is_some_and(|(_, scalar)| scalar.kind != BOOL)
            && (b.shape.len() == 1 || Elements::Scalars.include(&b.element));
        if !(matches!((&a.shape[..], &b.shape[..]), ([_, inner], [other] | [other, _]) if inner == other) && is_scaled)
        {
            let message = format!(
                "expected `scalar[n, k] @ scalar[k, m]` or `scalar[n, k] @ number[k]`, but this is `{} @ {}`",
                a.describe(),
                b.describe()
            );
            return self.error(span, message);
        }
        if [a, b].iter().any(|field| self.module[field.id].tensor().is_some()) {
            return self.contraction(&[(a, &[1, 0]), (b, &[0, 2])], span);
        }
        let [left, right] = [a, b].map(|field| self.any_value(&field.element));
        let product = self.type_given(|this| this.binary(Operator::Mul, left, right, span))?;
        let [a, b] = [a, b].map(|field| Value::field(field.id));
        self.call_library("_matmul", vec![a, b, Value::zero(product)], span)
    }
}

impl<'a> Lowerer<'a> {
    /// Some of these are also functions of values, as `min(a, b)` is. One field alone makes it the computation.
    pub(super) fn call_computation(
        &mut self,
        computation: &Computation,
        builtin: Option<&Builtin>,
        args: &'a [Arg],
        span: Span,
    ) -> Checked<Value> {
        let library_function = |arg: &Arg| match &arg.value.kind {
            ExprKind::Name(name)
                if self.body.find(name).is_none() && self.called_global(name, arg.value.span).is_none() =>
            {
                ["min", "max"].iter().position(|known| known == name)
            }
            _ => None,
        };
        let values = match args.get(1).and_then(library_function).filter(|_| builtin.is_none()) {
            Some(which) => {
                let combine = Value::marker(Type::Function(Callee {
                    name: ["_least", "_greatest"][which].into(),
                    file: crate::library::FILE,
                }));
                self.each(
                    args.iter().enumerate(),
                    |this, (k, arg)| if k == 1 { Ok(combine.clone()) } else { this.expr(&arg.value) },
                )?
            }
            None if builtin.is_none() || args.iter().any(|arg| arg.name.is_some()) => {
                self.each(args, |this, arg| this.expr(&arg.value))?
            }
            None => self.positional(computation.name, args)?,
        };
        let is_for_elements = |field: std::rc::Rc<super::fields::FieldInfo>| {
            computation.name == "transpose" && matches!(field.element, Type::Number(Shape::Matrix(..), _))
        };
        let is_of_values = args.iter().all(|arg| arg.name.is_none())
            && (values.len() != 1 || self.as_field(&values[0]).is_none_or(is_for_elements));
        match builtin.filter(|_| is_of_values) {
            Some(builtin) => {
                self.check_arity(builtin, args, span).and_then(|()| self.apply_builtin(builtin, values, span))
            }
            None => self.compute(computation, args, values, span),
        }
    }
}
