//! Goes through a scene's declarations, and gathers its typed tree.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};
use vortica_ir::{Control, EntryKind, Param, Span, Ty};

use super::body::{Body, Setting};
use super::expressions::expr;
use super::globals::{self, Declared, Resolution};
use super::instances::{guessed_arguments, instance};
use super::statements::{Want, block};
use super::{Checker, calls, formulas, layouts, picture, strokes};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{Global, GlobalKind, Usage};
use crate::syntax::ast::DeclKind;
use crate::syntax::lexer::{self, TokenKind};
use crate::typed::terms::Phase;
use crate::typed::{AskedCall, DeclaredField, EntryPoint, Expr, ExprKind, Instance, Notes, Scene, Storage};
use crate::values::{F32, FieldType, Origin, Type};

pub fn check(checker: &Checker) -> Scene {
    let storage = storage(checker);
    let picture = picture::check(checker);
    checker.is_3d.set(picture.panels()[0].is_3d);
    let (mut entries, setup) = (entries(checker), strokes::setup(checker));
    entries.extend(listed_entry(checker));
    let (calls, uncalled) = (asked_calls(checker), uncalled(checker));
    let start_text =
        entries.iter().find(|entry| entry.kind == EntryKind::Start).map_or(0, |start| hash_of(checker, start.span));
    let value = |resolution: &Resolution| {
        if let Resolution::Done(Ok(declared)) = resolution { Some(declared.value()) } else { None }
    };
    let notes = Notes { globals: checker.globals.borrow().iter().map(value).collect(), ..checker.notes.take() };
    let heading = checker.names.globals.scene.heading.clone();
    Scene { heading, has_f64: checker.has_f64, storage, entries, calls, start_text, picture, setup, uncalled, notes }
}

fn storage(checker: &Checker) -> Checked<Storage> {
    let body = &mut Body::for_constants(checker);
    let (mut fields, mut params, mut is_whole) = (Vec::new(), Vec::new(), true);
    for global in checker.names.globals.all() {
        let span = global.name.span;
        match (globals::declared(checker, global, span).as_deref(), &global.kind) {
            (Ok(Declared::Field(field)), _) => fields.push(field.clone()),
            (Ok(Declared::Param(param, _)), _) => params.push(param.clone()),
            // No checked code uses one with a mistake. It keeps its number, so that the rest can show its own mistakes.
            (_, GlobalKind::Field { nodes, .. }) => {
                let ty = FieldType::plain(F32.into(), &[], Origin::Declared).into();
                fields.push(DeclaredField { ty, source: None, levels: None, capacity: None, span });
                is_whole &= nodes.is_empty();
            }
            (_, GlobalKind::Param { .. }) => {
                let (name, doc, default) = Default::default();
                params.push(Param { name, doc, default, control: Control::Free, span, is_widthless: false });
            }
            _ => {}
        }
    }
    let written = checker.names.globals.scene.declarations.iter();
    let written = written
        .filter_map(|declaration| if let DeclKind::Layout(node) = &declaration.kind { Some(node) } else { None });
    let layouts = body.each(written, |body, node| layouts::node(body, node, &[]))?;
    if is_whole { Ok(Storage { fields, params, layouts }) } else { Err(Failed) }
}

fn entries(checker: &Checker) -> Vec<EntryPoint> {
    let (mut seen, mut entries): (FxHashMap<(u8, &str), Span>, _) = (FxHashMap::default(), Vec::new());
    for declaration in &checker.names.globals.scene.declarations {
        let DeclKind::Entry { kind, label, body: written } = &declaration.kind else { continue };
        let (kind, span) = (*kind, declaration.span);
        if let Some(first) = seen.insert((kind as u8, label), span).filter(|_| kind != EntryKind::Test) {
            checker.report(Diagnostic::new(span, format!("`{label}` is declared twice")).note(first, "first here"));
        }
        let code = routine(checker, kind, label, |body| block(body, written, Want::Nothing));
        entries.push(EntryPoint { kind, label: label.clone(), doc: declaration.doc.clone(), code, span });
    }
    entries
}

fn routine(
    checker: &Checker,
    kind: EntryKind,
    name: &str,
    check: impl FnOnce(&mut Body) -> Checked<Expr>,
) -> Checked<Rc<Instance>> {
    let mut body = Body::new(checker, Setting::Entry(kind), checker.scene_mode());
    let code = check(&mut body)?;
    let (Body { mode, locals, summary, .. }, result) = (body, code.sketch.clone());
    Ok(Rc::new(Instance {
        name: name.into(),
        is_kernel: true,
        mode,
        operation: None,
        locals: locals.all,
        params: 0,
        body: code,
        result,
        summary,
    }))
}

fn asked_calls(checker: &Checker) -> Vec<AskedCall> {
    let calls = &checker.names.globals.scene.calls;
    let asked = calls.iter().map(|call| {
        let counts = |&file: &u32| file < calls[0].span.file || file == call.span.file;
        AskedCall {
            code: routine(checker, EntryKind::HostCall, "call", |body| expr(body, call)),
            width: if checker.wide_files.iter().any(counts) { Ty::F64 } else { Ty::F32 },
            span: call.span,
        }
    });
    asked.collect()
}

/// A kernel or formula on its own, to list its code.
fn listed_entry(checker: &Checker) -> Option<EntryPoint> {
    let name = checker.options.listed.as_deref()?;
    let globals = &checker.names.globals;
    let named = globals.all().find(|global| global.full_name == name && name.contains('.'));
    let global = named.or_else(|| globals.meanings(name, 0, Usage::Called).first().copied())?;
    let (kind, span) = (EntryKind::Listed, global.name.span);
    let code = routine(checker, kind, name, |body| match global.kind {
        GlobalKind::Formula(decl) => formulas::call(body, global, decl, Phase::Both, span),
        GlobalKind::Function(decl) if decl.is_kernel && decl.params.iter().all(|param| param.default.is_some()) => {
            calls::written(body, decl, None, &[], span, true)
        }
        _ => Err(Failed),
    });
    code.is_ok().then(|| EntryPoint { kind, label: name.into(), doc: String::new(), code, span })
}

/// Checks what no entry point reaches, as far as that is possible without the types of a call.
fn uncalled(checker: &Checker) -> Vec<Rc<Instance>> {
    checker.instances.borrow_mut().is_guessing = true;
    let call = |global: &Global| {
        let span = global.name.span;
        (!checker.instances.borrow().checked.contains(&span)).then_some(())?;
        let code = routine(checker, EntryKind::Test, "", |body| match global.kind {
            GlobalKind::Formula(decl) => formulas::call(body, global, decl, Phase::Both, span),
            GlobalKind::Function(decl) => {
                let callee = instance(checker, decl, None, guessed_arguments(checker, decl), span)?;
                let unknown =
                    |param: &crate::typed::Local| Ok(Expr::new(ExprKind::Unknown, param.sketch.clone()?, span));
                let arguments = callee.locals[..callee.params].iter().map(unknown).collect::<Checked<_>>()?;
                Ok(Expr::new(ExprKind::Call(callee.clone(), arguments), callee.result.clone(), span))
            }
            _ => Err(Failed),
        });
        code.ok()
    };
    checker.names.globals.all().filter_map(call).collect()
}

/// Of the text and the constants that an entry point uses. Spaces, comments and layouts do not count.
fn hash_of(checker: &Checker, entry: Span) -> u64 {
    let mut hasher = FxHasher::default();
    let add_text = |span: Span, hasher: &mut FxHasher| {
        let text = &checker.sources.file(span).text[span.start as usize..span.end as usize];
        let words = lexer::tokens(text)
            .into_iter()
            .filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
        words.for_each(|token| text[token.range].hash(hasher));
    };
    add_text(entry, &mut hasher);
    for global in checker.names.reached_from(entry).into_iter().map(|id| &checker.names.globals[id]) {
        match globals::declared(checker, global, entry).as_deref() {
            Ok(Declared::Field(field)) => {
                let edges: Vec<_> = field.ty.edges.iter().map(|rule| rule.edge()).collect();
                (field.ty.describe(), edges, &field.levels).hash(&mut hasher);
            }
            Ok(Declared::Value(value) | Declared::Param(_, value)) if !matches!(global.kind, GlobalKind::Struct(_)) => {
                (value.ty.to_string(), &value.atoms).hash(&mut hasher);
                if let Type::Text(text) = &value.ty {
                    text.hash(&mut hasher);
                }
            }
            _ => add_text(global.declaration.span, &mut hasher),
        }
    }
    hasher.finish()
}
