//! A scene that has been checked and lowered. It belongs to no back end, and holds no field's memory.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use vortica_ir::device::Stop;
use vortica_ir::layout::{Layout, Usage};
use vortica_ir::plan::{Plan, Target};
use vortica_ir::verify::verify;
use vortica_ir::{EntryKind, FieldId, Function, Module, Param, Span, passes};
use vortica_lang::{Compilation, Loader, Options, Sources};

use crate::error::unknown;
use crate::{CompileError, Error, Fault};

#[derive(Clone)]
pub struct Scene(Arc<Compiled>);

struct Compiled {
    module: Module,
    sources: Sources,
    /// Of each entry, made when it is first planned.
    optimised: Vec<OnceLock<Function>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    pub doc: String,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub span: Span,
    pub(crate) entry: usize,
}

impl Scene {
    /// `path` names the text in messages, and is where the files that it uses are looked for.
    pub fn compile(path: &Path, text: &str, options: &Options) -> Result<Scene, CompileError> {
        Scene::compile_with(path, text, &crate::files::read_text, options)
    }

    /// With another source for the files that it uses.
    pub fn compile_with(path: &Path, text: &str, loader: Loader, options: &Options) -> Result<Scene, CompileError> {
        let Compilation { sources, result } = vortica_lang::compile(path, text, loader, options);
        let module = match result {
            Ok(module) => module,
            Err(diagnostics) => return Err(CompileError { sources, diagnostics }),
        };
        for function in module.entries.iter().map(|entry| &entry.function).chain([&module.drawing.settings]) {
            verify(&module, function).unwrap_or_else(|invalid| panic!("after lowering: {invalid}"));
        }
        Ok(Scene(Arc::new(Compiled { optimised: vec![OnceLock::new(); module.entries.len()], module, sources })))
    }

    pub fn title(&self) -> Option<&str> {
        self.module().title.as_deref()
    }

    pub fn description(&self) -> &str {
        &self.module().description
    }

    pub fn params(&self) -> &[Param] {
        &self.module().params
    }

    pub fn sources(&self) -> &Sources {
        &self.0.sources
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.module().fields.iter().map(|field| field.name.as_str())
    }

    pub fn has_layers(&self) -> bool {
        !self.module().drawing.layers.is_empty()
    }

    pub fn buttons(&self) -> Vec<Button> {
        let buttons = self.module().entries.iter().filter(|entry| entry.kind == EntryKind::Button);
        buttons.map(|entry| Button { label: entry.name.clone(), doc: entry.doc.clone() }).collect()
    }

    pub fn tests(&self) -> Vec<Test> {
        let tests = self.module().entries.iter().enumerate().filter(|(_, entry)| entry.kind == EntryKind::Test);
        tests.map(|(index, entry)| Test { name: entry.name.clone(), span: entry.span, entry: index }).collect()
    }

    /// Where the fields lie, as a tree for people.
    pub fn layout_text(&self) -> String {
        self.layout(Layout::DEFAULT_BUFFER_BYTES).to_text(self.module())
    }

    pub fn layout_json(&self) -> String {
        self.layout(Layout::DEFAULT_BUFFER_BYTES).to_json(self.module())
    }

    pub(crate) fn module(&self) -> &Module {
        &self.0.module
    }

    pub(crate) fn field(&self, name: &str) -> Result<FieldId, Error> {
        self.module().field_named(name).ok_or_else(|| unknown("field", name, self.field_names()))
    }

    pub(crate) fn optimised(&self, entry: usize) -> &Function {
        self.0.optimised[entry].get_or_init(|| passes::optimise(self.module(), &self.module().entries[entry].function))
    }

    pub(crate) fn layout(&self, max_buffer_bytes: u64) -> Layout {
        Layout::new(self.module(), &Usage::new(self.module(), self.optimised(Module::FRAME)), max_buffer_bytes)
    }

    /// Of every entry but the tests that are not wanted.
    pub(crate) fn plan(&self, layout: &Layout, target: Target, wants_test: impl Fn(usize) -> bool) -> Plan {
        let entries = &self.module().entries;
        let wanted = (0..entries.len()).filter(|&entry| entries[entry].kind != EntryKind::Test || wants_test(entry));
        Plan::new(
            self.module(),
            &wanted.map(|entry| (entry, self.optimised(entry))).collect::<Vec<_>>(),
            layout,
            target,
        )
    }

    /// Says why a run stopped, in the scene's words. `frame` is the one being run.
    pub(crate) fn explain(&self, stop: Stop, frame: i32) -> Error {
        let fault = |span: Span, message: String, frame: i32| Fault {
            location: self.sources().locate(span),
            span,
            message,
            frame,
        };
        match stop {
            Stop::Fault { site, values, frame: when } => {
                let site = &self.module()[site];
                Error::Fault(fault(site.span, site.format(&values), when.unwrap_or(frame)))
            }
            Stop::LoopsCut { driver, span } => {
                let message =
                    format!("the driver, {driver}, cut a long loop short; use the CPU back end, or a newer driver");
                Error::LoopsCut(fault(span, message, frame))
            }
            Stop::Cancelled => Error::Cancelled,
            Stop::Device(message) => Error::Device(message),
        }
    }
}
