//! Calls of the functions that are written in `assets/lib`, whose arguments widen together.

use vortica_ir::{Span, Ty};

use super::convert::{assigned, passed, with_kind};
use super::operators::{by_component, number};
use super::width::in_both_widths;
use super::{Atom, BOOL, Context, F32, F64, I32, Kind, Mode, Shape, Type, Value, widthless};
use crate::diagnostic::Checked;
use crate::library::{LIBRARY, LibraryFunction, Mark};
use crate::syntax::ast::{FunctionDecl, TypeExpr};

pub fn call_library(cx: &mut impl Context, name: &str, values: Vec<Value>, span: Span) -> Checked<Value> {
    call_function(cx, &LIBRARY[name], values, span)
}

pub fn call_function<C: Context>(
    cx: &mut C,
    function: &'static LibraryFunction,
    values: Vec<Value>,
    span: Span,
) -> Checked<Value> {
    let name = function.name();
    let is_complex = values.iter().any(|value| value.ty.number().is_some_and(|(_, scalar)| scalar.is_complex));
    let overload = is_complex.then(|| LIBRARY.get(&format!("_complex_{name}"))).flatten();
    if is_complex && overload.is_none() && function.decl.is_each && function.is_public() {
        let message = format!("`{name}` takes real numbers, not complex ones");
        return cx.error_with_hint(span, message, "take the `.re`, `.im` or `abs`");
    }
    let function = overload.unwrap_or(function);
    let values = widen_together(cx, &function.decl, values, name, span)?;
    let single = |cx: &mut C, values: Vec<Value>| {
        if let Some(constant) = without_width(cx, function, &values, span)? {
            return Ok(constant);
        }
        let (values, width) = settle_arguments(cx, &function.decl, values, span)?;
        cx.call(function, values, width, span)
    };
    let apply = |cx: &mut C, values: Vec<Value>| {
        if function.decl.is_each { by_component(cx, &values, name, span, single) } else { single(cx, values) }
    };
    // The methods differ between the widths, so each gets a call of its own.
    let is_plain =
        |value: &Value| value.ty.is_data() && !value.ty.kinds().iter().any(|&kind| matches!(kind, F32 | F64));
    if !function.decl.is_kernel && values.iter().all(is_plain) {
        in_both_widths(cx, &values, apply)
    } else {
        apply(cx, values)
    }
}

/// A `fn` of constants that have no width is computed in `f64`, and gives a constant that has none.
fn without_width(
    cx: &mut impl Context,
    function: &'static LibraryFunction,
    values: &[Value],
    span: Span,
) -> Checked<Option<Value>> {
    let is_widthless = |value: &Value| {
        value.ty.is_data() && value.is_known() && value.ty.kinds().iter().all(|kind| kind.is_widthless())
    };
    if function.decl.is_kernel || values.is_empty() || !values.iter().all(is_widthless) {
        return Ok(None);
    }
    let reals = values.iter().map(|value| if let [Atom::Real(real)] = value.atoms[..] { Some(real) } else { None });
    if let Some(real) =
        reals.collect::<Option<Vec<f64>>>().and_then(|reals| widthless::function(function.name(), &reals))
    {
        return Ok(Some(Value::real(real)));
    }
    let call = |cx: &mut _| {
        let wide = |value: &Value| {
            passed(cx, value.clone(), &value.ty.map_kinds(&|kind| if kind == Kind::Real { F64 } else { kind }), span)
        };
        let values = values.iter().map(wide).collect::<Checked<_>>()?;
        let (values, _) = settle_arguments(cx, &function.decl, values, span)?;
        Context::call(cx, function, values, Some(Ty::F64), span)
    };
    let (result, can_fault) = cx.attempt(call, |_| false);
    let result = result?;
    if can_fault || !result.is_known() {
        return Ok(None);
    }
    let atoms = result.atoms.iter().zip(result.ty.kinds()).map(|(atom, kind)| match (kind, atom.constant()) {
        (F64, Some(real)) => Atom::Real(real),
        (I32, Some(whole)) => Atom::Int(whole as i64),
        _ => atom.clone(),
    });
    let ty = result.ty.map_kinds(&|kind| match kind {
        F64 => Kind::Real,
        I32 => Kind::Int,
        other => other,
    });
    Ok(Some(Value { atoms: atoms.collect(), ty }))
}

/// Gives the constants among the arguments the types that they have in the function, and gives its width.
pub fn settle_arguments(
    cx: &mut impl Context,
    decl: &FunctionDecl,
    values: Vec<Value>,
    span: Span,
) -> Checked<(Vec<Value>, Option<Ty>)> {
    let mode = Mode { width: width_of_call(cx.mode(), decl, &values), ..cx.mode() };
    let values = cx.each(values.into_iter().zip(&decl.params), |cx, (value, param)| {
        let keeps_none = (param.is_const || Mark::of(param).is_some()) && !value.has_choice();
        match param.ty.as_ref().and_then(TypeExpr::word).and_then(Type::named) {
            Some(ty) => passed(cx, value, &ty, span),
            None if keeps_none => Ok(value),
            None => {
                let ty = value.ty.map_kinds(&|kind| if kind.is_widthless() { mode.settled_kind(kind) } else { kind });
                assigned(cx, value, &ty, span)
            }
        }
    })?;
    Ok((values, mode.width))
}

/// The widest of the reals that a `fn` is given, or else that of the one that calls it.
fn width_of_call(caller: Mode, decl: &FunctionDecl, values: &[Value]) -> Option<Ty> {
    let kinds = |value: &Value| value.as_field().map_or_else(|| value.ty.kinds(), |field| field.element.kinds());
    let reals = values.iter().flat_map(kinds).filter(|kind| kind.is_real());
    // What a function that it is given returns may have any width.
    let takes_function = values.iter().any(|value| matches!(value.ty, Type::Function(_)));
    match reals.fold(Kind::Real, |a, b| a.join(b).expect("reals join")) {
        _ if decl.is_kernel || takes_function => None,
        Kind::Typed(ty) => Some(ty),
        Kind::Open => None,
        _ => caller.width,
    }
}

/// Gives one kind to the arguments whose parameters have a [`Mark`].
pub fn widen_together(
    cx: &mut impl Context,
    decl: &FunctionDecl,
    values: Vec<Value>,
    name: &str,
    span: Span,
) -> Checked<Vec<Value>> {
    let marks: Vec<Option<Mark>> = decl.params.iter().map(Mark::of).collect();
    let mut kind = if marks.iter().flatten().all(|&mark| mark == Mark::Number) { Kind::Int } else { Kind::Real };
    for (value, mark) in values.iter().zip(&marks).filter_map(|(value, mark)| Some((value, (*mark)?))) {
        let (shape, given) = number(cx, value, name, span)?;
        if let Mark::Float(size) = mark
            && let wanted = if size == 1 { Shape::Single } else { Shape::Vector(size) }
            && (shape != wanted || given.is_complex)
        {
            return passed(cx, value.clone(), &Type::Number(wanted, F32.into()), span).map(|value| vec![value]);
        }
        let Some(wider) = kind.join(given.kind).filter(|_| given.kind != BOOL) else {
            let types: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
            return cx.error(span, format!("`{name}` cannot take {}", types.join(", ")));
        };
        kind = wider;
    }
    // The library treats a value with no width as known, which a choice is not.
    if values.iter().any(Value::has_choice) {
        kind = cx.mode().settled_kind(kind);
    }
    let kind = cx.mode().usable(kind);
    cx.each(values.into_iter().zip(marks), |cx, (value, mark)| match mark {
        Some(_) => with_kind(cx, &value, kind, false, span),
        None => Ok(value),
    })
}
