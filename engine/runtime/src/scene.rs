//! A scene that has been checked and lowered. It belongs to no back end, and holds no field's memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use vortica_files::{Stamp, stamp};
use vortica_ir::layout::Layout;
use vortica_ir::plan::Target;
use vortica_ir::verify::verify;
use vortica_ir::{Element, EntryKind, Field, Initial, Module, Param, Span, Stroke, passes};
use vortica_lang::{Compilation, DeclaredNames, Loader, MAX_SOURCE_BYTES, Options, SourceFile, Sources, split_drawing};

use crate::host_calls::Conduct;
use crate::{CompileError, Diagnostic, data};

/// Checked text. It is cheap to clone.
#[derive(Clone)]
pub struct Scene(Arc<Compiled>);

struct Compiled {
    module: Module,
    sources: Arc<Sources>,
    options: Options,
    /// Of each of the sources' data files, when it was compiled.
    stamps: Vec<Stamp>,
    names: DeclaredNames,
    /// Of each of the module's host calls.
    conducts: Vec<Conduct>,
}

/// An `on button` or an `on tool`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    pub doc: String,
}

/// A `test` of a scene. [`Engine::prepare_test`](crate::Engine::prepare_test) compiles it.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub span: Span,
    pub(crate) entry: usize,
}

impl Scene {
    /// `path` names the text in messages, and is where the files that it uses are looked for.
    pub fn compile(path: &Path, text: &str, options: &Options) -> Result<Scene, CompileError> {
        Scene::compile_with(path, text, &read_text, options)
    }

    /// With another source for the files that it uses.
    pub fn compile_with(path: &Path, text: &str, loader: Loader, options: &Options) -> Result<Scene, CompileError> {
        let measured = Mutex::new(Vec::new());
        let note = |path: &Path| {
            let stamped = data::data_file(path).map(|file| (file.clone(), stamp(&file)));
            measured.lock().expect("nothing panics under the lock").extend(stamped);
        };
        let measure = |path: &Path, element: &Element, sizes: &[Option<u32>]| {
            note(path);
            data::measure(path, element, sizes)
        };
        let Compilation { mut sources, result, names } = vortica_lang::compile(path, text, loader, &measure, options);
        let result = result.and_then(|module| checked(module, &note));
        let stamps;
        (sources.data, stamps) = measured.into_inner().expect("nothing panics under the lock").into_iter().unzip();
        match result {
            Ok(module) => {
                let conducts = module.host_calls.iter().map(|call| Conduct::of(&module, call)).collect();
                let (sources, options) = (Arc::new(sources), options.clone());
                Ok(Scene(Arc::new(Compiled { module, sources, options, stamps, names, conducts })))
            }
            Err(diagnostics) => Err(CompileError { sources, diagnostics }),
        }
    }

    /// The same text, compiled so that the first NaN or infinity in a field is a fault.
    pub fn stopping_on_nan(&self) -> Result<Scene, CompileError> {
        self.with_options(&Options { stops_on_nan: true, ..self.0.options.clone() })
    }

    /// The same texts with other options. Only data files are read again.
    pub fn with_options(&self, options: &Options) -> Result<Scene, CompileError> {
        let files = &self.sources().files;
        let text_of = |path: &Path| {
            let file = files.iter().find(|file| file.path == path);
            file.map(|file| file.text.clone()).ok_or(io::ErrorKind::NotFound.into())
        };
        Scene::compile_with(&files[0].path, &files[0].text, &text_of, options)
    }

    /// What it was compiled with.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn names(&self) -> &DeclaredNames {
        &self.0.names
    }

    pub(crate) fn conduct(&self, call: usize) -> &Conduct {
        &self.0.conducts[call]
    }

    /// A data file that is not as it was when the same text was compiled earlier.
    pub(crate) fn data_changed_since(&self, earlier: &Scene) -> Option<&Path> {
        let stamps = self.0.stamps.iter().zip(&earlier.0.stamps);
        self.sources().data.iter().zip(stamps).find(|(_, (now, then))| now != then).map(|(file, _)| &**file)
    }

    pub(crate) fn is_overridden(&self, name: &str) -> bool {
        self.0.options.overrides.iter().any(|(overridden, _)| overridden == name)
    }

    /// Of the data file that a field starts with.
    pub(crate) fn stamp_of(&self, field: &Field) -> Stamp {
        let Some(Initial::File(path)) = &field.initial else { return None };
        let file = data::data_file(path)?;
        self.0.stamps[self.sources().data.iter().position(|known| *known == file)?]
    }

    pub fn title(&self) -> Option<&str> {
        self.module().title.as_deref()
    }

    pub fn description(&self) -> &str {
        &self.module().description
    }

    pub fn params(&self) -> &[Param] {
        self.module().own_params()
    }

    pub fn sources(&self) -> &Sources {
        &self.0.sources
    }

    pub(crate) fn shared_sources(&self) -> Arc<Sources> {
        self.0.sources.clone()
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.module().declared_fields().map(|id| self.module()[id].name.as_str())
    }

    pub(crate) fn loads(&self) -> &[(String, PathBuf)] {
        &self.0.options.loads
    }

    /// The files whose data fields hold before and all through `on start`. The others replace a `from`.
    pub(crate) fn held_loads(&self) -> impl Iterator<Item = &(String, PathBuf)> {
        let has_source =
            |name: &str| self.module().field_named(name).is_some_and(|id| self.module()[id].initial.is_some());
        self.loads().iter().filter(move |(name, _)| !has_source(name))
    }

    /// Whether it is seen through a camera that orbits.
    pub fn is_3d(&self) -> bool {
        self.module().drawing.is_3d()
    }

    pub fn buttons(&self) -> Vec<Button> {
        self.labelled(EntryKind::Button)
    }

    pub fn tools(&self) -> Vec<Button> {
        self.labelled(EntryKind::Tool)
    }

    fn labelled(&self, kind: EntryKind) -> Vec<Button> {
        let entries = self.module().entries.iter().filter(|entry| entry.kind == kind);
        entries.map(|entry| Button { label: entry.name.clone(), doc: entry.doc.clone() }).collect()
    }

    /// The strokes that follow `on start`, each with where it is written.
    pub fn setup(&self) -> &[(Stroke, Span)] {
        &self.module().setup
    }

    pub(crate) fn setup_strokes(&self) -> Vec<Stroke> {
        self.setup().iter().map(|(stroke, _)| stroke.clone()).collect()
    }

    /// Whether the two differ at most in a `setup` at the end of their own files, which no code depends on.
    pub(crate) fn has_code_of(&self, other: &Scene) -> bool {
        let (own, others) = (&self.sources().files, &other.sources().files);
        let is_same = |(a, b): (&SourceFile, &SourceFile)| {
            a.path == b.path && split_drawing(&a.text).0.trim_end() == split_drawing(&b.text).0.trim_end()
        };
        own.len() == others.len()
            && own.iter().zip(others).all(is_same)
            && (self.0.stamps == other.0.stamps && self.0.options == other.0.options)
    }

    pub fn tests(&self) -> Vec<Test> {
        let tests = self.module().entries.iter().enumerate().filter(|(_, entry)| entry.kind == EntryKind::Test);
        tests.map(|(index, entry)| Test { name: entry.name.clone(), span: entry.span, entry: index }).collect()
    }

    /// Where the fields lie, as a tree for people.
    pub fn layout_text(&self) -> String {
        let module = self.optimised(Target::Gpu, None);
        Layout::new(&module, Layout::DEFAULT_BUFFER_BYTES).to_text(&module)
    }

    pub fn layout_json(&self) -> String {
        let module = self.optimised(Target::Gpu, None);
        Layout::new(&module, Layout::DEFAULT_BUFFER_BYTES).to_json(&module)
    }

    pub(crate) fn module(&self) -> &Module {
        &self.0.module
    }

    /// With the code of all entry points but the tests, and of `extra`.
    pub(crate) fn optimised(&self, target: Target, extra: Option<usize>) -> Module {
        let is_usual = |entry: usize| !matches!(self.module().entries[entry].kind, EntryKind::Test | EntryKind::Listed);
        passes::optimise(self.module(), target, |entry| is_usual(entry) || Some(entry) == extra)
    }
}

/// Fails if a data file does not suit its field. `note` is told of each before it is read.
fn checked(module: Module, note: &dyn Fn(&Path)) -> Result<Module, Vec<Diagnostic>> {
    let callees = module.callees.iter().map(|callee| &callee.definition);
    for function in module.entries.iter().map(|entry| &entry.function).chain(callees).chain([&module.drawing.settings])
    {
        verify(&module, function).unwrap_or_else(|invalid| panic!("after lowering: {invalid}"));
    }
    let misfit = |field: &Field| {
        let Some(Initial::File(path)) = &field.initial else { return None };
        note(path);
        data::check_shape(field, path).err().map(|message| Diagnostic::new(field.span, message))
    };
    let diagnostics: Vec<Diagnostic> = module.fields.iter().filter_map(misfit).collect();
    if diagnostics.is_empty() { Ok(module) } else { Err(diagnostics) }
}

/// The text of a scene's file, as [`Scene::compile`] reads those that a scene uses.
/// It reads no more than the compiler takes, so that any file is refused quickly.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1);
    let text = vortica_files::utf8(io::read_to_string(&mut file));
    if file.limit() == 0 {
        Err(io::Error::other(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)))
    } else {
        text
    }
}
