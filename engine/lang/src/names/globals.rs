//! What a scene declares at the top level, and which of that each of its files sees.
//!
//! A file finds a name in itself, then in the files that it uses, the nearest first, then in the library. Only then
//! does a used file look in the scene, as the scene's own file would. A file that is used under an alias is reached
//! only through that.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use vortica_ir::{FieldId, Span};

use crate::diagnostic::suggestion;
use crate::load::{Override, Scene};
use crate::syntax::ast::{
    Decl, DeclKind, Expr, FieldsDecl, FormulaDecl, FunctionDecl, LayoutChild, LayoutNode, Name, ParamDecl, TypeExpr,
};
use crate::{DeclaredNames, Diagnostic, library};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(pub usize);

pub struct Global<'a> {
    pub id: GlobalId,
    pub name: &'a Name,
    /// What it is saved, loaded and set by: the name, after the aliases that lead to its file.
    pub full_name: String,
    pub kind: GlobalKind<'a>,
    pub declaration: &'a Decl,
}

pub enum GlobalKind<'a> {
    Const {
        ty: Option<&'a TypeExpr>,
        value: &'a Expr,
    },
    Param {
        decl: &'a ParamDecl,
        index: u32,
    },
    /// `nodes` are those above it in a layout.
    Field {
        decl: &'a FieldsDecl,
        id: FieldId,
        nodes: Vec<&'a LayoutNode>,
    },
    Struct(&'a [(Name, TypeExpr)]),
    Function(&'a Arc<FunctionDecl>),
    Formula(&'a FormulaDecl),
    /// The alias of that file.
    Module(u32),
    Invalid,
}

impl GlobalKind<'_> {
    fn is_settable(&self) -> bool {
        matches!(self, GlobalKind::Const { .. } | GlobalKind::Param { .. } | GlobalKind::Invalid)
    }

    /// Whether it is stored under its name, which must then be its own in the whole scene.
    fn is_stored(&self) -> bool {
        matches!(self, GlobalKind::Field { .. } | GlobalKind::Param { .. } | GlobalKind::Formula(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Called,
    Named,
}

pub struct Globals<'a> {
    pub scene: &'a Scene,
    all: Vec<Global<'a>>,
    by_name: FxHashMap<&'a str, Vec<GlobalId>>,
    /// For each file, how many `use`s with no alias lead to each file that it reaches.
    distances: Vec<FxHashMap<u32, u32>>,
}

impl<'a> std::ops::Index<GlobalId> for Globals<'a> {
    type Output = Global<'a>;

    fn index(&self, id: GlobalId) -> &Global<'a> {
        &self.all[id.0]
    }
}

impl<'a> Globals<'a> {
    pub(super) fn declare(scene: &'a Scene, diagnostics: &mut Vec<Diagnostic>) -> Globals<'a> {
        let distances = (0..scene.uses.len() as u32).map(|file| reach(&scene.uses, file)).collect();
        let mut globals = Globals { scene, all: Vec::new(), by_name: FxHashMap::default(), distances };
        let (prefixes, mut counts) = (globals.prefixes(), Counts::default());
        for declaration in &scene.declarations {
            for (name, kind) in counts.declared_by(scene, declaration) {
                let prefix = prefixes.get(&name.span.file).map_or("", String::as_str);
                let (id, full_name) = (GlobalId(globals.all.len()), format!("{prefix}{}", name.text));
                diagnostics.extend(globals.add(Global { id, name, full_name, kind, declaration }));
            }
        }
        diagnostics.extend(globals.unknown_settings());
        globals
    }

    /// One that clashes with an earlier one is listed, but no name leads to it.
    fn add(&mut self, new: Global<'a>) -> Option<Diagnostic> {
        let alike = self.by_name.entry(&new.name.text).or_default();
        let clashes = |old: &&Global| {
            old.name.span.file == new.name.span.file
                || (old.kind.is_stored() && new.kind.is_stored() && old.full_name == new.full_name)
        };
        let earlier = alike.iter().map(|id| &self.all[id.0]).find(clashes);
        let is_mistake = |old: &&Global| ![old, &&new].iter().any(|it| matches!(it.kind, GlobalKind::Invalid));
        let error = earlier.filter(is_mistake).map(|first| {
            Diagnostic::new(new.name.span, format!("`{}` is declared twice", new.name.text))
                .note(first.name.span, "first here")
        });
        alike.extend(earlier.is_none().then_some(new.id));
        self.all.push(new);
        error
    }

    /// The fewest aliases that lead from the scene to each file, each with its dot.
    fn prefixes(&self) -> FxHashMap<u32, String> {
        let (mut prefixes, mut next) = (FxHashMap::default(), VecDeque::from([(0, String::new())]));
        while let Some((module, prefix)) = next.pop_front() {
            let is_new =
                |file: &u32| self.distances[module as usize].contains_key(file) && !prefixes.contains_key(file);
            for declaration in &self.scene.declarations {
                if let DeclKind::Use { alias: Some(alias), .. } = &declaration.kind
                    && is_new(&alias.span.file)
                {
                    next.push_back((self.scene.aliases[&alias.span], format!("{prefix}{}.", alias.text)));
                }
            }
            for &file in self.distances[module as usize].keys() {
                prefixes.entry(file).or_insert_with(|| prefix.clone());
            }
        }
        prefixes.extend(self.scene.calls.iter().enumerate().map(|(k, call)| (call.span.file, format!("call{k}."))));
        prefixes
    }

    pub fn declared_names(&self) -> DeclaredNames {
        let of = |test: fn(&GlobalKind) -> bool| {
            self.all().filter(|it| test(&it.kind)).map(|it| it.full_name.clone()).collect()
        };
        DeclaredNames {
            constants: of(|kind| matches!(kind, GlobalKind::Const { .. })),
            functions: of(|kind| matches!(kind, GlobalKind::Function(_) | GlobalKind::Formula(_))),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Global<'a>> {
        self.all.iter()
    }

    /// The nearest declarations that a file reaches, of those that are wanted.
    fn nearest(&self, name: &str, file: u32, is_wanted: impl Fn(&GlobalKind) -> bool) -> Vec<&Global<'a>> {
        // The value of a `--set` is read as if it stood in the scene.
        let distances = self.distances.get(file as usize).unwrap_or(&self.distances[0]);
        let distance = |global: &Global| distances.get(&global.name.span.file).copied();
        let all = self.by_name.get(name).into_iter().flatten().map(|&id| &self[id]).filter(|it| is_wanted(&it.kind));
        let least = all.clone().filter_map(distance).min();
        all.filter(|global| least.is_some() && distance(global) == least).collect()
    }

    /// What `module.name` may mean. More than one means that it is ambiguous.
    pub fn members(&self, module: u32, name: &str) -> Vec<&Global<'a>> {
        self.nearest(name, module, |_| true)
    }

    /// What a name in a file may mean.
    pub fn meanings(&self, name: &str, file: u32, usage: Usage) -> Vec<&Global<'a>> {
        let own = self.members(file, name);
        if !own.is_empty() || file == 0 || (usage == Usage::Named && library::VALUES.contains(&name)) {
            return own;
        }
        // Where a value is meant, a function of the library does not hide the scene's number or field.
        let is_value = |kind: &GlobalKind| {
            matches!(kind, GlobalKind::Const { .. } | GlobalKind::Param { .. } | GlobalKind::Field { .. })
        };
        let is_hidden = !name.starts_with('_') && library::has_function(name);
        self.nearest(name, 0, |kind| !is_hidden || (usage == Usage::Named && is_value(kind)))
    }

    /// The last `--set` for it. Of several declarations of one name, that sets the one that the scene sees.
    pub fn override_of(&self, global: &Global) -> Option<&'a Override> {
        self.scene.overrides.iter().rfind(|setting| self.set_by(setting).iter().any(|it| it.id == global.id))
    }

    fn set_by(&self, setting: &Override) -> Vec<&Global<'a>> {
        let mut path: Vec<&str> = setting.name.split('.').collect();
        let name = path.pop().expect("splitting gives a part");
        let module = path.into_iter().try_fold(0, |file, alias| match self.members(file, alias).first()?.kind {
            GlobalKind::Module(inner) => Some(inner),
            _ => None,
        });
        module.map_or(Vec::new(), |file| self.nearest(name, file, |kind| kind.is_settable()))
    }

    fn unknown_settings(&self) -> Vec<Diagnostic> {
        let mut settable: Vec<&str> =
            self.all().filter(|it| it.kind.is_settable()).map(|it| it.full_name.as_str()).collect();
        settable.sort_unstable();
        settable.dedup();
        let unknown = |setting: &Override| {
            let hint =
                suggestion(&setting.name, settable.iter().copied()).unwrap_or_else(|| match settable.is_empty() {
                    true => "the scene declares none".into(),
                    false => format!("the scene has {}", settable.join(", ")),
                });
            Diagnostic::new(setting.span, format!("no `const` or `param` is called `{}`", setting.name)).hint(hint)
        };
        self.scene.overrides.iter().filter(|setting| self.set_by(setting).is_empty()).map(unknown).collect()
    }

    /// The one whose name stands there.
    pub fn declared_at(&self, name: &Name) -> Option<&Global<'a>> {
        let at = |span: Span| {
            self.by_name.get(name.text.as_str())?.iter().map(|&id| &self[id]).find(|it| it.name.span == span)
        };
        at(name.span)
    }
}

fn reach(uses: &[Vec<u32>], file: u32) -> FxHashMap<u32, u32> {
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
}

/// Numbers the fields and the parameters as they are met.
#[derive(Default)]
struct Counts {
    fields: u32,
    params: u32,
}

type Declared<'a> = Vec<(&'a Name, GlobalKind<'a>)>;

impl Counts {
    fn declared_by<'a>(&mut self, scene: &Scene, declaration: &'a Decl) -> Declared<'a> {
        match &declaration.kind {
            DeclKind::Const { name, ty, value } => vec![(name, GlobalKind::Const { ty: ty.as_ref(), value })],
            DeclKind::Param(decl) => {
                self.params += 1;
                vec![(&decl.name, GlobalKind::Param { decl, index: self.params - 1 })]
            }
            DeclKind::Fields(decl) => self.fields(decl, &[]),
            DeclKind::Layout(node) => self.node(node, &[]),
            DeclKind::Struct { name, members } => vec![(name, GlobalKind::Struct(members))],
            DeclKind::Function(decl) => vec![(&decl.name, GlobalKind::Function(decl))],
            DeclKind::Formula(decl) => vec![(&decl.name, GlobalKind::Formula(decl))],
            DeclKind::Use { alias: Some(alias), .. } => vec![(alias, GlobalKind::Module(scene.aliases[&alias.span]))],
            DeclKind::Invalid(names) => names.iter().map(|name| (name, GlobalKind::Invalid)).collect(),
            _ => Vec::new(),
        }
    }

    fn fields<'a>(&mut self, decl: &'a FieldsDecl, nodes: &[&'a LayoutNode]) -> Declared<'a> {
        let first = self.fields;
        self.fields += decl.names.len() as u32;
        decl.names
            .iter()
            .zip(first..)
            .map(|(name, id)| (name, GlobalKind::Field { decl, id: FieldId(id), nodes: nodes.into() }))
            .collect()
    }

    fn node<'a>(&mut self, node: &'a LayoutNode, above: &[&'a LayoutNode]) -> Declared<'a> {
        let nodes = [above, &[node]].concat();
        let child = |child: &'a LayoutChild| match child {
            LayoutChild::Fields(decl) => self.fields(decl, &nodes),
            LayoutChild::Node(inner) => self.node(inner, &nodes),
        };
        node.children.iter().flat_map(child).collect()
    }
}
