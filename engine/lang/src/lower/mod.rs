//! Checks a scene and lowers it to IR, in one walk.
//!
//! A step that fails has reported why, and returns [`Failed`]. What depends on it then fails in silence, so one
//! mistake gives one message, and independent mistakes are reported together.

mod arguments;
mod arithmetic;
mod assign;
mod assign_whole;
mod builtins;
mod calls;
mod computations;
mod constants;
mod construct;
mod convert;
mod domains;
mod drawing;
mod driving;
mod edges;
mod elements;
mod entries;
mod expressions;
mod fields;
mod flow;
mod forall;
mod formula;
mod globals;
mod intrinsics;
mod library_calls;
mod loaded;
mod loops;
mod matrices;
mod messages;
mod names;
mod nan_checks;
mod operands;
mod overflow;
mod packing;
mod params;
mod place;
mod pointing;
mod power;
mod probe;
mod sampling;
mod scope;
mod sharing;
mod sparse;
mod statements;
mod tensors;
mod trees;
mod type_names;
mod whole;
mod width;
mod widthless;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use vortica_ir::{Builder, Emit, FieldId, Module, Site, SiteId, Span};

use self::fields::FieldInfo;
use self::globals::Resolution;
#[cfg(test)]
pub use self::globals::function_names;
use self::names::Names;
pub use self::probe::Probe;
use self::scope::{Body, Purpose};
use self::width::Widths;
use crate::load::Scene;
use crate::value::Value;
use crate::{Diagnostic, Measurer, Options, Sources, library};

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
    names: Names<'a>,
    /// By where each name is declared, as are the next two sets of functions.
    resolved: FxHashMap<Span, Resolution>,
    /// By `FieldId`; none until it is resolved, or if that failed.
    fields: Vec<Option<std::rc::Rc<FieldInfo>>>,
    queues: FxHashMap<FieldId, packing::Queue>,
    sites: FxHashMap<Site, SiteId>,
    /// The scene's functions that have been inlined, and so checked.
    called: FxHashSet<Span>,
    /// The kernels that were found to call themselves without end.
    endless: FxHashSet<Span>,
    widths: Widths,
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
        names: Names::new(&scene.uses),
        resolved: FxHashMap::default(),
        fields: Vec::new(),
        sites: FxHashMap::default(),
        called: FxHashSet::default(),
        endless: FxHashSet::default(),
        widths: Widths::of(sources),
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
