//! Checks a scene and lowers it to IR, in one walk.
//!
//! A step that fails has reported why, and returns [`Failed`]. What depends on it then fails in silence, so one
//! mistake gives one message, and independent mistakes are reported together.

mod arithmetic;
mod assign;
mod builtins;
mod calls;
mod computations;
mod constants;
mod construct;
mod convert;
mod domains;
mod drawing;
mod driving;
mod elements;
mod expressions;
mod fields;
mod flow;
mod forall;
mod formula;
mod globals;
mod intrinsics;
mod loops;
mod matrices;
mod messages;
mod nan_checks;
mod packing;
mod params;

mod place;
mod pointing;
mod power;
mod probe;
mod scope;
mod sparse;
mod statements;
mod tensors;
mod trees;
mod type_names;
mod whole;
mod widthless;

use crate::lexer::{self, TokenKind};
use crate::value::Atom;
use crate::value::Value;
use crate::{Measurer, Sources};
use rustc_hash::FxHasher;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{Hash, Hasher};
use vortica_ir::Tensor;
use vortica_ir::{Builder, Emit, FieldId};
use vortica_ir::{Entry, EntryKind, Function, Module, Site, SiteId, Span};

use self::fields::FieldInfo;
#[cfg(test)]
pub use self::globals::function_names;
use self::globals::{Global, Resolution};
pub use self::probe::Probe;
use self::scope::{Body, Purpose};
use self::statements::Want;
use crate::ast::{Block, DeclKind};
use crate::load::Scene;
use crate::{Diagnostic, Options, library};

/// Expressions and scalars, over the whole scene, with every call inlined.
const MAX_WORK: usize = 3_000_000;
/// Of calls, blocks and expressions inside each other.
const MAX_DEPTH: usize = 4000;
/// Of the IR's blocks, which later stages walk on ordinary stacks.
const MAX_BLOCK_DEPTH: usize = 400;

/// A mistake that has been reported.
#[derive(Clone, Copy, Debug)]
struct Failed;

type Checked<T> = Result<T, Failed>;

struct Lowerer<'a> {
    scene: &'a Scene,
    sources: &'a Sources,
    measurer: Measurer<'a>,
    options: &'a Options,
    diagnostics: &'a mut Vec<Diagnostic>,
    module: Module,
    globals: FxHashMap<&'a str, (Global<'a>, Span)>,
    resolved: FxHashMap<&'a str, Resolution>,
    /// By `FieldId`; none until it is resolved, or if that failed.
    fields: Vec<Option<std::rc::Rc<FieldInfo>>>,
    queues: FxHashMap<FieldId, packing::Queue>,
    sites: FxHashMap<Site, SiteId>,
    /// The scene's functions that have been inlined, and so checked.
    called: FxHashSet<&'a str>,
    /// The kernels that were found to call themselves without end.
    endless: FxHashSet<&'a str>,
    probe: &'a mut Probe,
    body: Body<'a>,
    /// Of what has been used since the entry point began.
    used_text: FxHasher,
    work: usize,
    depth: usize,
}

/// The module is whole only if no diagnostic was added.
pub fn lower<'a>(
    scene: &'a Scene,
    sources: &'a Sources,
    measurer: Measurer<'a>,
    options: &'a Options,
    probe: &'a mut Probe,
    diagnostics: &'a mut Vec<Diagnostic>,
) -> Module {
    let (title, description) = scene.heading.clone().unzip();
    let mut lowerer = Lowerer {
        scene,
        sources,
        measurer,
        queues: FxHashMap::default(),
        options,
        diagnostics,
        module: Module { title, description: description.unwrap_or_default(), ..Module::default() },
        globals: FxHashMap::default(),
        resolved: FxHashMap::default(),
        fields: Vec::new(),
        sites: FxHashMap::default(),
        called: FxHashSet::default(),
        endless: FxHashSet::default(),
        probe,
        body: Body::new(Purpose::Constant, ""),
        used_text: FxHasher::default(),
        work: 0,
        depth: 0,
    };
    lowerer.declare_globals();
    lowerer.entries();
    lowerer.drawing();
    lowerer.plots();
    lowerer.listed_entry();
    lowerer.check_uncalled_functions();
    lowerer.probe_globals();
    lowerer.module
}

impl Emit for Lowerer<'_> {
    fn out(&mut self) -> &mut Builder {
        &mut self.body.out
    }

    fn module(&self) -> &Module {
        &self.module
    }
}

impl<'a> Lowerer<'a> {
    fn entries(&mut self) {
        for (kind, name) in [
            (EntryKind::Start, "on start"),
            (EntryKind::Frame, "on frame"),
            (EntryKind::Draw, "draw"),
            (EntryKind::Draw, "plot"),
            (EntryKind::Change, "on change"),
        ] {
            let (name, doc) = (name.into(), String::new());
            self.module.entries.push(Entry { kind, name, doc, span: Span::default(), function: Function::default() });
        }
        let mut seen: FxHashMap<(u8, &str), Span> = FxHashMap::default();
        for declaration in &self.scene.declarations {
            let DeclKind::Entry { kind, label, body } = &declaration.kind else { continue };
            let span = declaration.span;
            if let Some(first) = seen.insert((*kind as u8, label), span).filter(|_| *kind != EntryKind::Test) {
                self.report(Diagnostic::new(span, format!("`{label}` is declared twice")).note(first, "first here"));
            }
            self.used_text = FxHasher::default();
            self.note_text(span);
            let function = self.entry(*kind, label, body);
            let entry = Entry { kind: *kind, name: label.clone(), doc: declaration.doc.clone(), span, function };
            match kind {
                EntryKind::Start => {
                    (self.module.entries[Module::START], self.module.start_text) = (entry, self.used_text.finish())
                }
                EntryKind::Frame => self.module.entries[Module::FRAME] = entry,
                EntryKind::Change => self.module.entries[Module::CHANGE] = entry,
                _ => self.module.entries.push(entry),
            }
        }
        // Data from files must be scanned too.
        if self.options.stops_on_nan && !seen.contains_key(&(EntryKind::Start as u8, "on start")) {
            let (_, code) = self.in_own_body(Purpose::Entry(EntryKind::Start), "on start", |this| {
                this.scan_all_for_nan(Span::default())
            });
            self.module.entries[Module::START].function = code.finish(0, Vec::new());
        }
    }

    /// Spaces and comments do not count.
    fn note_text(&mut self, span: Span) {
        if self.body.purpose != Purpose::Entry(EntryKind::Start) && self.body.purpose != Purpose::Constant {
            return;
        }
        let text = &self.sources.file(span).text[span.start as usize..span.end as usize];
        let words = lexer::tokens(text)
            .into_iter()
            .filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
        words.for_each(|token| text[token.range].hash(&mut self.used_text));
    }

    fn note_value(&mut self, value: &Value) {
        if self.body.purpose == Purpose::Entry(EntryKind::Start) {
            let field = self.as_field(value).map(|field| {
                (field.describe(), field.edges.clone(), self.module[field.id].tensor().map(Tensor::format))
            });
            format!("{:?}", field.ok_or(value)).hash(&mut self.used_text);
        }
    }

    fn listed_entry(&mut self) {
        let Some((&name, (global, span))) =
            self.options.listed.as_ref().and_then(|name| self.globals.get_key_value(name.as_str()))
        else {
            return;
        };
        let (kind, global, span) = (EntryKind::Listed, global.clone(), *span);
        let (called, code) = self.in_own_body(Purpose::Entry(kind), name, |this| match global {
            Global::Formula(decl) => this.call_formula(decl, formula::Phase::Both, span),
            Global::Function(decl) if decl.is_kernel && decl.params.is_empty() => {
                this.call_with(decl, Vec::new(), span)
            }
            _ => Err(Failed),
        });
        // What it returns is yielded, so that the code for it stays.
        self.module.entries.extend(called.map(|result| {
            let function = code.finish(
                0,
                result
                    .atoms
                    .iter()
                    .filter_map(|atom| if let Atom::Typed(operand) = atom { Some(*operand) } else { None })
                    .collect(),
            );
            Entry { kind, name: name.into(), doc: String::new(), span, function }
        }));
    }

    fn entry(&mut self, kind: EntryKind, name: &'a str, body: &'a Block) -> Function {
        let (_, builder) = self.in_own_body(Purpose::Entry(kind), name, |this| {
            this.statement_block(body, Want::Nothing)
                .and_then(|_| this.scan_all_for_nan(Span { end: body.span.start + 1, ..body.span }))
        });
        builder.finish(0, Vec::new())
    }

    /// Reports a mistake. One that shows inside the library is the caller's, so it is reported at the call.
    fn report(&mut self, mut diagnostic: Diagnostic) -> Failed {
        let frames = &self.body.frames;
        if let Some(frame) =
            frames.iter().find(|frame| frame.is_library).filter(|_| diagnostic.span.file == library::FILE)
        {
            let name =
                frame.name.strip_prefix('_').filter(|name| computations::find(name).is_some()).unwrap_or(frame.name);
            let message = format!("`{name}` cannot take {}", self.argument_types(frame));
            diagnostic = match name.starts_with('_') {
                true => Diagnostic::new(frame.call, diagnostic.message),
                false => Diagnostic::new(frame.call, message).hint(diagnostic.message),
            };
        }
        for frame in frames.iter().rev().filter(|frame| frame.is_generic_instance).take(3) {
            diagnostic = diagnostic
                .note(frame.call, format!("`{}` is called here with {}", frame.name, self.argument_types(frame)));
        }
        self.diagnostics.push(diagnostic);
        Failed
    }

    fn argument_types(&self, frame: &scope::Frame) -> String {
        frame
            .arguments
            .iter()
            .filter(|ty| **ty != crate::types::Type::Nothing)
            .map(|ty| self.describe(&Value::marker(ty.clone())))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(span, message)))
    }

    fn error_with_hint<T>(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(span, message).hint(hint)))
    }

    /// `span`, or for one in the library, the scene's call.
    fn scene_span(&self, span: Span) -> Span {
        if span.file == library::FILE { self.body.frame().call } else { span }
    }

    /// Counts work toward the limit on the size of the inlined code.
    fn spend(&mut self, work: usize, span: Span) -> Checked<()> {
        let was_within = self.work <= MAX_WORK;
        self.work += work;
        match self.work <= MAX_WORK {
            true => Ok(()),
            false if was_within => self.error_with_hint(
                self.scene_span(span),
                format!("the scene is larger than {MAX_WORK} operations once its calls are inlined"),
                "call large functions from a loop, not many times over",
            ),
            false => Err(Failed),
        }
    }

    /// Runs `step` one level deeper.
    fn descend<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.spend(1, span)?;
        if self.depth >= MAX_DEPTH || self.body.out.depth() >= MAX_BLOCK_DEPTH {
            self.work = MAX_WORK + 1;
            return self.error(
                self.scene_span(span),
                "this is nested too deeply, counting each `else if` and call that leads here",
            );
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Runs `check` on every item, so that each mistake is reported, and fails if any did.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let results: Vec<Checked<T>> = items.into_iter().map(|item| check(self, item)).collect();
        results.into_iter().collect()
    }
}
