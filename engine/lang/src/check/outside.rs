//! The built-in functions that deal with the world outside the fields: chance, keys, printing and driving a test.

use vortica_ir::{EntryKind, Input, KEY_NAMES, Module, Span, Ty};

use super::arguments::forbid_names;
use super::body::Body;
use super::calls::with_values;
use super::expressions::{condition, data_or_text, expr, input, integer, text};
use super::{statements, strokes, whole};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::library::{LIBRARY, Outside};
use crate::syntax::ast::{self, Arg, DeclKind};
use crate::typed::{Command, Effects, Expr, ExprKind, FieldOperation, Need};
use crate::values::inputs::Source;
use crate::values::{I32, Kind, Operation, Type, U32, Value};

pub(super) fn call(body: &mut Body, name: &str, action: Outside, args: &[&ast::Expr], span: Span) -> Checked<Expr> {
    let command = |command: Command, operands: Vec<Expr>| Expr::statement(ExprKind::Command(command, operands), span);
    match action {
        Outside::RandomBits => draw(body, "_random_bits", Vec::new(), span),
        Outside::RandomReal => {
            draw(body, "_unit_interval", vec![Expr::constant(Value::zero(body.mode.real_kind().into()), span)], span)
        }
        Outside::Seed => body
            .require(Need::Inputs, span, || "random numbers or noise".into())
            .and_then(|()| input(body, Source::Seed, span)),
        Outside::IsGpu => input(body, Source::Plain(Ty::Bool, Input::IsGpu), span),
        Outside::Brush => strokes::brush(body, Source::WholeBrush, span),
        Outside::BrushCorners => {
            let field = Value::field(&crate::emit::strokes::corners_type().into());
            Ok(Expr::new(ExprKind::OnFields(FieldOperation::BrushCorners, Vec::new()), field, span))
        }
        Outside::Key => key(body, args[0], Input::Key, span),
        Outside::KeyPressed => key(body, args[0], Input::KeyPressed, span),
        Outside::Press => {
            drive(body, name, span)?;
            Ok(command(Command::Press(entry_called(body, EntryKind::Button, args[0])?.0), Vec::new()))
        }
        Outside::Advance => {
            drive(body, name, span)?;
            let count = integer(body, args[0], "a count of frames")?;
            Ok(command(Command::Advance, vec![body.apply(Operation::Cast(I32), vec![count], span)?]))
        }
        Outside::Stop => {
            body.has(Effects::CHANGES_STATE);
            body.require(Need::Fields, span, || "`stop`".into()).map(|()| command(Command::Stop, Vec::new()))
        }
        Outside::Print => {
            let values = body.each(args, |body, arg| data_or_text(body, arg))?;
            body.has(Effects::PRINTS);
            body.require(Need::Fields, span, || "`print`".into()).map(|()| command(Command::Print, values))
        }
        Outside::Check => {
            let (holds, template) = (condition(body, args[0])?, text(body, args[1], "a message")?);
            let values = body.each(&args[2..], |body, arg| {
                integer(body, arg, "a fault's value").and_then(|it| whole::settled(body, it))
            })?;
            Ok(statements::check(body, holds, template, values, span))
        }
    }
}

/// Calls a function of the library with the four words that number the next draw.
fn draw(body: &mut Body, function: &str, mut values: Vec<Expr>, span: Span) -> Checked<Expr> {
    body.require(Need::Fields, span, || "random numbers".into())?;
    body.has(Effects::DRAWS | Effects::DRAWS_ONCE);
    values.push(Expr::new(ExprKind::Draw, Value::unknown(Type::Tuple([U32; 4].map(Type::from).into())), span));
    with_values(body, &LIBRARY[function], values, span, true)
}

fn key(body: &mut Body, name: &ast::Expr, which: fn(u8) -> Input, span: Span) -> Checked<Expr> {
    body.require(Need::Inputs, span, || "a key".into())?;
    let written = text(body, name, "a key's name")?;
    let Some(key) = KEY_NAMES.iter().position(|known| known.eq_ignore_ascii_case(&written)) else {
        let named: Vec<&str> = KEY_NAMES.into_iter().filter(|known| known.len() > 1).collect();
        let hint = format!("there are a to z, 0 to 9, {}", named.join(", "));
        return body.error_with_hint(name.span, format!("no key is called `{written}`"), hint);
    };
    input(body, Source::Plain(Ty::Bool, which(key as u8)), span)
}

pub(super) fn drive(body: &mut Body, name: &str, span: Span) -> Checked<()> {
    let callers = if name == "stroke" { "a `test` or `setup`" } else { "a `test`" };
    body.require_entry(EntryKind::Test, Diagnostic::new(span, format!("only {callers} can call `{name}`")))?;
    body.has(Effects::CHANGES_STATE);
    body.require(Need::Kernel, span, || format!("`{name}`"))
}

/// The number of a button's or a tool's entry point, and its label. It may be declared later, so that is counted out.
pub(super) fn entry_called(body: &mut Body, wanted: EntryKind, label: &ast::Expr) -> Checked<(usize, String)> {
    let word = if wanted == EntryKind::Tool { "tool" } else { "button" };
    let written = text(body, label, &format!("a {word}'s label"))?;
    let others =
        body.checker.names.globals.scene.declarations.iter().filter_map(|declaration| match &declaration.kind {
            DeclKind::Entry { kind: kind @ (EntryKind::Button | EntryKind::Tool | EntryKind::Test), label, .. } => {
                Some((*kind, label))
            }
            _ => None,
        });
    let alike: Vec<_> = (Module::CHANGE + 1..).zip(others).filter(|(_, (kind, _))| *kind == wanted).collect();
    if let Some(&(entry, _)) = alike.iter().find(|(_, (_, label))| **label == written) {
        return Ok((entry, written));
    }
    let labels: Vec<String> = alike.iter().map(|(_, (_, label))| format!("{label:?}")).collect();
    let hint = format!("the scene has {}", if labels.is_empty() { "none".into() } else { labels.join(", ") });
    body.error_with_hint(label.span, format!("no {word} is called {written:?}"), hint)
}

pub(super) fn camera_ray(body: &mut Body, args: &[Arg], span: Span) -> Checked<Expr> {
    forbid_names(body, "camera.ray", args)?;
    let [point] = args else {
        return body.error(span, format!("`camera.ray` takes 1 argument, but is given {}", args.len()));
    };
    body.require(Need::Inputs, span, || "`camera`".into())?;
    let point = expr(body, &point.value)?;
    whole::lift(body, vec![(point, true)], "camera.ray", span, |body, mut values| {
        let kind = values[0].ty().kinds().into_iter().find(|kind| kind.is_real()).unwrap_or(Kind::Real);
        let mut values = vec![whole::converted(
            body,
            values.remove(0),
            Operation::Pass,
            &Type::vector(2, body.mode.settled_kind(kind)),
        )?];
        values.extend(body.each(0..4, |body, vector| input(body, Source::CameraVector(vector), span))?);
        with_values(body, &LIBRARY["_camera_ray"], values, span, true)
    })
}
