//! The state of the one function, entry point or constant that is being checked.

use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Builder, Emit, EntryKind, Module, Operand, Span, Ty};

use super::Checker;
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};
use crate::library::LibraryFunction;
use crate::source::is_in_library;
use crate::syntax::ast::{FunctionDecl, Name};
use crate::typed::{Binding, Effects, Expr, ExprKind, LibraryInstances, Local, LocalId, Need, Requirement, Summary};
use crate::values::width::{Marks, without_pairs};
use crate::values::{Atom, Context, Mode, Operation, Type, Value};

pub(super) struct Body<'c> {
    pub checker: &'c Checker<'c>,
    pub setting: Setting<'c>,
    pub mode: Mode,
    pub locals: Locals,
    pub paths: Paths,
    pub summary: Summary,
    /// Takes the code of operations on sketches, which is dropped.
    scratch: Builder,
    marks: Marks,
}

#[derive(Clone, Copy)]
pub(super) enum Setting<'c> {
    /// Computed while compiling: it can read no field and no input.
    Constant,
    Entry(EntryKind),
    /// Where it runs is up to its callers.
    Function {
        decl: &'c FunctionDecl,
        is_result_dropped: bool,
    },
}

#[derive(Default)]
pub(super) struct Locals {
    pub all: Vec<Local>,
    /// The latest local of each declaration.
    by_declaration: FxHashMap<Span, LocalId>,
    /// The first of those that are no constants and have been read, since this was last taken.
    pub oldest_read: Option<usize>,
    /// Those that are constants only because of what this call was given.
    given: FxHashSet<usize>,
    /// Where one of those was last read.
    pub last_given_read: Option<Span>,
}

/// How the code gets to where the checker is, and what it has returned on the way.
#[derive(Default)]
pub(super) struct Paths {
    pub is_unreachable: bool,
    pub loops: Vec<Enclosing>,
    /// The type that the function is declared to return.
    pub returns: Option<Type>,
    /// A sketch of all that it has returned.
    pub result: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Enclosing {
    Serial {
        has_break: bool,
    },
    /// A `for const`, which no jump but `return` can leave.
    Unrolled,
    Forall,
    Comprehension,
}

impl Paths {
    pub fn is_parallel(&self) -> bool {
        self.loops.iter().any(|enclosing| matches!(enclosing, Enclosing::Forall | Enclosing::Comprehension))
    }
}

impl Locals {
    pub fn declared_at(&self, span: Span) -> Option<LocalId> {
        self.by_declaration.get(&span).copied()
    }

    /// One that no name leads to.
    pub fn hidden(&mut self, sketch: Value, span: Span) -> LocalId {
        self.all.push(Local {
            name: "".into(),
            binding: Binding::Let,
            sketch: Ok(sketch),
            is_indexed: false,
            is_varied: false,
            span,
        });
        LocalId(self.all.len() - 1)
    }

    pub fn mark_as_given(&mut self, local: LocalId) {
        self.given.insert(local.0);
    }

    /// Whether the expression that was just checked there has read a constant that this call was given.
    pub fn has_read_given(&self, text: Span) -> bool {
        self.last_given_read.is_some_and(|read| read.file == text.file && (text.start..text.end).contains(&read.start))
    }

    pub fn note_read(&mut self, local: LocalId) {
        self.oldest_read = Some(self.oldest_read.map_or(local.0, |oldest| oldest.min(local.0)));
    }

    /// Of one that is never assigned.
    pub fn value(&mut self, local: LocalId, span: Span) -> Checked<Expr> {
        let sketch = self.all[local.0].sketch.clone()?;
        if self.given.contains(&local.0) && sketch.atoms.iter().any(|atom| atom.constant().is_some()) {
            self.last_given_read = Some(span);
        }
        if sketch.is_known() {
            return Ok(Expr::constant(sketch, span));
        }
        self.note_read(local);
        Ok(Expr::new(ExprKind::Local(local), sketch, span))
    }

    /// Adds a statement that computes the value, and gives what reads it any number of times.
    pub fn keep(&mut self, value: Expr, statements: &mut Vec<Expr>) -> Expr {
        if matches!(value.kind, ExprKind::Constant | ExprKind::Local(_)) {
            return value;
        }
        let (local, span) = (self.hidden(value.sketch.clone(), value.span), value.span);
        statements.push(Expr::statement(ExprKind::Let(local, value.into()), span));
        self.value(local, span).expect("it has just been given a value")
    }
}

impl std::ops::Index<LocalId> for Locals {
    type Output = Local;

    fn index(&self, local: LocalId) -> &Local {
        &self.all[local.0]
    }
}

impl<'c> Body<'c> {
    pub fn new(checker: &'c Checker<'c>, setting: Setting<'c>, mode: Mode) -> Body<'c> {
        let (locals, paths, summary, marks) = Default::default();
        Body {
            checker,
            setting,
            mode,
            locals,
            paths,
            summary,
            scratch: Builder::with_types(Atom::UNKNOWNS.into()),
            marks,
        }
    }

    pub fn for_constants(checker: &'c Checker<'c>) -> Body<'c> {
        Body::new(checker, Setting::Constant, checker.scene_mode())
    }

    pub fn declare(&mut self, name: &Name, binding: Binding, sketch: Checked<Value>) -> LocalId {
        if name.span.file == 0 && binding != Binding::Capture {
            let mut notes = self.checker.notes.borrow_mut();
            let (_, ty) = notes.locals.entry(name.span).or_insert((binding, None));
            *ty = ty.take().or_else(|| Some(sketch.as_ref().ok()?.ty.clone()));
        }
        let (local, is_varied) =
            (LocalId(self.locals.all.len()), binding != Binding::Const && self.checker.names.is_varied(name.span));
        // What is computed from a constant is a constant, and no longer shows where it came from.
        let sketch =
            sketch.map(|it| if is_varied && it.ty.is_data() { Value::unknown(self.mode.settled(&it.ty)) } else { it });
        self.locals.all.push(Local {
            is_varied,
            name: Rc::from(name.text.as_str()),
            binding,
            sketch,
            is_indexed: false,
            span: name.span,
        });
        self.locals.by_declaration.insert(name.span, local);
        if matches!(binding, Binding::Parameter | Binding::Untyped | Binding::Capture) {
            self.locals.mark_as_given(local);
        }
        local
    }

    pub fn has(&mut self, effects: Effects) {
        self.summary.effects |= effects;
    }

    /// Runs `check`, and gives the effects of what it checked.
    pub fn measure<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Effects) {
        let outer = std::mem::take(&mut self.summary.effects);
        let (result, own) = (check(self), self.summary.effects);
        self.has(outer);
        (result, own)
    }

    /// Checks one expression, which then has its effects. If it needs no code, it becomes a constant.
    pub fn node(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Checked<Expr>) -> Checked<Expr> {
        let (checker, outer) = (self.checker, std::mem::take(&mut self.summary.effects));
        let oldest_read = self.locals.oldest_read;
        let mut checked = checker.descend(span, || check(self));
        if let Ok(expr) = &mut checked {
            if expr.sketch.is_known() && self.summary.effects.is_inert() && *expr.ty() != Type::Nothing {
                (expr.kind, self.summary.effects, self.locals.oldest_read) =
                    (ExprKind::Constant, Effects::NONE, oldest_read);
            }
            if expr.ty().is_open() || expr.ty().has_field(&|field| field.element.is_open()) {
                self.has(Effects::IS_OPEN);
            }
            (expr.effects, expr.span) = (self.summary.effects, span);
        }
        self.has(outer);
        let expr = checked?;
        self.spend(1 + expr.sketch.atoms.len() / 2, span).map(|()| expr)
    }

    /// Runs operations on sketches, and gives what they give.
    pub fn sketching<T>(&mut self, sketches: &[&Value], apply: impl FnOnce(&mut Self, Vec<Value>) -> T) -> T {
        self.scratch.open();
        let values = sketches.iter().map(|sketch| without_pairs(self, sketch)).collect();
        let result = apply(self, values);
        self.scratch.close(Vec::new());
        result
    }

    /// The same, for operations that give a value.
    pub fn sketch(
        &mut self,
        sketches: &[&Value],
        apply: impl FnOnce(&mut Self, Vec<Value>) -> Checked<Value>,
    ) -> Checked<Value> {
        self.sketching(sketches, apply).map(|value| value.sketch(&self.scratch, &self.marks))
    }

    pub fn apply(&mut self, operation: Operation, operands: Vec<Expr>, span: Span) -> Checked<Expr> {
        let sketches: Vec<&Value> = operands.iter().map(|operand| &operand.sketch).collect();
        let sketch = self.sketch(&sketches, |body, values| operation.apply(body, values, span))?;
        let is_constant =
            sketch.is_known() && matches!(operation, Operation::Assign(_) | Operation::Pass(_) | Operation::Settle);
        if is_constant && matches!(operands[0].kind, ExprKind::Constant) {
            return Ok(Expr::constant(sketch, span));
        }
        let effects = operands.iter().fold(Effects::NONE, |all, operand| all | operand.effects);
        Ok(Expr { effects, ..Expr::new(ExprKind::Apply(operation, operands), sketch, span) })
    }

    /// Fails unless the code here can have that need. In a function, its callers are then asked in turn.
    pub fn require(&mut self, need: Need, span: Span, what: impl Fn() -> String) -> Checked<()> {
        // The library's own code is written for where it is called.
        let need = if self.mode.is_unchecked && need == Need::Kernel { Need::Fields } else { need };
        let mistake = match self.setting {
            Setting::Constant => Some(("", "a constant is computed when compiling, from other constants".into())),
            Setting::Function { decl, .. } if !decl.is_kernel && need == Need::Kernel => Some((
                "a `fn`",
                if decl.is_closure {
                    "write `kernel(...) { ... }`".into()
                } else {
                    format!("declare `{}` as a `kernel`", decl.name.text)
                },
            )),
            _ if need < Need::WholeFields || !self.paths.is_parallel() => None,
            _ if need == Need::Kernel => Some((
                "a `forall`",
                "an iteration is serial code; move this before or after the loop, or write it with `for` and `fn`"
                    .into(),
            )),
            _ => Some((
                "a `forall`, a comprehension or a call for each element",
                "each iteration works on elements: index the field, or compute this beforehand with `let`".to_string(),
            )),
        };
        match mistake {
            Some(("", hint)) => return self.error_with_hint(span, format!("a constant cannot use {}", what()), hint),
            Some((place, hint)) => {
                return self.error_with_hint(span, format!("{} cannot be inside {place}", what()), hint);
            }
            None => self.has(if need >= Need::WholeFields { Effects::LAUNCHES } else { Effects::NONE }),
        }
        // Only a kernel can have the last need, and a call of one has it already.
        let (need, requirements) = (need.min(Need::WholeFields), &mut self.summary.requirements);
        if requirements.iter().all(|earlier| earlier.need < need) {
            requirements.push(Requirement { need, what: what(), span });
        }
        Ok(())
    }

    /// Fails unless this is in an entry point of that kind, or in a function, whose callers are then asked in turn.
    pub fn require_entry(&mut self, kind: EntryKind, mistake: Diagnostic) -> Checked<()> {
        let only_in = &mut self.summary.only_in;
        match self.setting {
            Setting::Entry(entry) if entry == kind => {}
            Setting::Function { .. } if only_in.iter().any(|(earlier, _)| *earlier == kind) => {}
            Setting::Function { .. } => only_in.push((kind, mistake)),
            _ => return Err(self.report(mistake)),
        }
        Ok(())
    }

    /// Takes on what a function that is called here does and needs.
    pub fn absorb(&mut self, callee: &Summary, call: Span) -> Checked<()> {
        self.has(callee.effects);
        self.summary.height = self.summary.height.max(callee.height + 1);
        self.summary.size = self.summary.size.saturating_add(callee.size);
        for Requirement { need, what, span } in &callee.requirements {
            self.require(*need, if is_in_library(*span) { call } else { *span }, || what.clone())?;
        }
        callee.only_in.iter().try_for_each(|(kind, mistake)| {
            let span = if is_in_library(mistake.span) { call } else { mistake.span };
            self.require_entry(*kind, Diagnostic { span, ..mistake.clone() })
        })
    }
}

impl Report for Body<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        self.checker.report(diagnostic)
    }
}

impl Emit for Body<'_> {
    fn out(&mut self) -> &mut Builder {
        &mut self.scratch
    }

    /// Operations on values name no field.
    fn module(&self) -> &Module {
        static EMPTY: LazyLock<Module> = LazyLock::new(Module::default);
        &EMPTY
    }
}

impl Context for Body<'_> {
    fn mode(&self) -> Mode {
        self.mode
    }

    fn marks(&mut self) -> &mut Marks {
        self.has(Effects::IS_OPEN);
        &mut self.marks
    }

    fn check(&mut self, holds: Operand, _: &str, _: &[Operand], _: Span) {
        self.has(if holds == Operand::TRUE { Effects::NONE } else { Effects::FAULTS });
    }

    fn spend(&mut self, work: usize, span: Span) -> Checked<()> {
        self.summary.size = self.summary.size.saturating_add(work);
        self.checker.spend(work, span)
    }

    fn call(
        &mut self,
        function: &'static LibraryFunction,
        values: Vec<Value>,
        width: Option<Ty>,
        span: Span,
    ) -> Checked<Value> {
        let sketches = values.iter().map(|value| value.sketch(&self.scratch, &self.marks)).collect();
        let instance = self.checker.library_instance(function, sketches, width, span)?;
        if !instance.is_constant() {
            self.absorb(&instance.summary, span)?;
        }
        Ok(without_pairs(self, &instance.result))
    }

    fn attempt<T>(&mut self, apply: impl FnOnce(&mut Self) -> T, keeps: impl FnOnce(bool) -> bool) -> (T, bool) {
        let outer = self.summary.effects;
        let (result, effects) = self.measure(apply);
        if !keeps(effects.has(Effects::FAULTS)) {
            self.summary.effects = outer;
        }
        (result, effects.has(Effects::FAULTS))
    }
}
