//! The scene's own names. Their order is free, so each is resolved when it is first needed.

use std::rc::Rc;

use vortica_ir::{FieldId, Param, Span};

use super::builtins::BUILTINS;
use super::computations::COMPUTATIONS;
use super::names::{Declared, Use};
use super::scope::Purpose;
use super::{Checked, Failed, Lowerer};
use crate::Diagnostic;
use crate::ast::{
    DeclKind, Expr, FieldsDecl, FormulaDecl, FunctionDecl, LayoutChild, LayoutNode, Name, ParamDecl, TypeExpr,
};
use crate::diagnostic::{MAX_DIAGNOSTICS, suggestion};
use crate::library::LIBRARY;
use crate::load::Override;
use crate::types::{Struct, Type};
use crate::value::Value;

#[derive(Clone)]
pub(super) enum Global<'a> {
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
    Function(&'a FunctionDecl),
    Formula(&'a FormulaDecl),
    Invalid,
}

impl Global<'_> {
    fn is_settable(&self) -> bool {
        matches!(self, Global::Const { .. } | Global::Param { .. } | Global::Invalid)
    }
}

pub(super) enum Resolution {
    Begun,
    /// A constant's value, a parameter's default, or a marker of a field or a struct type.
    Done(Checked<Value>),
}

/// What other languages call things that have another name here.
const FOREIGN_NAMES: [(&str, &str); 11] = [
    ("mod", "write `x % y`"),
    ("lerp", "it is called `mix`"),
    ("norm", "it is called `length`"),
    ("rand", "it is called `random`"),
    ("float", "the type is `f32`"),
    ("double", "the type is `f64`"),
    ("int", "the type is `i32`"),
    ("True", "write `true`"),
    ("False", "write `false`"),
    ("range", "a range is written `0..n`"),
    ("_", "`_` names a value that is not read"),
];

/// Of the library, wherever they are defined.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    let built_in = BUILTINS.iter().map(|builtin| builtin.name);
    LIBRARY
        .names()
        .map(|name| -> &'a str { name })
        .chain(built_in)
        .chain(COMPUTATIONS.iter().map(|computation| computation.name))
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_globals(&mut self) {
        let mut names = Vec::new();
        for declaration in &self.scene.declarations {
            match &declaration.kind {
                DeclKind::Const { name, ty, value } => names.push((name, Global::Const { ty: ty.as_ref(), value })),
                DeclKind::Param(decl) => {
                    names.push((&decl.name, Global::Param { decl, index: self.module.params.len() as u32 }));
                    let (name, doc) = (decl.name.text.clone(), declaration.doc.clone());
                    self.module.params.push(Param {
                        name,
                        doc,
                        default: Vec::new(),
                        control: vortica_ir::Control::Free,
                        span: decl.value.span,
                        is_widthless: false,
                    });
                }
                DeclKind::Fields(decl) => self.declare_fields(decl, &[], &mut names),
                DeclKind::Layout(node) => self.declare_node(node, &[], &mut names),
                DeclKind::Struct { name, members } => names.push((name, Global::Struct(members))),
                DeclKind::Function(decl) => names.push((&decl.name, Global::Function(decl))),
                DeclKind::Formula(decl) => names.push((&decl.name, Global::Formula(decl))),
                DeclKind::Invalid(declared) => names.extend(declared.iter().map(|name| (name, Global::Invalid))),
                _ => {}
            }
        }
        for (name, global) in &names {
            let earlier = self.names.declare(&name.text, Declared { global: global.clone(), span: name.span });
            let is_valid =
                |earlier: &Declared| !matches!(global, Global::Invalid) && !matches!(earlier.global, Global::Invalid);
            if let Some(Declared { span: first, .. }) = earlier.filter(is_valid) {
                self.report(
                    Diagnostic::new(name.span, format!("`{}` is declared twice", name.text)).note(first, "first here"),
                );
            }
        }
        self.check_overrides();
        for (name, _) in names.iter().filter(|(_, global)| !matches!(global, Global::Function(_) | Global::Formula(_)))
        {
            if self.global(&name.text, name.span).is_some() {
                self.resolve(&name.text, name.span).ok();
            }
        }
        self.layout_trees();
    }

    fn declare_fields(
        &mut self,
        decl: &'a FieldsDecl,
        nodes: &[&'a LayoutNode],
        names: &mut Vec<(&'a Name, Global<'a>)>,
    ) {
        for name in &decl.names {
            names.push((
                name,
                Global::Field { decl, id: self.hidden(vortica_ir::Field::default()), nodes: nodes.to_vec() },
            ));
        }
    }

    fn declare_node(
        &mut self,
        node: &'a LayoutNode,
        above: &[&'a LayoutNode],
        names: &mut Vec<(&'a Name, Global<'a>)>,
    ) {
        let nodes = [above, &[node]].concat();
        for child in &node.children {
            match child {
                LayoutChild::Fields(decl) => self.declare_fields(decl, &nodes, names),
                LayoutChild::Node(inner) => self.declare_node(inner, &nodes, names),
            }
        }
    }

    fn check_overrides(&mut self) {
        let settable = self.names.all().filter(|(_, declared)| declared.global.is_settable());
        let mut settable: Vec<&str> = settable.map(|(name, _)| name).collect();
        settable.sort_unstable();
        settable.dedup();
        for setting in self.scene.overrides.iter().filter(|setting| !settable.contains(&setting.name.as_str())) {
            let hint =
                suggestion(&setting.name, settable.iter().copied()).unwrap_or_else(|| match settable.is_empty() {
                    true => "the scene declares none".into(),
                    false => format!("the scene has {}", settable.join(", ")),
                });
            self.report(
                Diagnostic::new(setting.span, format!("no `const` or `param` is called `{}`", setting.name)).hint(hint),
            );
        }
    }

    /// The last `--set` for the name that is declared there. Of several, it sets the one that the scene sees.
    pub(super) fn override_of(&self, name: &str, declared: Span) -> Option<&'a Override> {
        let is_meant = || {
            self.names.nearest(name, 0, |global| global.is_settable()).iter().any(|nearest| nearest.span == declared)
        };
        self.scene.overrides.iter().rfind(|setting| setting.name == name && is_meant())
    }

    pub(super) fn override_value(&mut self, setting: &'a Override) -> Checked<&'a Expr> {
        setting.value.as_ref().map_err(|errors| {
            self.diagnostics.extend(errors.iter().cloned());
            Failed
        })
    }

    /// Resolves one of the scene's names, used at `span`.
    pub(super) fn resolve(&mut self, name: &'a str, span: Span) -> Checked<Value> {
        self.needs_one_meaning(name, span, Use::Named)?;
        let Declared { global, span: declared } = self.names.find(name, span, Use::Named).ok_or(Failed)?.clone();
        match self.resolved.get(&declared) {
            Some(Resolution::Done(value)) => return value.clone().inspect(|value| self.note_value(value)),
            Some(Resolution::Begun) => {
                let error = Diagnostic::new(span, format!("`{name}` depends on itself"));
                return Err(self.report(error.note(declared, "declared here")));
            }
            None => self.resolved.insert(declared, Resolution::Begun),
        };
        let (value, _) = self.in_own_body(Purpose::Constant, name, |this| {
            this.descend(span, |this| match global {
                Global::Const { ty, value } => {
                    let value =
                        this.override_of(name, declared).map_or(Ok(value), |setting| this.override_value(setting))?;
                    let ty = ty.map(|ty| this.resolve_type(ty)).transpose()?;
                    this.constant(value, ty.as_ref())
                }
                Global::Param { decl, index } => this.resolve_param(decl, index),
                Global::Field { decl, id, nodes } => this.resolve_field(name, declared, decl, id, &nodes),
                Global::Struct(members) => this.resolve_struct(name, declared, members),
                Global::Function(_) | Global::Formula(_) => {
                    this.error_with_hint(span, format!("`{name}` is a function"), format!("call it: `{name}(...)`"))
                }
                Global::Invalid => Err(Failed),
            })
        });
        self.resolved.insert(declared, Resolution::Done(value.clone()));
        value
    }

    fn resolve_struct(&mut self, name: &str, span: Span, members: &'a [(Name, TypeExpr)]) -> Checked<Value> {
        let members = self.each(members.iter().enumerate(), |this, (k, (member, ty))| {
            if members[..k].iter().any(|(earlier, _)| earlier.text == member.text) {
                return this.error(member.span, format!("`{name}` has two members called `{}`", member.text));
            }
            Ok((member.text.clone(), this.resolve_type(ty)?))
        })?;
        if members.is_empty() {
            return self.error(span, format!("`{name}` has no members"));
        }
        self.within_size(Type::Struct(Rc::new(Struct::new(name, members))), span).map(Value::marker)
    }

    /// Reports a name that nothing declares, with the closest one that something does.
    pub(super) fn unknown<T>(&mut self, what: &str, name: &str, span: Span) -> Checked<T> {
        // Looking for a close name takes long, and few errors are shown.
        if self.scene.is_partial || self.diagnostics.len() > 4 * MAX_DIAGNOSTICS {
            return Err(Failed);
        }
        let locals = self.body.locals[self.body.frame().first_local..].iter().map(|local| local.name);
        let library = function_names();
        let values = [
            "frame", "time", "mouse", "camera", "f32", "f64", "i32", "u32", "bool", "complex", "vec2", "vec3", "ivec2",
        ];
        let known =
            locals.chain(self.names.all().map(|(name, _)| name)).chain(library.filter(|name| !name.starts_with('_')));
        let foreign = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name).map(|(_, hint)| hint.to_string());
        let hint = foreign.or_else(|| suggestion(name, known.chain(values)));
        Err(self.report(Diagnostic { hint, ..Diagnostic::new(span, format!("no {what} is called `{name}`")) }))
    }
}
