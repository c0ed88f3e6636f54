//! Checks a function once for each set of argument types and constants that it is called with.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Span, Ty};

use super::body::{Body, Setting};
use super::statements::{Want, block};
use super::{Attempt, Caller, Checker, bindings, constants, expressions, types};
use crate::diagnostic::{Checked, Failed, Report, tidy};
use crate::library::{LibraryFunction, Mark};
use crate::source::is_in_library;
use crate::syntax::ast::{FunctionDecl, Name, TypeExpr};
use crate::typed::{Binding, Effects, Expr, ExprKind, Instance, LibraryInstances, LocalId, Summary};
use crate::values::{Atom, F32, F64, Mode, Type, Value};
use crate::{Diagnostic, MAX_WORK};

const MAX_RECURSION: usize = 32;

#[derive(Default)]
pub(super) struct Instances {
    /// None while it is being checked.
    known: FxHashMap<(Span, Request), Option<Checked<Rc<Instance>>>>,
    /// The mistakes of those that failed in an attempt that may be withdrawn, to be reported at each call.
    failures: FxHashMap<(Span, Request), Vec<Diagnostic>>,
    /// The functions and formulas that have been checked, by the spans of their names.
    pub checked: FxHashSet<Span>,
    /// Those that were found to call themselves without end.
    endless: FxHashSet<Span>,
    /// Whether what nothing calls is being checked, with made-up arguments.
    pub is_guessing: bool,
}

/// All that an instance depends on.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Request {
    /// A sketch of the closure, if the function is one.
    pub closure: Option<Value>,
    pub arguments: Vec<Argument>,
    pub width: Option<Ty>,
    pub is_result_dropped: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    /// A sketch.
    Given(Value),
    Default,
    /// Of a function that nothing calls.
    Unknown,
}

impl Request {
    fn given(&self) -> impl Iterator<Item = &Value> {
        self.closure
            .iter()
            .chain(self.arguments.iter().filter_map(|it| if let Argument::Given(it) = it { Some(it) } else { None }))
    }
}

impl LibraryInstances for Checker<'_> {
    fn library_instance(
        &self,
        function: &'static LibraryFunction,
        arguments: Vec<Value>,
        width: Option<Ty>,
        call: Span,
    ) -> Checked<Rc<Instance>> {
        of_library(self, function, arguments, width, false, call)
    }
}

pub(super) fn of_library(
    checker: &Checker,
    function: &'static LibraryFunction,
    mut arguments: Vec<Value>,
    width: Option<Ty>,
    is_result_dropped: bool,
    call: Span,
) -> Checked<Rc<Instance>> {
    // No type in the library depends on a real, so one instance serves them all, unless the whole call is a constant.
    if !arguments.iter().all(|argument| argument.is_known() && argument.ty.is_data()) {
        for argument in arguments.iter_mut().filter(|argument| argument.ty.is_data()) {
            let reals =
                argument.atoms.iter_mut().zip(argument.ty.kinds()).filter(|(_, kind)| matches!(*kind, F32 | F64));
            reals.for_each(|(atom, kind)| *atom = Atom::Typed(Atom::unknown(kind.settled())));
        }
    }
    let request = Request {
        closure: None,
        arguments: arguments.into_iter().map(Argument::Given).collect(),
        width,
        is_result_dropped,
    };
    instance(checker, &function.decl, function.operation, request, call)
}

pub(super) fn instance(
    checker: &Checker,
    decl: &FunctionDecl,
    operation: Option<vortica_ir::Operation>,
    request: Request,
    call: Span,
) -> Checked<Rc<Instance>> {
    let (function, is_library) = (decl.name.span, is_in_library(decl.name.span));
    let key = (function, request);
    let known = checker.instances.borrow().known.get(&key).cloned();
    if let Some(Some(known)) = known {
        return known;
    } else if let Some(mistakes) = checker.instances.borrow().failures.get(&key) {
        checker.diagnostics.borrow_mut().extend_from_slice(mistakes);
        return Err(Failed);
    }
    let first_mistake = checker.diagnostics.borrow().len();
    if !is_library {
        check_recursion(checker, decl, known.is_some(), call)?;
        let mut instances = checker.instances.borrow_mut();
        instances.checked.insert(function);
        instances.known.insert(key.clone(), None);
    }
    let is_generic =
        !is_library && decl.params.iter().any(|param| types::takes_any(param.ty.as_ref())) && call != function;
    let attempt = |attempt: Attempt| {
        let arguments = key.1.given().skip(key.1.closure.iter().len()).map(|value| value.ty.clone()).collect();
        checker.callers.borrow_mut().push(Caller {
            name: decl.name.text.clone(),
            function,
            call,
            arguments,
            is_generic,
            attempt,
        });
        let checked = checker.descend(call, || check_function(checker, decl, operation, &key.1));
        (checked, checker.callers.borrow_mut().pop().expect("it was pushed").attempt)
    };
    let is_inside_itself = checker.callers.borrow().iter().any(|caller| caller.function == function);
    let checked = match attempt(if is_library || is_inside_itself { Attempt::Decided } else { Attempt::First }) {
        (Err(Failed), Attempt::BothSides { earlier_mistakes }) if checker.work.get() <= MAX_WORK => {
            checker.diagnostics.borrow_mut().truncate(earlier_mistakes);
            checker.instances.borrow_mut().endless.clear();
            attempt(Attempt::Decided).0
        }
        (checked, _) => checked,
    };
    let checked = checked.map(|instance| constants::folded(checker, instance));
    let mut instances = checker.instances.borrow_mut();
    // A mistake in the library is reported at each call that makes it.
    if checked.is_ok() || !(is_library || checker.callers.borrow().iter().any(Caller::may_try_again)) {
        instances.known.insert(key, Some(checked.clone()));
    } else if !is_library {
        let mistakes = tidy(checker.diagnostics.borrow()[first_mistake..].to_vec());
        instances.known.remove(&key);
        instances.failures.extend((!mistakes.is_empty()).then_some((key, mistakes)));
    }
    checked
}

fn check_recursion(checker: &Checker, decl: &FunctionDecl, is_repeat: bool, call: Span) -> Checked<()> {
    let depth = checker.callers.borrow().iter().filter(|caller| caller.function == decl.name.span).count();
    let waits_for_arguments =
        checker.callers.borrow().iter().any(|it| it.function == decl.name.span && it.may_try_again());
    let mut instances = checker.instances.borrow_mut();
    // The other calls of an endless one would each go as deep.
    if waits_for_arguments || (depth > 0 && instances.endless.contains(&decl.name.span)) {
        return Err(Failed);
    } else if !is_repeat && depth < MAX_RECURSION {
        return Ok(());
    } else if instances.is_guessing && !decl.params.is_empty() {
        // Where it stops depends on its arguments.
        return Err(Failed);
    }
    instances.endless.insert(decl.name.span);
    let limit = if is_repeat { "without end".into() } else { format!("more than {MAX_RECURSION} deep") };
    let error = Diagnostic::new(checker.scene_span(call), format!("`{}` cannot call itself {limit}", decl.name.text));
    Err(checker
        .report(error.hint("stop it with an `if` on constants, such as a field's `len`, or write it with a loop")))
}

/// A body in which a function's signature can be read: it sees what a closure has taken, and no parameter.
pub(super) fn signature_body<'c>(checker: &'c Checker<'c>, decl: &FunctionDecl, closure: Option<&Value>) -> Body<'c> {
    let mut body = Body::new(
        checker,
        Setting::Constant,
        Mode { is_library: is_in_library(decl.name.span), ..checker.scene_mode() },
    );
    closure.into_iter().for_each(|closure| drop(declare_captures(&mut body, decl, closure)));
    body
}

fn declare_captures(body: &mut Body, decl: &FunctionDecl, closure: &Value) -> Vec<LocalId> {
    let checker = body.checker;
    let declare = |(&span, sketch): (&Span, Value)| {
        let text = checker.sources.file(span).text[span.start as usize..span.end as usize].into();
        body.declare(&Name { text, span }, Binding::Capture, Ok(sketch))
    };
    checker.names.captures(decl).iter().zip(closure.parts()).map(declare).collect()
}

fn check_function<'c>(
    checker: &'c Checker<'c>,
    decl: &'c FunctionDecl,
    operation: Option<vortica_ir::Operation>,
    request: &Request,
) -> Checked<Instance> {
    let (name, span) = (decl.name.text.as_str(), decl.name.span);
    let mode = Mode {
        width: request.width,
        is_library: is_in_library(span),
        is_unchecked: decl.is_unchecked,
        ..checker.scene_mode()
    };
    let setting = Setting::Function { decl, is_result_dropped: request.is_result_dropped };
    let mut body = Body::new(checker, setting, mode);
    // A mark only tells the reader: the result has the width of the arguments.
    let returns = decl.returns.as_ref().filter(|ty| !(mode.is_library && ty.word().and_then(Mark::named).is_some()));
    let returns = returns.map(|ty| types::resolve(&mut signature_body(checker, decl, request.closure.as_ref()), ty));
    body.paths.returns = returns.transpose()?;
    let (params, prologue) = bind_parameters(&mut body, decl, request);
    let (prologue, code) = (prologue, block(&mut body, &decl.body, Want::Return));
    let code = code?.after(prologue?);
    let result = match (body.paths.result.take(), body.paths.returns.take()) {
        (Some(result), _) if body.paths.is_unreachable => result,
        (None, Some(ty)) if body.paths.is_unreachable && ty.is_data() => Value::zero(ty),
        (_, Some(ty)) => {
            let message = format!("`{name}` must give {ty}, but some path through it gives no value");
            return body.error_with_hint(span, message, "end it with an expression, or give its last `if` an `else`");
        }
        (_, None) => Value::nothing(),
    };
    let is_given_local_field = request.given().any(|value| value.ty.has_field(&|field| !field.is_declared()));
    let unseen = if is_given_local_field { Effects::STEERS } else { Effects::STEERS | Effects::CHANGES_LOCAL_FIELD };
    let summary = Summary { effects: body.summary.effects.without(unseen), ..body.summary };
    let (name, is_kernel, locals) = (name.into(), decl.is_kernel, body.locals.all);
    Ok(Instance { name, is_kernel, mode, operation, locals, params, body: code, result, summary })
}

/// Gives how many locals take arguments, and the statements that fill the captures and the defaults.
fn bind_parameters(body: &mut Body, decl: &FunctionDecl, request: &Request) -> (usize, Checked<Vec<Expr>>) {
    let binding =
        |ty: Option<&TypeExpr>| if ty.is_none() && !decl.is_kernel { Binding::Untyped } else { Binding::Parameter };
    let (span, mut prologue) = (decl.name.span, Vec::new());
    let closure = request.closure.as_ref().map(|closure| (body.locals.hidden(closure.clone(), span), closure));
    for (param, argument) in decl.params.iter().zip(&request.arguments) {
        if let Argument::Given(sketch) = argument {
            body.declare(&param.name, binding(param.ty.as_ref()), Ok(sketch.clone()));
        }
    }
    let count = body.locals.all.len();
    if let Some((local, closure)) = closure {
        let (captures, whole) =
            (declare_captures(body, decl, closure), Expr::new(ExprKind::Local(local), closure.clone(), span));
        prologue.push(Expr::statement(ExprKind::Unpack(captures, whole.into()), span));
    }
    let left_out =
        decl.params.iter().zip(&request.arguments).filter(|(_, argument)| !matches!(argument, Argument::Given(_)));
    let bound = body.each(left_out, |body, (param, argument)| {
        let value = param.default.as_ref().ok_or(Failed).and_then(|default| {
            let value = if types::takes_any(param.ty.as_ref()) {
                expressions::by_reference(body, default)
            } else {
                expressions::expr(body, default)
            };
            bindings::as_parameter(body, decl, request.closure.as_ref(), param, value?)
        });
        let value = if *argument == Argument::Unknown { Err(Failed) } else { value };
        let local = body.declare(
            &param.name,
            binding(param.ty.as_ref()),
            value.as_ref().map(|it| it.sketch.clone()).map_err(|&it| it),
        );
        Ok(Expr::statement(ExprKind::Let(local, value?.into()), span))
    });
    (count, bound.map(|defaults| [prologue, defaults].concat()))
}

/// A function's arguments, as far as its signature tells them.
pub(super) fn guessed_arguments(checker: &Checker, decl: &FunctionDecl) -> Request {
    let mut body = signature_body(checker, decl, None);
    let argument = |ty: Option<&TypeExpr>| match ty.map(|ty| types::resolve(&mut body, ty)) {
        Some(Ok(ty)) if Type::is_data(&ty) => Argument::Given(Value::unknown(ty)),
        _ => Argument::Unknown,
    };
    Request {
        arguments: decl.params.iter().map(|param| param.ty.as_ref()).map(argument).collect(),
        ..Request::default()
    }
}
