//! Parameters: their types, defaults and controls.

use vortica_ir::{Const, Control, Param, Span};

use super::body::Body;
use super::constants::constant;
use super::expressions::text;
use super::globals::{self, Declared, override_value};
use super::types;
use crate::diagnostic::{Checked, Report};
use crate::names::{Global, GlobalKind, Meaning};
use crate::syntax::ast::{Expr, ExprKind, ParamDecl};
use crate::values::convert::{assigned, color};
use crate::values::{F64, I32, Kind, Shape, Type, Value};

pub(super) fn check(body: &mut Body, global: &Global, decl: &ParamDecl) -> Checked<Declared> {
    let (checker, real) = (body.checker, body.mode.real_kind());
    let control = match (&decl.domain, &decl.value.kind) {
        (Some(domain), _) => control(body, domain, decl.logarithmic)?,
        (None, ExprKind::Text(_)) => Control::Color,
        (None, _) => Control::Free,
    };
    let control = match control {
        _ if !decl.is_handle => control,
        Control::Range { low, high, logarithmic: false } => Control::Handle(Some([low, high])),
        Control::Free => Control::Handle(None),
        _ => return body.error(decl.name.span, "a handle can have a plain range, and no other kind of control"),
    };
    let choices = if let Control::Choice(names) = &control { &names[..] } else { &[] };
    let ty = match &decl.ty {
        Some(ty) => types::resolve(body, ty)?,
        None if !choices.is_empty() => I32.into(),
        None if control == Control::Color => Type::vector(3, real),
        None => match constant(checker, &decl.value, None)?.ty {
            ty if ty.kind().is_some_and(|kind| kind.is_integer() || kind == Kind::Real) => real.into(),
            ty => body.mode.settled(&ty),
        },
    };
    let is_supported = matches!(ty, Type::Number(Shape::Single | Shape::Vector(_), scalar) if !scalar.is_complex);
    if !is_supported || (!choices.is_empty() && !ty.kind().is_some_and(Kind::is_integer)) {
        let message = format!("a parameter is a number, a bool, a vector, a colour or a choice, not {ty}");
        return body.error(decl.value.span, message);
    }
    if decl.is_handle && !matches!(ty, Type::Number(Shape::Vector(2 | 3), scalar) if scalar.kind.is_real()) {
        return body.error(decl.value.span, format!("a handle is a vec2 or a vec3, not {ty}"));
    }
    let (value, span) = match checker.names.globals.override_of(global) {
        // A shell takes the quotes away.
        Some(setting) if control == Control::Color && setting.text.starts_with('#') => {
            (color(body, &setting.text, setting.span)?, setting.span)
        }
        Some(setting) => match choices.iter().position(|choice| *choice == setting.text) {
            Some(position) => (Value::int(position as i64), setting.span),
            None if let Ok(Expr { kind: ExprKind::Name(_), span }) = &setting.value
                && !choices.is_empty()
                && !matches!(checker.names.meaning(*span), Some(Meaning::Global(_))) =>
            {
                return no_such_choice(body, &setting.text, choices, setting.span);
            }
            None => (default(body, override_value(checker, setting)?, &ty, choices)?, setting.span),
        },
        None => (default(body, &decl.value, &ty, choices)?, decl.value.span),
    };
    // The host keeps it in the wider width.
    let kept = assigned(body, value, &ty.closed(vortica_ir::Ty::F64), span)?;
    let param = Param {
        name: global.full_name.clone(),
        doc: global.declaration.doc.clone(),
        default: kept.operands().map(|operand| operand.constant().expect("a constant")).collect(),
        control,
        span: decl.value.span,
        is_widthless: decl.ty.is_none() && ty.kinds()[0] == real,
    };
    Ok(Declared::Param(param, Value { ty, ..kept }))
}

fn default(body: &mut Body, written: &Expr, ty: &Type, choices: &[String]) -> Checked<Value> {
    let value = constant(body.checker, written, None)?;
    let (shown, position) = match &value.ty {
        Type::Text(text) if choices.is_empty() => return color(body, text, written.span),
        _ if choices.is_empty() => return Ok(value),
        Type::Text(name) => (name.to_string(), choices.iter().position(|choice| **choice == **name)),
        _ => {
            let number = assigned(body, value, ty, written.span)?.integer().expect("an integer constant");
            (number.to_string(), usize::try_from(number).ok().filter(|&position| position < choices.len()))
        }
    };
    position
        .map_or_else(|| no_such_choice(body, &shown, choices, written.span), |position| Ok(Value::int(position as i64)))
}

/// The index of a choice, if `param` names a parameter with choices and `choice` is a string.
pub(super) fn named_choice(body: &mut Body, param: &Expr, choice: &Expr) -> Option<Checked<Value>> {
    let ExprKind::Text(written) = &choice.kind else { return None };
    let global =
        body.checker.names.global(param.span).filter(|global| matches!(global.kind, GlobalKind::Param { .. }))?;
    let declared = globals::declared(body.checker, global, param.span).ok()?;
    let Declared::Param(Param { control: Control::Choice(choices), .. }, _) = &*declared else { return None };
    Some(match choices.iter().position(|known| known == written) {
        Some(position) => Ok(Value::int(position as i64)),
        None => no_such_choice(body, written, choices, choice.span),
    })
}

fn no_such_choice<T>(body: &mut Body, written: &str, choices: &[String], span: Span) -> Checked<T> {
    let hint = format!("the choices, counted from 0, are {}", choices.join(", "));
    body.error_with_hint(span, format!("`{written}` is not one of the choices"), hint)
}

fn control(body: &mut Body, domain: &Expr, logarithmic: bool) -> Checked<Control> {
    match &domain.kind {
        ExprKind::Range(range) if let Some(ends) = range.ends() => slider(body, ends, logarithmic, domain.span),
        ExprKind::Array(items) if !items.is_empty() && !logarithmic => {
            body.each(items, |body, item| text(body, item, "a choice")).map(Control::Choice)
        }
        _ => body.error(domain.span, r#"expected a range, as `0..1`, or choices, as `["speed", "curl"]`"#),
    }
}

fn slider(body: &mut Body, ends: [&Expr; 2], logarithmic: bool, span: Span) -> Checked<Control> {
    let ends = body.each(ends, |body, end| constant(body.checker, end, Some(&F64.into())))?;
    let [low, high] = [0, 1].map(|k| ends[k].operand().constant().map_or(f64::NAN, Const::as_f64));
    if !(low < high && low.is_finite() && high.is_finite()) {
        return body.error(span, format!("a slider's range must rise and be finite, but this is {low}..{high}"));
    } else if logarithmic && low <= 0.0 {
        return body.error(span, "a logarithmic slider must start above 0");
    }
    Ok(Control::Range { low, high, logarithmic })
}
