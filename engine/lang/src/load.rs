//! Gathers a scene's declarations from its file, the files that it uses, the `--set` values and the host's calls.

use std::io;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use vortica_ir::{EntryKind, Span};

use crate::diagnostic::suggestion;
use crate::syntax::ast::{Decl, DeclKind, Expr, Name};
use crate::syntax::parser::{heading, parse_expression, parse_file};
use crate::{BUILT_IN, CallText, Diagnostic, Loader, Options, SourceFile, Sources, normalise};

/// Of one file.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;
const MAX_FILES: usize = 1000;

#[derive(Default)]
pub struct Scene {
    pub heading: Option<(String, String)>,
    /// In source order, with a used file's before its `use`.
    pub declarations: Vec<Decl>,
    pub overrides: Vec<Override>,
    /// Each is in a file of its own, which uses the scene.
    pub calls: Vec<Expr>,
    /// For each file, those that it uses with no alias.
    pub uses: Vec<Vec<u32>>,
    /// The file that each alias stands for, by where the alias is declared.
    pub aliases: FxHashMap<Span, u32>,
    /// Whether some text could not be read, so that names may be missing.
    pub is_partial: bool,
}

pub struct Override {
    pub name: String,
    pub text: String,
    pub span: Span,
    /// A choice's name need not be an expression, so a failure to parse is reported only if it is none.
    pub value: Result<Expr, Vec<Diagnostic>>,
}

struct Gatherer<'a> {
    loader: Loader<'a>,
    sources: Sources,
    scene: Scene,
    /// The number of each file.
    seen: FxHashMap<PathBuf, u32>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

pub fn load(
    path: &Path,
    text: &str,
    loader: Loader,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Sources, Scene) {
    let seen = FxHashMap::from_iter([(identity(path), 0)]);
    let mut gatherer = Gatherer { loader, sources: Sources::default(), scene: Scene::default(), seen, diagnostics };
    gatherer.add_file(path, text);
    let Gatherer { mut sources, mut scene, .. } = gatherer;
    scene.uses.resize(sources.files.len(), Vec::new());
    scene.heading = heading(&sources.files[0].text);
    for (name, text) in &options.overrides {
        let file = sources.files.len() as u32;
        sources.files.push(SourceFile { path: format!("--set {name}").into(), text: text.clone(), is_override: true });
        let mut errors = Vec::new();
        let value = parse_expression(text, file, &mut errors).filter(|_| errors.is_empty()).ok_or(errors);
        let span = Span { file, start: 0, end: text.len() as u32 };
        scene.overrides.push(Override { name: name.clone(), text: text.clone(), span, value });
    }
    options.calls.iter().for_each(|call| add_call(call, &mut sources, &mut scene, diagnostics));
    (sources, scene)
}

fn add_call(call: &CallText, sources: &mut Sources, scene: &mut Scene, diagnostics: &mut Vec<Diagnostic>) {
    let file = sources.files.len() as u32;
    let with_first_line = |line: &str| format!("{line}\n{}", call.declarations);
    scene.calls.extend(parse_expression(&call.expression, file, diagnostics));
    scene.declarations.extend(parse_file(&with_first_line(&" ".repeat(call.expression.len())), file, diagnostics));
    scene.uses.resize(file as usize + 1, vec![0]);
    sources.files.push(SourceFile {
        path: "<call>".into(),
        text: with_first_line(&call.expression),
        is_override: false,
    });
}

/// One path for all ways to name a file. A scene that is built in has no file, so its path is only tidied.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        path.components().fold(PathBuf::new(), |mut tidy, part| {
            match part {
                Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
                Component::CurDir => {}
                _ => tidy.push(part),
            }
            tidy
        })
    })
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || identity(a) == identity(b)
}

/// The text of a module that comes with the program, by its path among a scene's sources.
pub fn built_in_module(path: &Path) -> Option<&'static str> {
    vortica_assets::module(path.to_str()?.strip_prefix(BUILT_IN)?.strip_suffix(".vort")?)
}

fn no_such_module(name: &Name) -> Diagnostic {
    let known: Vec<&str> = vortica_assets::module_names().collect();
    let hint = suggestion(&name.text, known.iter().copied())
        .unwrap_or_else(|| format!("there are {}; for a file, `use` takes only a `.vort` file", known.join(", ")));
    Diagnostic::new(name.span, format!("no built-in module is called `{}`", name.text)).hint(hint)
}

/// Errors quote a used file, so it must be a scene's text; and reading a pipe would wait forever. A file that is not on
/// disk is left to the loader.
fn check_usable(path: &Path) -> io::Result<()> {
    let is_scene = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vort"));
    let reason = if !is_scene(path) {
        "`use` takes only a `.vort` file"
    } else if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        "it is not a regular file"
    } else if path.is_symlink() && !is_scene(&path.canonicalize()?) {
        "it is a link to a file that is not a `.vort` file"
    } else {
        return Ok(());
    };
    Err(io::Error::other(reason))
}

impl Gatherer<'_> {
    fn add_file(&mut self, path: &Path, text: &str) {
        let file = self.sources.files.len() as u32;
        let is_too_large = text.len() > MAX_SOURCE_BYTES;
        if is_too_large {
            let message = format!("this file is larger than {} MiB", MAX_SOURCE_BYTES >> 20);
            self.diagnostics.push(Diagnostic::new(Span { file, ..Span::default() }, message));
            self.scene.is_partial = true;
        }
        let text = if is_too_large { String::new() } else { normalise(text) };
        let declarations = parse_file(&text, file, self.diagnostics);
        self.sources.files.push(SourceFile { path: path.into(), text, is_override: false });
        for declaration in declarations {
            match &declaration.kind {
                DeclKind::Use { path: used, alias } => {
                    self.add_used(path, used, alias.as_ref());
                    self.scene.declarations.push(declaration);
                }
                DeclKind::Entry { kind: EntryKind::Test, .. } if file > 0 => {}
                _ => self.scene.declarations.push(declaration),
            }
        }
    }

    fn add_used(&mut self, user: &Path, used: &Name, alias: Option<&Name>) {
        let is_built_in = Path::new(&used.text).extension().is_none();
        let path = match is_built_in {
            true => format!("{BUILT_IN}{}.vort", used.text).into(),
            false => user.with_file_name("").join(&used.text),
        };
        let (user, next) = (used.span.file as usize, self.sources.files.len() as u32);
        let file = *self.seen.entry(identity(&path)).or_insert(next);
        self.scene.uses.resize(next as usize, Vec::new());
        match alias {
            Some(alias) => drop(self.scene.aliases.insert(alias.span, file)),
            None => self.scene.uses[user].push(file),
        }
        if file != next {
            return;
        }
        let text = if self.seen.len() > MAX_FILES {
            Err(Diagnostic::new(used.span, format!("a scene can use at most {MAX_FILES} files")))
        } else if is_built_in {
            built_in_module(&path).map(String::from).ok_or_else(|| no_such_module(used))
        } else {
            check_usable(&path).and_then(|()| (self.loader)(&path)).map_err(|error| {
                let problem = format!("cannot read `{}`: {error}", path.display());
                Diagnostic::new(used.span, problem).hint("the path is relative to this file")
            })
        };
        match text {
            Ok(text) => return crate::with_stack(|| self.add_file(&path, &text)),
            Err(mistake) => self.diagnostics.push(mistake),
        }
        // Listed, so that an editor watches for it to appear.
        self.sources.files.push(SourceFile { path, text: String::new(), is_override: false });
        self.scene.is_partial = true;
    }
}
