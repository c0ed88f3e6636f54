//! The expressions in `draw`, `plot`, `view` and the like. What each option means is up to `drawing`.

use vortica_ir::EntryKind;

use super::body::{Body, Setting};
use super::places::{place, read};
use super::{Checker, expressions, own_layers};
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::{Arg, DeclKind, Expr, ExprKind};
use crate::typed::{Argument, Directive, DirectiveKind, Form, Given, Need, Picture};

pub(super) fn check(checker: &Checker) -> Picture {
    let mut body = Body::new(checker, Setting::Entry(EntryKind::Draw), checker.scene_mode());
    own_layers::check_names(checker);
    let mut directives = Vec::new();
    for declaration in &checker.names.globals.scene.declarations {
        let body = &mut body;
        let (kind, args) = match &declaration.kind {
            DeclKind::Draw { call, condition } => {
                for (layer, args) in own_layers::expand(checker, call) {
                    let condition = condition.as_ref().map(|condition| argument(body, condition));
                    let kind = DirectiveKind::Draw { layer: layer.clone(), condition };
                    directives.push(Directive { kind, args: named(body, args), span: declaration.span });
                }
                continue;
            }
            &DeclKind::Plot { ref name, ref series, ref against, is_logarithmic } => {
                let label = |Expr { span, .. }: &Expr| {
                    let written = &checker.sources.file(*span).text[span.start as usize..span.end as usize];
                    written.split_whitespace().collect::<Vec<_>>().join(" ")
                };
                let (labels, args) = series.iter().chain(against).map(|it| (label(it), argument(body, it))).unzip();
                let (name, has_abscissa) = (name.text.clone(), against.is_some());
                (DirectiveKind::Plot { name, labels, has_abscissa, is_logarithmic }, args)
            }
            DeclKind::Camera(args) => (DirectiveKind::Camera, named(body, args)),
            DeclKind::Light(args) => (DirectiveKind::Light, named(body, args)),
            DeclKind::Panel(args) => (DirectiveKind::Panel, named(body, args)),
            DeclKind::View(ranges) => (DirectiveKind::View, ranges.iter().map(|range| argument(body, range)).collect()),
            DeclKind::Background(color) => (DirectiveKind::Background, vec![argument(body, color)]),
            _ => continue,
        };
        directives.push(Directive { kind, args, span: declaration.span });
    }
    Picture { directives, locals: body.locals.all }
}

fn named<'w>(body: &mut Body, args: impl IntoIterator<Item = &'w Arg>) -> Vec<Argument> {
    args.into_iter().map(|arg| Argument { name: arg.name.clone(), ..argument(body, &arg.value) }).collect()
}

fn argument(body: &mut Body, written: &Expr) -> Argument {
    Argument { name: None, form: form(body, written), span: written.span }
}

fn form(body: &mut Body, written: &Expr) -> Checked<Form> {
    match &written.kind {
        ExprKind::Range(range) => match range.ends() {
            Some(ends) => Ok(Form::Range(ends.map(|end| argument(body, end)).into())),
            None => body.error(written.span, "expected a range, as `0..1`"),
        },
        ExprKind::Tuple(items) if items.iter().any(|item| matches!(item.kind, ExprKind::Range(_))) => {
            Ok(Form::Tuple(items.iter().map(|item| argument(body, item)).collect()))
        }
        _ => {
            (body.summary, body.paths) = Default::default();
            let place = place(body, written)?;
            let value = read(body, place.clone())?;
            if value.as_field().is_none() {
                expressions::printable(body, value.ty(), written)?;
            }
            let needs_fields = body.summary.requirements.iter().find(|it| it.need >= Need::Fields).cloned();
            Ok(Form::Single(Given { place, effects: body.summary.effects, needs_fields }.into()))
        }
    }
}
