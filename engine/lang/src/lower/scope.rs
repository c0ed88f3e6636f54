//! The state of the function being lowered: its code so far, its locals, and the calls being inlined into it.

use vortica_ir::{Builder, EntryKind, FieldId, Function, Operand, Span, Ty};

use super::flow::Flow;
use super::forall::Parallel;
use super::width::Marks;
use super::{Checked, Lowerer};
use crate::types::Type;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Entry(EntryKind),
    /// Computed while compiling: it can read no field and no input.
    Constant,
    /// An option of a layer: it can read inputs.
    Drawing,
}

pub(super) struct Body<'a> {
    pub purpose: Purpose,
    pub out: Builder,
    pub marks: Marks,
    pub locals: Vec<Local<'a>>,
    /// Never empty: the entry point, then each call being inlined.
    pub frames: Vec<Frame<'a>>,
    pub flow: Flow,
    pub parallel: Option<Parallel>,
    /// How many calls for a random number have been lowered outside any `forall`.
    pub serial_draws: usize,
    /// How many temporary fields have been made.
    pub temporaries: usize,
    /// Those that the enclosing loops are visiting.
    pub entries: Vec<VisitedEntry>,
    /// The element that `is_active` is being asked about, which may lie past the end of its list.
    pub asks_about: Option<Span>,
    /// The call being lowered, if nothing takes its result.
    pub dropped_call: Option<Span>,
    /// Of a function that nothing calls, which is lowered as a test for its mistakes alone.
    pub is_only_checked: bool,
}

pub(super) struct VisitedEntry {
    pub tensor: FieldId,
    pub index: Vec<Operand>,
    pub position: Operand,
}

pub(super) struct Local<'a> {
    pub name: &'a str,
    pub binding: Binding,
    /// Failed if its definition was.
    pub value: Checked<Value>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Let,
    Var,
    Parameter,
    /// A `fn`'s parameter with no type, which may index or pass on a field, but not use it as a value.
    Untyped,
    Index,
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    pub name: &'a str,
    /// In the scene, also for a call inside the library.
    pub call: Span,

    pub arguments: Vec<Type>,
    /// The file in which its function is declared.
    pub file: u32,
    pub is_library: bool,
    /// Whether it is in the dialect of the library that leaves out checks.
    pub is_core: bool,
    pub calls_itself: bool,
    pub is_fn: bool,
    pub is_result_dropped: bool,
    /// Whether a mistake in the body may be the caller's.
    pub is_generic_instance: bool,
    pub returns: Option<Type>,
    /// Of the reals that it was given, if it is a `fn` of the core. Its own reals have it too.
    pub width: Option<Ty>,
    /// The first of `locals` that it can see.
    pub first_local: usize,
    pub loops: Vec<EnclosingLoop>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EnclosingLoop {
    Serial { has_break: bool },
    Forall,
    Comprehension,
}

impl<'a> Body<'a> {
    pub fn new(purpose: Purpose, name: &'a str) -> Body<'a> {
        let frames = vec![Frame { name, ..Frame::default() }];
        let flow = Flow::running(Operand::from(0u32));
        Body {
            purpose,
            out: Builder::default(),
            marks: Marks::default(),
            locals: Vec::new(),
            frames,
            flow,
            parallel: None,
            serial_draws: 0,
            temporaries: 0,
            entries: Vec::new(),
            asks_about: None,
            dropped_call: None,
            is_only_checked: false,
        }
    }

    pub fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("the entry point is a frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the entry point is a frame")
    }

    pub fn bind(&mut self, name: &'a crate::ast::Name, binding: Binding, value: Checked<Value>) {
        self.locals.push(Local { name: &name.text, binding, value, span: name.span });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        (self.frame().first_local..self.locals.len()).rev().find(|&k| self.locals[k].name == name && name != "_")
    }

    /// The locals that code here can assign.
    pub fn variables(&self) -> Vec<usize> {
        let first = self.frame().first_local.max(self.parallel.as_ref().map_or(0, |parallel| parallel.first_local));
        (first..self.locals.len())
            .filter(|&k| self.locals[k].binding == Binding::Var && self.locals[k].value.is_ok())
            .collect()
    }

    pub fn variable(&mut self, local: usize) -> &mut Value {
        self.locals[local].value.as_mut().expect("only variables with a value are tracked")
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `lower` in a new function, and returns that function's code.
    pub(super) fn in_own_body<T>(
        &mut self,
        purpose: Purpose,
        name: &'a str,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (T, Builder) {
        let outer = std::mem::replace(&mut self.body, Body::new(purpose, name));
        let result = lower(self);
        (result, std::mem::replace(&mut self.body, outer).out)
    }

    /// An entry point that yields what `lower` gives.
    pub(super) fn entry_point(
        &mut self,
        kind: EntryKind,
        name: &'a str,
        lower: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Function {
        let lower = |this: &mut Self| (lower(this), std::mem::take(&mut this.body.marks));
        let ((yields, marks), code) = self.in_own_body(Purpose::Entry(kind), name, lower);
        self.with_widths(code.finish(0, yields), &marks)
    }

    /// Runs `lower`, and then forgets the locals that it declared.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, entries) = (self.body.locals.len(), self.body.entries.len());
        let result = lower(self);
        self.probe_definitions(locals);
        self.body.locals.truncate(locals);
        self.body.entries.truncate(entries);
        result
    }

    pub(super) fn in_core(&self) -> bool {
        self.body.frame().is_core
    }

    pub(super) fn in_library(&self) -> bool {
        self.body.frame().is_library
    }
}
