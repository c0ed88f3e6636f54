//! Syntax and names in, the typed tree or mistakes out. It writes no IR, and asks `lower` only for a constant's value.
//!
//! A step that fails has reported why, and returns [`Failed`]. What depends on it then fails in silence, so one
//! mistake gives one message, and independent mistakes are reported together.

mod arguments;
mod assignments;
mod bindings;
mod body;
mod built_ins;
mod calls;
mod computations;
mod constants;
mod derivatives;
mod expressions;
mod fields;
mod formulas;
mod globals;
mod instances;
mod layouts;
mod loops;
mod outside;
mod own_layers;
mod params;
mod picture;
mod places;
mod scene;
mod slices;
mod statements;
mod storage;
mod strokes;
mod types;
mod whole;

use std::cell::{Cell, RefCell};

use vortica_ir::Span;

use self::globals::Resolution;
use self::instances::Instances;
pub use self::scene::check;
use crate::diagnostic::{Checked, Failed};
use crate::library::Computation;
use crate::names::Names;
use crate::source::is_in_library;
use crate::syntax::lexer;
use crate::typed::Notes;
use crate::values::{F64, Mode, Type};
use crate::{Diagnostic, MAX_WORK, Measurer, Options, Sources, too_deep, too_large};

/// Of calls, blocks and expressions inside each other.
const MAX_DEPTH: usize = 4000;

/// What all of a scene's functions share while they are checked. Each has a [`body::Body`] of its own besides.
pub struct Checker<'a> {
    names: &'a Names<'a>,
    sources: &'a Sources,
    measurer: Measurer<'a>,
    options: &'a Options,
    has_f64: bool,
    /// Those that name an `f64`.
    wide_files: Vec<u32>,
    /// Known once the picture is checked, which comes before the entry points.
    is_3d: Cell<bool>,
    /// By [`crate::names::GlobalId`].
    globals: RefCell<Vec<Resolution>>,
    instances: RefCell<Instances>,
    /// The calls that led to the function being checked, the outermost first.
    callers: RefCell<Vec<Caller>>,
    notes: RefCell<Notes>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    /// Those of declarations, which stand whatever becomes of the attempt that first needed one.
    lasting_diagnostics: RefCell<Vec<Diagnostic>>,
    work: Cell<usize>,
    depth: Cell<usize>,
}

struct Caller {
    name: String,
    /// Of the function's name.
    function: Span,
    call: Span,
    arguments: Vec<Type>,
    /// Whether a mistake in the body may be the caller's.
    is_generic: bool,
    attempt: Attempt,
}

/// What an `if` does whose condition is a constant only because of the arguments. Both sides are checked if that is
/// possible, so that `f(1.0)` has the type of `f(x)`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// No such `if` has been met yet.
    First,
    /// Both sides of one were checked. The mistakes after this many are withdrawn if the attempt fails.
    BothSides { earlier_mistakes: usize },
    /// The arguments decide, as they must to end a recursion.
    Decided,
}

impl Caller {
    fn may_try_again(&self) -> bool {
        matches!(self.attempt, Attempt::BothSides { .. })
    }
    fn argument_types(&self) -> String {
        self.arguments.iter().filter(|ty| **ty != Type::Nothing).map(Type::describe).collect::<Vec<_>>().join(", ")
    }
}

impl<'a> Checker<'a> {
    pub fn new(
        names: &'a Names<'a>,
        sources: &'a Sources,
        measurer: Measurer<'a>,
        options: &'a Options,
    ) -> Checker<'a> {
        let is_wide = |name: &str| Type::named(name).is_some_and(|ty| ty.kinds().contains(&F64));
        let names_f64 = |text: &str| lexer::tokens(text).into_iter().any(|token| is_wide(&text[token.range]));
        let may_name_f64 = |text: &str| ["f64", "dvec", "dmat"].iter().any(|stem| text.contains(stem));
        let is_file_wide =
            |&file: &u32| Some(&sources.files[file as usize].text).is_some_and(|it| may_name_f64(it) && names_f64(it));
        let wide_files: Vec<u32> = (0..sources.files.len() as u32).filter(is_file_wide).collect();
        let globals = RefCell::new(names.globals.all().map(|_| Resolution::Waiting).collect());
        let (instances, callers, notes, diagnostics, lasting_diagnostics, work, depth) = Default::default();
        Checker {
            names,
            sources,
            measurer,
            options,
            has_f64: !wide_files.is_empty(),
            wide_files,
            is_3d: Cell::new(false),
            globals,
            instances,
            callers,
            notes,
            diagnostics,
            lasting_diagnostics,
            work,
            depth,
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        [self.lasting_diagnostics.into_inner(), self.diagnostics.into_inner()].concat()
    }

    /// Of an `if` that the arguments of the function being checked could decide.
    fn tries_both_sides(&self) -> bool {
        let mut callers = self.callers.borrow_mut();
        let Some(Caller { attempt, .. }) = callers.last_mut() else { return false };
        if *attempt == Attempt::First {
            *attempt = Attempt::BothSides { earlier_mistakes: self.diagnostics.borrow().len() };
        }
        *attempt != Attempt::Decided
    }

    fn scene_mode(&self) -> Mode {
        Mode::of_scene(self.has_f64)
    }

    /// `span`, or for one in the library, the scene's call that led there.
    fn scene_span(&self, span: Span) -> Span {
        let callers = self.callers.borrow();
        let calls = callers.iter().rev().map(|caller| caller.call);
        [span].into_iter().chain(calls).find(|&span| !is_in_library(span)).unwrap_or_default()
    }

    /// Reports a mistake. One that shows inside the library is the caller's, so it is reported at the call.
    fn report(&self, mut diagnostic: Diagnostic) -> Failed {
        let callers = self.callers.borrow();
        if is_in_library(diagnostic.span) {
            let call = self.scene_span(diagnostic.span);
            let entered = callers.iter().rfind(|caller| caller.call == call && is_in_library(caller.function));
            let public = |caller: &'_ Caller| {
                let computation = caller.name.strip_prefix('_').filter(|name| Computation::find(name).is_some());
                Some(computation.unwrap_or(&caller.name).to_owned()).filter(|name| !name.starts_with('_'))
            };
            diagnostic = match entered.and_then(|caller| Some((public(caller)?, caller.argument_types()))) {
                Some((name, types)) => {
                    Diagnostic::new(call, format!("`{name}` cannot take {types}")).hint(diagnostic.message)
                }
                None => Diagnostic::new(call, diagnostic.message),
            };
        }
        for (depth, caller) in callers.iter().enumerate().rev().filter(|(_, caller)| caller.is_generic).take(3) {
            let calls = callers[..=depth].iter().rev().map(|caller| caller.call);
            let call = calls.into_iter().find(|&call| !is_in_library(call)).unwrap_or_default();
            diagnostic =
                diagnostic.note(call, format!("`{}` is called here with {}", caller.name, caller.argument_types()));
        }
        self.diagnostics.borrow_mut().push(diagnostic);
        Failed
    }

    /// Counts work toward the limit on a scene's size.
    fn spend(&self, work: usize, span: Span) -> Checked<()> {
        let before = self.work.replace(self.work.get().saturating_add(work));
        match self.work.get() <= MAX_WORK {
            true => Ok(()),
            false if before <= MAX_WORK => Err(self.report(too_large(self.scene_span(span)))),
            false => Err(Failed),
        }
    }

    /// Runs `step` one level deeper.
    fn descend<T>(&self, span: Span, step: impl FnOnce() -> Checked<T>) -> Checked<T> {
        self.spend(1, span)?;
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            self.work.set(MAX_WORK + 1);
            return Err(self.report(too_deep(self.scene_span(span))));
        }
        self.depth.set(depth + 1);
        let result = crate::with_stack(step);
        self.depth.set(depth);
        result
    }
}
