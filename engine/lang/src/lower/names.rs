//! Which declaration a name means, in each of a scene's files.
//!
//! A file finds a name in itself, then in the files that it uses, the nearest first, then in the library. Only then
//! does a used file look in the scene, as the scene's own file would.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use vortica_ir::Span;

use super::globals::Global;
use super::{Checked, Lowerer, builtins, computations};
use crate::Diagnostic;
use crate::library::{self, LIBRARY};
use crate::types::Type;

/// Those that need no declaration.
const BUILT_IN_VALUES: [&str; 7] = ["pi", "tau", "inf", "frame", "time", "mouse", "camera"];

#[derive(Clone)]
pub(super) struct Declared<'a> {
    pub global: Global<'a>,
    /// Of its name.
    pub span: Span,
}

/// How a name is used. A library function that cannot be a value does not hide the scene's value of that name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Called,
    Named,
}

pub(super) struct Names<'a> {
    declared: FxHashMap<&'a str, Vec<Declared<'a>>>,
    /// For each file, how many `use`s lead to each file that it reaches.
    distances: Vec<FxHashMap<u32, u32>>,
}

impl<'a> Names<'a> {
    /// `uses` has the files that each file uses.
    pub fn new(uses: &[Vec<u32>]) -> Names<'a> {
        let reach = |file: u32| {
            let (mut distances, mut next) = (FxHashMap::from_iter([(file, 0)]), VecDeque::from([file]));
            while let Some(user) = next.pop_front() {
                let distance = distances[&user] + 1;
                for &used in &uses[user as usize] {
                    distances.entry(used).or_insert_with(|| {
                        next.push_back(used);
                        distance
                    });
                }
            }
            distances
        };
        Names { declared: FxHashMap::default(), distances: (0..uses.len() as u32).map(reach).collect() }
    }

    /// Gives the declaration that it clashes with, if any. What is saved, loaded or set by name needs one of its own in
    /// the whole scene.
    pub fn declare(&mut self, name: &'a str, new: Declared<'a>) -> Option<Declared<'a>> {
        let is_state =
            |global: &Global| matches!(global, Global::Field { .. } | Global::Param { .. } | Global::Formula(_));
        let all = self.declared.entry(name).or_default();
        let clashes =
            |old: &&Declared| old.span.file == new.span.file || (is_state(&old.global) && is_state(&new.global));
        let earlier = all.iter().find(clashes).cloned();
        all.extend(earlier.is_none().then_some(new));
        earlier
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, &Declared<'a>)> {
        self.declared.iter().flat_map(|(&name, all)| all.iter().map(move |declared| (name, declared)))
    }

    /// The nearest declarations that a file reaches, of those that are wanted.
    pub fn nearest(&self, name: &str, file: u32, is_wanted: impl Fn(&Global) -> bool) -> Vec<&Declared<'a>> {
        // The value of a `--set` is read as if it stood in the scene.
        let distances = self.distances.get(file as usize).filter(|_| file != library::FILE);
        let distance = |declared: &Declared| distances.unwrap_or(&self.distances[0]).get(&declared.span.file).copied();
        let all = self.declared.get(name).into_iter().flatten().filter(|declared| is_wanted(&declared.global));
        let least = all.clone().filter_map(distance).min();
        all.filter(|declared| least.is_some() && distance(declared) == least).collect()
    }

    /// More than one means that it is ambiguous.
    fn meanings(&self, name: &str, file: u32, usage: Use) -> Vec<&Declared<'a>> {
        if file == library::FILE {
            return Vec::new();
        }
        let own = self.nearest(name, file, |_| true);
        if own.is_empty() && file != 0 && !is_in_library(name, usage) { self.nearest(name, 0, |_| true) } else { own }
    }

    pub fn find(&self, name: &str, span: Span, usage: Use) -> Option<&Declared<'a>> {
        self.meanings(name, span.file, usage).first().copied()
    }
}

/// Whether the library has a function or a type of that name for scenes to call.
pub(super) fn is_library_function(name: &str) -> bool {
    !name.starts_with('_')
        && (LIBRARY.has(name)
            || builtins::find(name).is_some()
            || computations::find(name).is_some()
            || Type::named(name).is_some())
}

/// Whether a scene can give that library function as an argument.
pub(super) fn can_pass(name: &str) -> bool {
    !name.starts_with('_')
        && LIBRARY
            .get(name)
            .is_some_and(|function| function.dialect == vortica_assets::Dialect::Plain || function.decl.is_kernel)
}

fn is_in_library(name: &str, usage: Use) -> bool {
    match usage {
        Use::Called => is_library_function(name),
        Use::Named => BUILT_IN_VALUES.contains(&name) || can_pass(name) || Type::named(name).is_some(),
    }
}

impl<'a> Lowerer<'a> {
    /// What the scene declares under a name that stands at `span`.
    pub(super) fn global(&self, name: &str, span: Span) -> Option<Global<'a>> {
        self.names.find(name, span, Use::Named).map(|declared| declared.global.clone())
    }

    /// The same for a name that is called.
    pub(super) fn called_global(&self, name: &str, span: Span) -> Option<Global<'a>> {
        self.names.find(name, span, Use::Called).map(|declared| declared.global.clone())
    }

    pub(super) fn needs_one_meaning(&mut self, name: &str, span: Span, usage: Use) -> Checked<()> {
        let [first, second, ..] = self.names.meanings(name, span.file, usage)[..] else { return Ok(()) };
        let error = Diagnostic::new(span, format!("`{name}` is declared twice, in files that are used alike"))
            .note(first.span, "first here")
            .note(second.span, "and here")
            .hint("rename one of them");
        Err(self.report(error))
    }
}
