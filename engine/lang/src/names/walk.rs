//! Goes through the syntax tree with the locals that are in scope, and notes what each name means.

use vortica_ir::Span;

use super::{Global, GlobalKind, Globals, Meaning, Resolutions, Usage, unknown};
use crate::diagnostic::{MAX_DIAGNOSTICS, suggestion};
use crate::library::{self, Mark};
use crate::library::{Action, BuiltIn, Differentiation};
use crate::syntax::ast::{
    Arg, Block, Decl, DeclKind, Expr, ExprKind, FieldsDecl, FunctionDecl, Head, LayoutChild, LayoutNode, Name, Stmt,
    StmtKind, TypeExpr, TypeKind,
};
use crate::values::Type;
use crate::{Diagnostic, with_stack};

pub(super) struct Walk<'a> {
    /// None in the library.
    globals: Option<&'a Globals<'a>>,
    locals: Vec<&'a Name>,
    /// Each closure that the walk is in, with how many locals lie outside it.
    closures: Vec<(Span, usize)>,
    /// Whether a name that nothing declares is left to the checker.
    is_lenient: bool,
    found: Resolutions,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Walk<'a> {
    pub fn new(globals: Option<&'a Globals<'a>>, diagnostics: &'a mut Vec<Diagnostic>) -> Walk<'a> {
        let (locals, closures, found) = Default::default();
        Walk { globals, locals, closures, is_lenient: false, found, diagnostics }
    }

    pub fn finish(self) -> Resolutions {
        self.found
    }

    pub fn leniently(&mut self, expr: &'a Expr) {
        self.is_lenient = true;
        self.expr(expr);
        self.is_lenient = false;
    }

    pub fn declaration(&mut self, declaration: &'a Decl) {
        match &declaration.kind {
            DeclKind::Const { ty, value, .. } => {
                self.types(ty);
                self.expr(value);
            }
            DeclKind::Param(decl) => {
                self.types(&decl.ty);
                self.exprs(decl.domain.iter().chain([&decl.value]));
            }
            DeclKind::Fields(decl) => self.fields(decl),
            DeclKind::Layout(node) => self.node(node),
            DeclKind::Struct { members, .. } => self.types(members.iter().map(|(_, ty)| ty)),
            DeclKind::Function(decl) => self.function(decl),
            DeclKind::Formula(decl) => [&decl.target, &decl.value].into_iter().for_each(|side| self.leniently(side)),
            DeclKind::Entry { body, .. } | DeclKind::Setup(body) => self.block(body),
            DeclKind::Layer { parts, .. } => parts.iter().for_each(|part| self.args(&part.args)),
            DeclKind::Draw { call, condition } => {
                self.args(&call.args);
                self.exprs(condition);
            }
            DeclKind::Plot { series, against, .. } => self.exprs(series.iter().chain(against)),
            DeclKind::Camera(args) | DeclKind::Light(args) | DeclKind::Panel(args) => self.args(args),
            DeclKind::View(ranges) => self.exprs(ranges),
            DeclKind::Background(color) => self.expr(color),
            DeclKind::Use { .. } | DeclKind::Invalid(_) => {}
        }
    }

    fn fields(&mut self, decl: &'a FieldsDecl) {
        self.types([&decl.element]);
        let is_measured = |size: &&Expr| matches!(&size.kind, ExprKind::Name(name) if name == "_");
        let order = decl.format.iter().flat_map(|format| &format.order).flat_map(|(axes, _)| axes);
        self.exprs(decl.shape.iter().filter(|size| !is_measured(size)).chain(order).chain(&decl.capacity));
    }

    fn node(&mut self, node: &'a LayoutNode) {
        self.exprs(node.axes.iter().map(|(_, count)| count).chain(&node.capacity));
        for child in &node.children {
            match child {
                LayoutChild::Fields(decl) => self.fields(decl),
                LayoutChild::Node(inner) => self.node(inner),
            }
        }
    }

    pub fn function(&mut self, decl: &'a FunctionDecl) {
        let outer = self.locals.len();
        self.types(decl.params.iter().flat_map(|param| &param.ty).chain(&decl.returns));
        for param in &decl.params {
            self.exprs(&param.default);
            if self.locals[outer..].iter().any(|earlier| earlier.text == param.name.text) {
                let message = format!("two parameters are called `{}`", param.name.text);
                self.diagnostics.push(Diagnostic::new(param.name.span, message));
            }
            self.declare(&param.name, param.name.span.to(decl.body.span));
        }
        self.block(&decl.body);
        self.locals.truncate(outer);
    }

    fn declare(&mut self, name: &'a Name, visible: Span) {
        if name.text != "_" {
            self.locals.push(name);
            self.found.scopes.push((name.span, visible));
        }
    }

    fn block(&mut self, block: &'a Block) {
        let outer = self.locals.len();
        block.stmts.iter().for_each(|stmt| self.statement(stmt, Span { start: stmt.span.end, ..block.span }));
        self.locals.truncate(outer);
    }

    /// `rest` is what follows it in its block.
    fn statement(&mut self, stmt: &'a Stmt, rest: Span) {
        match &stmt.kind {
            StmtKind::Let { names, value, .. } => {
                self.expr(value);
                self.types(names.iter().flat_map(|(_, ty)| ty));
                names.iter().for_each(|(name, _)| self.declare(name, rest));
            }
            StmtKind::Fields(decl) => {
                self.fields(decl);
                decl.names.iter().for_each(|name| self.declare(name, rest));
            }
            StmtKind::Invalid(names) => names.iter().for_each(|name| self.declare(name, rest)),
            StmtKind::Assign { target, value, .. } => {
                let targets = if let ExprKind::Tuple(all) = &target.kind { all } else { std::slice::from_ref(target) };
                let is_dropped = |target: &&Expr| matches!(&target.kind, ExprKind::Name(name) if name == "_");
                self.exprs(targets.iter().filter(|target| !is_dropped(target)).chain([value]));
            }
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::For { head, body, .. } => self.under_head(head, body.span, |walk| walk.block(body)),
            StmtKind::While { cond, body } => {
                self.expr(cond);
                self.block(body);
            }
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::Assert { cond, message } => self.exprs([cond].into_iter().chain(message)),
            StmtKind::Break | StmtKind::Continue => {}
        }
    }

    fn under_head(&mut self, head: &'a Head, visible: Span, inner: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        self.exprs(&head.domains);
        for name in &head.names {
            if self.locals[outer..].iter().any(|earlier| earlier.text == name.text) {
                self.diagnostics.push(Diagnostic::new(name.span, format!("two indices are called `{}`", name.text)));
            }
            self.declare(name, visible);
        }
        inner(self);
        self.locals.truncate(outer);
    }

    fn args(&mut self, args: &'a [Arg]) {
        self.exprs(args.iter().map(|arg| &arg.value));
    }

    fn note_varied(&mut self, callee: &Expr, args: &[Arg]) {
        let meaning = |expr: &Expr| self.found.meanings.get(&expr.span).copied();
        let built_in = callee.last_name().filter(|_| meaning(callee) == Some(Meaning::BuiltIn)).and_then(BuiltIn::find);
        if let Some(BuiltIn { action: Action::Derivative(form), .. }) = built_in {
            let variables = args.iter().skip(1).take(if *form == Differentiation::Along { 1 } else { args.len() });
            let local = |arg: &Arg| {
                if let Some(Meaning::Local(declared)) = meaning(&arg.value) { Some(declared) } else { None }
            };
            let locals: Vec<Span> = variables.filter_map(local).collect();
            self.found.varied.extend(locals);
        }
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    pub fn expr(&mut self, expr: &'a Expr) {
        with_stack(|| match &expr.kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Imaginary(_) | ExprKind::Bool(_) | ExprKind::Text(_) => {}
            ExprKind::Name(_) | ExprKind::Member(..) => self.path(expr, Usage::Named),
            ExprKind::Prefix(_, operand) => self.expr(operand),
            ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Repeat(a, b) => {
                self.exprs([&**a, b]);
            }
            ExprKind::Comparisons(first, rest) => self.exprs([&**first].into_iter().chain(rest.iter().map(|it| &it.1))),
            ExprKind::Call(callee, args) => {
                self.path(callee, Usage::Called);
                self.args(args);
                self.note_varied(callee, args);
            }
            ExprKind::Construct(ty, args) => {
                self.types([ty]);
                self.args(args);
            }
            ExprKind::Index(base, indices) => self.exprs([&**base].into_iter().chain(indices)),
            ExprKind::Tuple(items) | ExprKind::Array(items) => self.exprs(items),
            ExprKind::Comprehension(item, head) => self.under_head(head, expr.span, |walk| walk.expr(item)),
            ExprKind::Closure(decl) => {
                self.closures.push((decl.name.span, self.locals.len()));
                self.function(decl);
                self.closures.pop();
            }
            ExprKind::If { cond, then, otherwise } => {
                self.expr(cond);
                [then].into_iter().chain(otherwise).for_each(|side| self.block(side));
            }
            ExprKind::Range(range) => self.exprs([&range.start, &range.end, &range.step].into_iter().flatten()),
        });
    }

    /// A name, or the members of what may be a module.
    fn path(&mut self, expr: &'a Expr, usage: Usage) {
        let meaning = match &expr.kind {
            ExprKind::Name(name) => self.name(name, expr.span, usage),
            ExprKind::Member(base, member) => {
                with_stack(|| self.path(base, Usage::Named));
                let Some(meaning) = self.member(base, member) else { return };
                self.found.meanings.insert(member.span, meaning);
                meaning
            }
            _ => return self.expr(expr),
        };
        self.found.meanings.insert(expr.span, meaning);
    }

    fn name(&mut self, name: &str, span: Span, usage: Usage) -> Meaning {
        if let Some(position) = self.locals.iter().rposition(|local| local.text == name) {
            let declared = self.locals[position].span;
            for &(closure, _) in self.closures.iter().filter(|&&(_, outer)| position < outer) {
                let captures = self.found.captures.entry(closure).or_default();
                captures.extend((!captures.contains(&declared)).then_some(declared));
            }
            return Meaning::Local(declared);
        }
        let is_visible = self.globals.is_none() || !name.starts_with('_');
        let is_built_in =
            (is_visible && library::has_function(name)) || (usage == Usage::Named && library::VALUES.contains(&name));
        match self.globals.and_then(|globals| self.only(&globals.meanings(name, span.file, usage), span)) {
            Some(meaning) => meaning,
            None if is_built_in => Meaning::BuiltIn,
            None if self.is_lenient && usage == Usage::Named => Meaning::Undeclared,
            None => self.unknown(if usage == Usage::Called { "function" } else { "value" }, name, span),
        }
    }

    /// None if the base is no module.
    fn member(&mut self, base: &Expr, member: &Name) -> Option<Meaning> {
        let (globals, &Meaning::Global(id)) = (self.globals?, self.found.meanings.get(&base.span)?) else {
            return None;
        };
        let GlobalKind::Module(file) = globals[id].kind else { return None };
        self.found.module_members.insert(member.span, file);
        Some(self.only(&globals.members(file, &member.text), member.span).unwrap_or_else(|| {
            let own =
                globals.all().map(|it| it.name.text.as_str()).filter(|name| !globals.members(file, name).is_empty());
            let message = format!("the module `{}` has nothing called `{}`", globals[id].name.text, member.text);
            let error = || Diagnostic { hint: suggestion(&member.text, own), ..Diagnostic::new(member.span, message) };
            self.diagnostics.extend(self.is_worth_reporting().then(error));
            Meaning::Invalid
        }))
    }

    fn only(&mut self, found: &[&Global], span: Span) -> Option<Meaning> {
        let [first, second, ..] = found else { return found.first().map(|global| Meaning::Global(global.id)) };
        let message = format!("`{}` is declared twice, in files that are used alike", first.name.text);
        let error =
            Diagnostic::new(span, message).note(first.name.span, "first here").note(second.name.span, "and here");
        self.diagnostics.push(error.hint("rename one of them, or use its file with `as`"));
        Some(Meaning::Invalid)
    }

    /// Looking for a close name takes long, and few errors are shown.
    fn is_worth_reporting(&self) -> bool {
        !self.globals.is_some_and(|globals| globals.scene.is_partial) && self.diagnostics.len() <= 4 * MAX_DIAGNOSTICS
    }

    fn unknown(&mut self, what: &str, name: &str, span: Span) -> Meaning {
        if self.is_worth_reporting() {
            let globals = || self.globals.into_iter().flat_map(Globals::all);
            let known =
                self.locals.iter().map(|local| local.text.as_str()).chain(globals().map(|it| it.full_name.as_str()));
            let mut error = unknown(what, name, span, known);
            if let Some(hidden) = globals().find(|it| it.name.text == name && it.full_name != name) {
                error = error.hint(format!("did you mean `{}`?", hidden.full_name));
            }
            self.diagnostics.push(error);
        }
        Meaning::Invalid
    }

    fn types(&mut self, types: impl IntoIterator<Item = &'a TypeExpr>) {
        for ty in types {
            with_stack(|| match &ty.kind {
                TypeKind::Named(name) => {
                    let meaning = self.type_name(name, ty.span);
                    self.found.meanings.insert(ty.span, meaning);
                }
                TypeKind::Path(path) => self.path(path, Usage::Named),
                TypeKind::Generic { sizes, element } => {
                    self.exprs(sizes);
                    self.types(element.as_deref());
                }
                TypeKind::Tuple(parts) => self.types(parts),
                TypeKind::Array(element, length) => {
                    self.types([&**element]);
                    self.expr(length);
                }
            });
        }
    }

    fn type_name(&mut self, name: &str, span: Span) -> Meaning {
        let is_built_in = name == "field"
            || Type::named(name).is_some()
            || vortica_ir::Small::named(name).is_some()
            || (self.globals.is_none() && Mark::named(name).is_some());
        let mut found = self.globals.map_or(Vec::new(), |globals| globals.meanings(name, span.file, Usage::Named));
        found.retain(|global| !is_built_in || matches!(global.kind, GlobalKind::Struct(_)));
        match self.only(&found, span) {
            Some(meaning) => meaning,
            None if is_built_in => Meaning::BuiltIn,
            None => self.unknown("type", name, span),
        }
    }
}
