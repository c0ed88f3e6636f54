//! Calls: which function is meant, and which of its instances.

use std::rc::Rc;
use std::sync::Arc;

use vortica_ir::Span;

use super::arguments::{Slot, arranged, forbid_names, positions};
use super::body::Body;
use super::expressions::{by_reference, expr, field_or_value};
use super::instances::{self, Argument, Request};
use super::{bindings, built_ins, computations, formulas, globals, outside, strokes, types, whole};
use crate::diagnostic::{Checked, Failed, Report};
use crate::library::{self, BuiltIn, Computation, LIBRARY, LibraryFunction};
use crate::names::{GlobalKind, Meaning};
use crate::syntax::ast::{self, Arg, ExprKind as Written, FunctionDecl};
use crate::typed::terms::Phase;
use crate::typed::{Expr, ExprKind, Instance, Need};
use crate::values::library_calls::{settle_arguments, widen_together};
use crate::values::{Declaration, Operation, Struct, Target, Type, Value};

/// What becomes of a call's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Taken,
    Dropped,
    /// It is the result of a function whose caller drops that.
    ReturnedToBeDropped,
}

pub(super) fn call(body: &mut Body, callee: &ast::Expr, args: &[Arg], span: Span, usage: Use) -> Checked<Expr> {
    let (names, name) = (body.checker.names, callee.last_name().unwrap_or("this"));
    let what = match (names.meaning(callee.span), &callee.kind) {
        (Some(Meaning::BuiltIn), _) => return of_library(body, name, args, span, usage),
        (Some(Meaning::Global(id)), _) => match names.globals[id].kind {
            GlobalKind::Function(decl) => return written(body, decl, None, args, span, usage == Use::Taken),
            GlobalKind::Formula(decl) if args.is_empty() => {
                return formulas::call(body, &names.globals[id], decl, Phase::Both, span);
            }
            GlobalKind::Formula(_) => return body.error(span, format!("the formula `{name}` takes no arguments")),
            GlobalKind::Struct(_) => {
                let ty = globals::resolve(body.checker, &names.globals[id], callee.span)?.ty;
                return construct(body, &ty, false, args, span);
            }
            GlobalKind::Invalid => return Err(Failed),
            GlobalKind::Const { .. } => return of_value(body, callee, "constant", args, span, usage),
            GlobalKind::Param { .. } => "parameter",
            GlobalKind::Field { .. } => "field",
            GlobalKind::Module(_) => "module",
        },
        (None, Written::Member(base, _)) => return method(body, base, name, args, [callee.span, span]),
        _ => return of_value(body, callee, "local value", args, span, usage),
    };
    not_a_function(body, name, what, callee.span)
}

/// Calls the function that an expression gives. `what` says what it is, if it gives none.
fn of_value(body: &mut Body, callee: &ast::Expr, what: &str, args: &[Arg], span: Span, usage: Use) -> Checked<Expr> {
    let value = field_or_value(body, callee)?;
    let Type::Function(function) = value.ty().clone() else {
        return not_a_function(body, callee.last_name().unwrap_or("this"), what, callee.span);
    };
    match &function.target {
        Target::Library(name) => Ok(of_library(body, name, args, span, usage)?.after(vec![value])),
        Target::Written(Declaration(decl)) => written(body, decl, Some(value), args, span, usage == Use::Taken),
    }
}

fn not_a_function(body: &mut Body, name: &str, what: &str, span: Span) -> Checked<Expr> {
    let hides = library::has_function(name);
    let hint = if hides { "it hides the library's function; give it another name" } else { "an index goes in `[ ]`" };
    body.error_with_hint(span, format!("`{name}` is a {what}, not a function"), hint)
}

/// A call after a dot, where what stands before it is no module.
fn method(body: &mut Body, base: &ast::Expr, name: &str, args: &[Arg], [callee, span]: [Span; 2]) -> Checked<Expr> {
    let names = body.checker.names;
    match (names.meaning(base.span), names.global(base.span), name) {
        (Some(Meaning::Invalid), ..) => Err(Failed),
        (Some(Meaning::BuiltIn), _, "ray") if base.last_name() == Some("camera") => {
            outside::camera_ray(body, args, span)
        }
        (Some(Meaning::BuiltIn), _, "distance") if base.last_name() == Some("brush") => {
            strokes::distance(body, args, span)
        }
        (_, Some(global), _) if matches!(global.kind, GlobalKind::Invalid) => Err(Failed),
        (_, Some(global), "assemble" | "compute") if let (GlobalKind::Formula(decl), []) = (&global.kind, args) => {
            formulas::call(body, global, decl, if name == "assemble" { Phase::Assemble } else { Phase::Compute }, span)
        }
        _ => {
            let hint =
                "call a function on the value, as in `length(v)`; only a formula has `.assemble()` and `.compute()`";
            body.error_with_hint(callee, "values have no methods", hint)
        }
    }
}

fn slots(decl: &FunctionDecl) -> Vec<Slot<'_>> {
    decl.params.iter().map(|param| (param.name.text.as_str(), param.default.is_some())).collect()
}

/// Calls a function of the scene. `value` is the function itself, if it was given as one.
pub(super) fn written(
    body: &mut Body,
    decl: &Arc<FunctionDecl>,
    value: Option<Expr>,
    args: &[Arg],
    span: Span,
    is_taken: bool,
) -> Checked<Expr> {
    let name = decl.name.text.as_str();
    if decl.is_kernel {
        body.require(Need::Kernel, span, || format!("a call of the kernel `{name}`"))?;
    }
    let positions = positions(body, name, &slots(decl), args, span)?;
    // A field given for a value's type makes the call of a `fn` apply to each element.
    let operands = body.each(args.iter().zip(&positions), |body, (arg, &position)| {
        match types::takes_any(decl.params[position].ty.as_ref()) {
            true => Ok((by_reference(body, &arg.value)?, false)),
            false => Ok((expr(body, &arg.value)?, !decl.is_kernel)),
        }
    })?;
    let mut earlier = Vec::new();
    let closure = value
        .map(|value| body.locals.keep(value, &mut earlier))
        .filter(|_| !body.checker.names.captures(decl).is_empty());
    let call = arranged(body, operands, positions, name, span, |body, placed| {
        let sketch = closure.as_ref().map(|closure| closure.sketch.clone());
        let mut arguments = vec![Argument::Default; decl.params.len()];
        let values = body.each(placed, |body, (position, value)| {
            let value = bindings::as_parameter(body, decl, sketch.as_ref(), &decl.params[position], value)?;
            arguments[position] = Argument::Given(value.sketch.clone());
            Ok(value)
        })?;
        let request = Request { closure: sketch, arguments, width: None, is_result_dropped: !is_taken };
        let instance = instances::instance(body.checker, decl, None, request, span)?;
        of_instance(body, instance, closure.into_iter().chain(values).collect(), span)
    });
    Ok(call?.after(earlier))
}

fn of_instance(body: &mut Body, instance: Rc<Instance>, arguments: Vec<Expr>, span: Span) -> Checked<Expr> {
    let sketch = instance.result.clone();
    if instance.is_constant() && sketch.ty != Type::Nothing {
        return Ok(Expr::constant(sketch, span).after(arguments));
    }
    body.absorb(&instance.summary, span)?;
    Ok(Expr::new(ExprKind::Call(instance, arguments), sketch, span))
}

/// Calls what needs no declaration.
fn of_library(body: &mut Body, name: &str, args: &[Arg], span: Span, usage: Use) -> Checked<Expr> {
    let function = match (Type::named(name), Computation::find(name), BuiltIn::find(name)) {
        _ if let Some(small) = vortica_ir::Small::named(name) => {
            return super::types::no_value_is_small(body, small, span);
        }
        (Some(ty), ..) => return construct(body, &ty, name == "f32", args, span),
        (_, Some(computation), built_in) => return computations::call(body, computation, built_in, args, span),
        (.., Some(built_in)) => return built_ins::call(body, built_in, args, span, usage),
        _ => &LIBRARY[name],
    };
    let decl = &function.decl;
    let positions = positions(body, name, &slots(decl), args, span)?;
    let operands =
        body.each(args.iter().zip(&positions), |body, (arg, &position)| match &decl.params[position].ty {
            _ if decl.is_kernel => Ok((by_reference(body, &arg.value)?, false)),
            None => Ok((field_or_value(body, &arg.value)?, false)),
            Some(_) => Ok((expr(body, &arg.value)?, true)),
        })?;
    if decl.is_kernel && function.is_public() {
        body.require(Need::Kernel, span, || format!("`{name}`"))?;
    }
    arranged(body, operands, positions, name, span, |body, placed| {
        let mut placed = placed;
        // In the library a default names no parameter.
        let values = body.each(decl.params.iter().enumerate(), |body, (position, param)| {
            match placed.iter().position(|given| given.0 == position) {
                Some(given) => Ok(placed.swap_remove(given).1),
                None => expr(body, param.default.as_ref().expect("it could be left out")),
            }
        })?;
        with_values(body, function, values, span, usage == Use::Taken)
    })
}

/// Calls a function of the library with one value for each of its parameters.
pub(super) fn with_values(
    body: &mut Body,
    function: &'static LibraryFunction,
    values: Vec<Expr>,
    span: Span,
    is_taken: bool,
) -> Checked<Expr> {
    let decl = &function.decl;
    if !decl.is_kernel && values.iter().all(|value| value.ty().is_data()) {
        return body.apply(Operation::Library(function), values, span);
    }
    let (types, width) =
        body.sketching(&values.iter().map(|value| &value.sketch).collect::<Vec<_>>(), |body, given| {
            let (passed, width) = widen_together(body, decl, given, function.name(), span)
                .and_then(|it| settle_arguments(body, decl, it, span))?;
            Ok((passed.into_iter().map(|value| value.ty).collect::<Vec<_>>(), width))
        })?;
    let values = body.each(values.into_iter().zip(&types), |body, (value, ty)| {
        whole::converted(body, value, Operation::Assign, ty)
    })?;
    let sketches: Vec<Value> = values.iter().map(|value| value.sketch.clone()).collect();
    let instance = instances::of_library(body.checker, function, sketches, width, !is_taken, span)?;
    of_instance(body, instance, values, span)
}

/// Calls a type.
pub(super) fn construct(body: &mut Body, ty: &Type, names_f32: bool, args: &[Arg], span: Span) -> Checked<Expr> {
    match ty {
        &Type::Number(shape, scalar) => {
            let name = ty.to_string();
            forbid_names(body, &name, args)?;
            let values = body.each(args, |body, arg| expr(body, &arg.value))?;
            whole::apply(body, Operation::Construct { ty: (shape, scalar), names_f32 }, values, &name, span)
        }
        Type::Struct(structure) => construct_struct(body, structure, ty.is_data(), args, span),
        _ => unreachable!("only numbers and structs have names"),
    }
}

fn construct_struct(body: &mut Body, structure: &Rc<Struct>, is_data: bool, args: &[Arg], span: Span) -> Checked<Expr> {
    let slots: Vec<Slot> = structure.members.iter().map(|(name, _)| (name.as_str(), false)).collect();
    let positions = positions(body, &structure.name, &slots, args, span)?;
    let operands = body.each(args.iter().zip(&positions), |body, (arg, &position)| {
        let is_field = structure.members[position].1 == Type::AnyField;
        Ok((if is_field { by_reference(body, &arg.value) } else { expr(body, &arg.value) }?, is_data))
    })?;
    arranged(body, operands, positions, &structure.name, span, |body, placed| {
        let members = body.each(placed, |body, (position, value)| {
            whole::converted(body, value, Operation::Assign, &structure.members[position].1)
        })?;
        body.apply(Operation::Struct(structure.clone()), members, span)
    })
}
