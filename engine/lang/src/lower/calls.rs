//! Calls of functions and kernels, from the scene or the library. Every call is inlined.

use vortica_assets::Dialect;
use vortica_ir::{EntryKind, Operand, Span};

use super::computations::{self};
use super::flow::Flow;
use super::formula::Phase;
use super::globals::Global;
use super::names::Use;
use super::scope::{Binding, Frame, Purpose};
use super::statements::Want;
use super::{Checked, Failed, Lowerer, builtins};
use crate::ast::{Arg, DeclKind, FunctionDecl, Name, TypeExpr, TypeKind};
use crate::library::{self, LIBRARY, LibraryFunction};
use crate::types::{BOOL, Callee, F32, Type};
use crate::value::Value;

const MAX_RECURSION: usize = 32;

/// The word that stands for a type, if it is one of those that are no types: `field`, and in the library `number`
/// and `real`, which widen together with the others so marked.
pub(super) fn mark(ty: Option<&TypeExpr>) -> Option<&str> {
    match &ty?.kind {
        TypeKind::Named(name) => Some(name),
        _ => None,
    }
}

fn is_untyped(ty: Option<&TypeExpr>) -> bool {
    ty.is_none() || mark(ty) == Some("field")
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, callee: &'a Name, args: &'a [Arg], span: Span, is_used: bool) -> Checked<Value> {
        let name = callee.text.as_str();
        let is_visible = self.in_library() || !name.starts_with('_');
        if self.body.find(name).is_none() {
            self.needs_one_meaning(name, callee.span, Use::Called)?;
        }
        let shadow = match (self.body.find(name), self.called_global(name, callee.span)) {
            (Some(local), _) => match self.body.locals[local].value.clone()? {
                Value { ty: Type::Function(callee), .. } => return self.call_passed(&callee, args, span),
                _ => "local value",
            },
            (None, Some(Global::Formula(decl))) if args.is_empty() => {
                return self.call_formula(decl, Phase::Both, span);
            }
            (None, Some(Global::Formula(_))) => {
                return self.error(span, format!("the formula `{name}` takes no arguments"));
            }
            (None, Some(Global::Function(decl))) => return self.call_plain(decl, args, span),
            (None, Some(Global::Struct(_))) => {
                return self.resolve(name, callee.span).and_then(|ty| self.construct(&ty.ty, false, args, span));
            }
            (None, Some(Global::Invalid)) => return Err(Failed),
            (None, Some(Global::Const { .. })) => "constant",
            (None, Some(Global::Param { .. })) => "parameter",
            (None, Some(Global::Field { .. })) => "field",
            (None, None) => {
                return match (Type::named(name), builtins::find(name), LIBRARY.get(name)) {
                    (Some(ty), ..) => self.construct(&ty, name == "f32", args, span),
                    (_, builtin, _) if let Some(computation) = computations::find(name) => {
                        self.call_computation(computation, builtin, args, span)
                    }
                    (_, Some(builtin), _) if is_visible => self.call_builtin(builtin, args, span, is_used),
                    (.., Some(function)) if is_visible => self.call_in_library(function, args, span),
                    _ => self.unknown("function", name, callee.span),
                };
            }
        };
        let hides = LIBRARY.has(name) || builtins::find(name).is_some() || computations::find(name).is_some();
        let hint =
            if hides { "it hides the library's function; give it another name" } else { "an index goes in `[ ]`" };
        self.error_with_hint(callee.span, format!("`{name}` is a {shadow}, not a function"), hint)
    }

    pub(super) fn function_of(&self, value: &Value) -> Option<&'a FunctionDecl> {
        match &value.ty {
            Type::Function(callee) if callee.is_library() => Some(&LIBRARY[&*callee.name].decl),
            Type::Function(callee) => match self.global(&callee.name, Span { file: callee.file, ..Span::default() }) {
                Some(Global::Function(decl)) => Some(decl),
                _ => None,
            },
            _ => None,
        }
    }

    fn call_in_library(&mut self, function: &'static LibraryFunction, args: &'a [Arg], span: Span) -> Checked<Value> {
        let (decl, name) = (&function.decl, function.decl.name.text.as_str());
        if function.dialect == Dialect::Plain {
            return self.call_plain(decl, args, span);
        }
        let names: Vec<&str> = decl.params.iter().map(|(name, _)| name.text.as_str()).collect();
        let values = self.arranged(name, &names, args, span, |_| decl.is_kernel)?;
        let values = values.into_iter().map(|(value, _)| value).collect();
        if name.starts_with('_') {
            self.call_library(name, values, span)
        } else if decl.is_kernel {
            self.needs_serial_kernel(&format!("`{name}`"), span).and_then(|()| self.call_library(name, values, span))
        } else {
            self.lift(values, name, span, |this, values| this.call_library(name, values, span))
        }
    }

    fn call_passed(&mut self, callee: &Callee, args: &'a [Arg], span: Span) -> Checked<Value> {
        let decl = self.function_of(&Value::marker(Type::Function(callee.clone()))).ok_or(Failed)?;
        match LIBRARY.get(&callee.name).filter(|function| callee.is_library() && function.dialect != Dialect::Plain) {
            Some(function) => self.call_in_library(function, args, span),
            None => self.call_plain(decl, args, self.scene_span(span)),
        }
    }

    /// A type in a function's signature, which sees the names of its own side, and not the caller's.
    fn signature_type(&mut self, ty: &'a TypeExpr) -> Checked<Type> {
        self.in_own_body(Purpose::Constant, "", |this| {
            this.body.frame_mut().is_library = ty.span.file == library::FILE;
            this.resolve_type(ty)
        })
        .0
    }

    /// Calls a function of the scene, or one of the library that is written as a scene would be.
    fn call_plain(&mut self, decl: &'a FunctionDecl, args: &'a [Arg], span: Span) -> Checked<Value> {
        let name = decl.name.text.as_str();
        if decl.is_kernel {
            self.needs_serial_kernel(&format!("a call of the kernel `{name}`"), span)?;
        }
        self.check_recursion(decl, span)?;
        let names: Vec<&str> = decl.params.iter().map(|(name, _)| name.text.as_str()).collect();
        let values =
            self.arranged(name, &names, args, span, |position| is_untyped(decl.params[position].1.as_ref()))?;
        // A field given for a value's type makes the call apply to each element.
        let is_lifted = |&k: &usize| !decl.is_kernel && !is_untyped(decl.params[k].1.as_ref());
        let lifted: Vec<usize> = (0..values.len()).filter(is_lifted).collect();
        self.lift(lifted.iter().map(|&k| values[k].0.clone()).collect(), name, span, |this, elements| {
            let mut values = values.clone();
            lifted.iter().zip(elements).for_each(|(&k, element)| values[k].0 = element);
            this.call_with(decl, values, span)
        })
    }

    fn check_recursion(&mut self, decl: &'a FunctionDecl, span: Span) -> Checked<()> {
        let (name, declared) = (decl.name.text.as_str(), decl.name.span);
        let frames = self.body.frames[1..].iter();
        match frames.filter(|frame| frame.name == name && frame.file == declared.file).count() {
            0 => Ok(()),
            _ if !(decl.is_kernel && decl.calls_itself) => self.error_with_hint(
                span,
                format!("`{name}` cannot call itself"),
                "write it with a loop; only a kernel can call itself, directly and under a constant `if`",
            ),
            // Its other calls would each go as deep.
            _ if self.endless.contains(&declared) => Err(Failed),
            1..MAX_RECURSION => Ok(()),
            _ => {
                self.endless.insert(declared);
                let hint = "stop it with an `if` on constants, such as a field's `len`";
                self.error_with_hint(span, format!("`{name}` cannot call itself more than {MAX_RECURSION} deep"), hint)
            }
        }
    }

    pub(super) fn call_with(
        &mut self,
        decl: &'a FunctionDecl,
        values: Vec<(Value, Span)>,
        span: Span,
    ) -> Checked<Value> {
        let values =
            self.each(values.into_iter().zip(&decl.params), |this, ((value, span), (_, ty))| match ty.as_ref() {
                Some(ty) if !is_untyped(Some(ty)) => {
                    let mut wanted = this.signature_type(ty)?;
                    // In the library's signatures `f32` stands for a real of any width.
                    if let (library::FILE, Some((_, given))) = (ty.span.file, value.ty.number())
                        && given.kind != BOOL
                    {
                        let real = this.settled_kind(given.kind.real());
                        wanted = wanted.map_kinds(&|kind| if kind == F32 { real } else { kind });
                    }
                    this.passed(value, &wanted, span)
                }
                Some(_) if !matches!(value.ty, Type::Field(_)) => {
                    this.error(span, format!("expected a field, but this is {}", value.ty))
                }
                _ => this.settle(value, span),
            })?;
        let arguments = values.iter().map(|value| value.ty.clone()).collect();
        let is_library = decl.name.span.file == library::FILE;
        let is_generic_instance = !is_library && decl.params.iter().any(|(_, ty)| is_untyped(ty.as_ref()));
        let call = self.scene_span(span);
        let is_result_dropped = self.body.dropped_call == Some(span);
        let frame = Frame { call, arguments, is_library, is_generic_instance, is_result_dropped, ..Frame::default() };
        self.inline(decl, frame, values.into_iter().map(Ok).collect())
    }

    pub(super) fn inline(
        &mut self,
        decl: &'a FunctionDecl,
        frame: Frame<'a>,
        values: Vec<Checked<Value>>,
    ) -> Checked<Value> {
        let (name, call) = (decl.name.text.as_str(), frame.call);
        if !frame.is_library {
            self.called.insert(decl.name.span);
            self.note_text(decl.name.span.to(decl.body.span));
        }
        let returns = decl.returns.as_ref().map(|ty| self.signature_type(ty)).transpose()?;
        let has_any_width = |ty: &Type| frame.is_library && self.real_kind() != F32 && ty.kinds().contains(&F32);
        let returns = returns.filter(|ty| !has_any_width(ty));
        self.when_live(call, |this| {
            let first_local = this.body.locals.len();
            let calls_itself = decl.is_kernel && decl.calls_itself;
            this.body.frames.push(Frame {
                name,
                file: decl.name.span.file,
                calls_itself,
                is_fn: !decl.is_kernel,
                returns,
                first_local,
                ..frame
            });
            // A `return` under a constant `if` that is not taken leaves its type here, for the caller alone.
            let callers_result = this.body.flow.result.take();
            let result = this.scoped(|this| this.function_body(decl, values));
            this.body.frames.pop();
            this.body.flow = Flow { result: callers_result, ..Flow::running(this.body.flow.draws) };
            result
        })
    }

    fn function_body(&mut self, decl: &'a FunctionDecl, values: Vec<Checked<Value>>) -> Checked<Value> {
        for ((name, ty), value) in decl.params.iter().zip(values) {
            if self.body.find(&name.text).is_some() {
                return self.error(name.span, format!("two parameters are called `{}`", name.text));
            }
            let is_untyped = ty.is_none() && !decl.is_kernel && !self.in_library();
            self.body.bind(name, if is_untyped { Binding::Untyped } else { Binding::Parameter }, value);
        }
        self.statement_block(&decl.body, Want::Return)?;
        let always_returns = self.body.flow.live == Operand::FALSE;
        match (self.body.flow.result.take(), self.body.frame().returns.clone()) {
            (Some(result), _) if always_returns => Ok(result),
            (None, Some(ty)) if always_returns => Ok(Value::zero(ty)),
            (_, Some(ty)) => {
                let message = format!("`{}` must give {ty}, but some path through it gives no value", decl.name.text);
                self.error_with_hint(
                    decl.name.span,
                    message,
                    "end it with an expression, or give its last `if` an `else`",
                )
            }
            (_, None) => Ok(Value::nothing()),
        }
    }

    /// Checks what no entry point reaches, as far as that is possible without the types of a call.
    pub(super) fn check_uncalled_functions(&mut self) {
        for declaration in &self.scene.declarations {
            if let DeclKind::Formula(decl) = &declaration.kind
                && !self.called.contains(&decl.name.span)
            {
                let _ = self.in_own_body(Purpose::Entry(EntryKind::Test), "", |this| {
                    this.call_formula(decl, Phase::Both, decl.name.span)
                });
            }
            let DeclKind::Function(decl) = &declaration.kind else { continue };
            // Where a kernel stops calling itself depends on its arguments.
            let needs_arguments = decl.is_kernel && decl.calls_itself && !decl.params.is_empty();
            if needs_arguments || self.called.contains(&decl.name.span) {
                continue;
            }
            let _ = self.in_own_body(Purpose::Entry(EntryKind::Test), "", |this| {
                this.body.is_only_checked = true;
                let argument = |(_, ty): &'a (Name, Option<TypeExpr>)| {
                    let ty = this.signature_type(ty.as_ref().filter(|&ty| !is_untyped(Some(ty))).ok_or(Failed)?)?;
                    Ok(this.any_value(&ty))
                };
                let values = decl.params.iter().map(argument).collect();
                this.inline(decl, Frame { call: decl.name.span, ..Frame::default() }, values)
            });
        }
    }
}
