//! One function of the IR, while it is written.

use std::rc::Rc;

use vortica_ir::{
    BinaryOp, Builder, Emit, Field, FieldId, Inst, Module, Operand, Piece, Role, Site, SiteId, SiteKind, Span, Storage,
    Ty, UnaryOp,
};

use super::parallel::Parallel;
use super::tensors::VisitedEntry;
use super::variables::Variable;
use super::{Flow, Unit};
use crate::diagnostic::{Checked, Failed, Report};
use crate::library::LibraryFunction;
use crate::source::is_in_library;
use crate::values::width::Marks;
use crate::values::{Context, FieldType, Mode, Origin, Type, Value};
use crate::{Diagnostic, MAX_WORK, too_deep, too_large};

/// Of the IR's blocks, which later stages walk on ordinary stacks.
const MAX_BLOCK_DEPTH: usize = 400;

/// Writes calls of the library's functions, whose bodies only `lower` can read.
pub trait Library {
    fn call(
        &self,
        code: &mut Code,
        function: &'static LibraryFunction,
        values: Vec<Value>,
        width: Option<Ty>,
        span: Span,
    ) -> Checked<Value>;
}

pub struct Code<'a> {
    pub unit: &'a mut Unit,
    pub library: &'a dyn Library,
    pub out: Builder,
    pub marks: Marks,
    pub flow: Flow,
    pub frame: Frame,
    pub variables: Vec<Variable>,
    pub parallel: Option<Parallel>,
    /// Those that the enclosing loops are visiting.
    pub entries: Vec<VisitedEntry>,
    pub traits: Traits,
}

/// Whose text the code is being written for.
#[derive(Clone)]
pub struct Frame {
    pub mode: Mode,
    /// The innermost function or entry point of the scene, which names launches.
    pub owner: Rc<str>,
    /// The innermost of those that is no `fn`.
    pub kernel: Rc<str>,
    /// The function of the library that the owner has called, if the text is the library's.
    pub computation: Option<Rc<str>>,
    /// The scene's call of that.
    pub call: Span,
    /// Whether that call lies outside this function of the IR.
    pub is_call_outside: bool,
    pub is_in_start: bool,
    /// The first of the variables that the text can name.
    pub first_variable: usize,
    /// How many derivatives are being taken of the code.
    pub derivatives: usize,
}

impl Frame {
    pub fn of_entry(name: &str, mode: Mode, is_in_start: bool) -> Frame {
        let (owner, kernel) = (name.into(), name.into());
        Frame {
            mode,
            owner,
            kernel,
            computation: None,
            call: Span::default(),
            is_call_outside: false,
            is_in_start,
            first_variable: 0,
            derivatives: 0,
        }
    }
}

/// What a caller must know of the code, to call it or to use it again.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// Whether it names the place of its call, for a fault or a launch.
    pub names_its_call: bool,
    pub has_temporaries: bool,
    pub takes_scalars: bool,
    /// Whether it has marks for a derivative, which must be resolved.
    pub has_sections: bool,
    /// Whether a `forall` can be judged only by trying it, for which a caller may know more of those scalars.
    pub needs_caller: bool,
    /// Of its blocks, and those of its callees.
    pub depth: usize,
}

impl<'a> Code<'a> {
    pub fn new(unit: &'a mut Unit, library: &'a dyn Library, frame: Frame) -> Code<'a> {
        let (out, marks, variables, entries, traits) = Default::default();
        Code {
            unit,
            library,
            out,
            marks,
            flow: Flow::running(0u32.into()),
            frame,
            variables,
            parallel: None,
            entries,
            traits,
        }
    }

    /// `span`, or for one in the library, the scene's call.
    pub fn scene_span(&mut self, span: Span) -> Span {
        self.traits.names_its_call |= is_in_library(span) && self.frame.is_call_outside;
        if is_in_library(span) { self.frame.call } else { span }
    }

    /// Fails if blocks that lie this much deeper are too deep.
    pub fn reach(&mut self, deeper: usize, span: Span) -> Checked<()> {
        self.traits.depth = self.traits.depth.max(self.out.depth() + deeper);
        if self.traits.depth < MAX_BLOCK_DEPTH {
            return Ok(());
        }
        let is_first = std::mem::replace(&mut self.unit.work, MAX_WORK + 1) <= MAX_WORK;
        Err(if is_first { self.report(too_deep(span)) } else { Failed })
    }

    /// Runs `write`, and then forgets the variables that it declared and the entries that it visited.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (variables, entries) = (self.variables.len(), self.entries.len());
        let result = write(self);
        self.variables.truncate(variables);
        self.entries.truncate(entries);
        result
    }

    pub fn site(&mut self, span: Span, pieces: Vec<Piece>, kind: SiteKind) -> SiteId {
        let span = self.scene_span(span);
        self.unit.intern(Site { span, pieces, kind })
    }

    /// Each `{}` in the template shows one of the values.
    pub fn template_site(&mut self, template: &str, values: &[Operand], span: Span) -> SiteId {
        let mut pieces = Vec::new();
        for (k, text) in template.splitn(values.len() + 1, "{}").enumerate() {
            pieces.push(Piece::Text(text.into()));
            pieces.extend(values.get(k).map(|&value| Piece::Value(self.out.ty(value))));
        }
        self.site(span, pieces, SiteKind::Plain)
    }

    /// Names a launch by its kernel and, if the library starts it, by the computation that the scene called.
    pub fn launch_site(&mut self, span: Span) -> SiteId {
        self.traits.names_its_call |= self.frame.is_call_outside;
        let step = |name: &Rc<str>| SiteKind::Step { label: name.trim_start_matches('_').into() };
        let kind = self.frame.computation.as_ref().map_or(SiteKind::Plain, step);
        self.site(span, vec![Piece::Text(self.frame.owner.to_string())], kind)
    }

    /// A fault unless `holds`, or a jump is under way.
    pub fn check_at(&mut self, holds: Operand, site: SiteId, values: &[Operand]) {
        let holds = match self.out.unary(UnaryOp::Not, self.flow.live) {
            Operand::FALSE => holds,
            is_skipped => self.out.binary(BinaryOp::Or, holds, is_skipped),
        };
        if holds != Operand::TRUE {
            self.out.push(Inst::Check { holds, site, values: values.into() });
        }
    }

    /// It is numbered within its entry point, whose printed code then stays the same when others change.
    pub fn temporary(&mut self, ty: FieldType, role: Role, span: Span) -> Checked<Rc<FieldType>> {
        let (ty, span) = (ty.within_limits(self, span)?, self.scene_span(span));
        self.unit.temporaries += 1;
        self.traits.has_temporaries = true;
        Ok(self.unit.add_field(format!("_{}", self.unit.temporaries), Rc::unwrap_or_clone(ty), role, span))
    }

    /// A temporary with room for `count` elements.
    pub fn growing(&mut self, element: Type, count: Operand, span: Span) -> Checked<FieldId> {
        let id =
            self.temporary(FieldType::plain(element, &[Field::MAX_AXIS], Origin::Local), Role::Scratch, span)?.id();
        self.unit.module.fields[id.index()].storage = Storage::Growing;
        self.reserve(id, count);
        Ok(id)
    }

    /// A field as a value.
    pub fn field(&self, id: FieldId) -> Value {
        Value::field(self.unit.type_of(id).expect("it was added as a value"))
    }
}

impl Report for Code<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        let span = self.scene_span(diagnostic.span);
        self.unit.report(Diagnostic { span, ..diagnostic })
    }
}

impl Emit for Code<'_> {
    fn out(&mut self) -> &mut Builder {
        &mut self.out
    }

    fn module(&self) -> &Module {
        &self.unit.module
    }
}

impl Context for Code<'_> {
    fn mode(&self) -> Mode {
        self.frame.mode
    }

    fn marks(&mut self) -> &mut Marks {
        &mut self.marks
    }

    fn check(&mut self, holds: Operand, template: &str, values: &[Operand], span: Span) {
        if holds != Operand::TRUE && self.flow.live != Operand::FALSE {
            let site = self.template_site(template, values, span);
            self.check_at(holds, site, values);
        }
    }

    fn spend(&mut self, work: usize, span: Span) -> Checked<()> {
        let was_within = self.unit.work <= MAX_WORK;
        self.unit.work = self.unit.work.saturating_add(work);
        match self.unit.work <= MAX_WORK {
            true => Ok(()),
            false if was_within => Err(self.report(too_large(span))),
            false => Err(Failed),
        }
    }

    fn call(
        &mut self,
        function: &'static LibraryFunction,
        values: Vec<Value>,
        width: Option<Ty>,
        span: Span,
    ) -> Checked<Value> {
        self.library.call(self, function, values, width, span)
    }

    fn attempt<T>(&mut self, apply: impl FnOnce(&mut Self) -> T, keeps: impl FnOnce(bool) -> bool) -> (T, bool) {
        self.out.open();
        let result = apply(self);
        let code = self.out.close(Vec::new());
        let mut is_check = |inst: &Inst| match inst {
            Inst::Visit(visit) => visit.at.can_fault(),
            other => matches!(other, Inst::Check { .. }),
        };
        let mut is_impure = |inst: &Inst| match inst {
            Inst::Call(call) => !call.is_pure && self.unit.module.reaches(inst, &mut is_check),
            other => is_check(other),
        };
        let can_fault = code.any(&mut is_impure);
        if keeps(can_fault) {
            self.out.extend(code.insts);
        }
        (result, can_fault)
    }
}
