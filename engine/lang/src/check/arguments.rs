//! Matches a call's arguments with parameters, by position or by name.

use vortica_ir::Span;

use super::body::Body;
use super::whole::{self, Operand};
use crate::diagnostic::{Checked, Report, suggestion};
use crate::library::{BuiltIn, MANY};
use crate::syntax::ast::Arg;
use crate::typed::Expr;

/// A parameter's name, and whether it can be left out.
pub(super) type Slot<'n> = (&'n str, bool);

/// The position of the parameter that each argument is for.
pub(super) fn positions(
    body: &mut Body,
    callee: &str,
    slots: &[Slot],
    args: &[Arg],
    span: Span,
) -> Checked<Vec<usize>> {
    let names = || slots.iter().map(|&(name, _)| name);
    let signature = || format!("it is `{callee}({})`", names().collect::<Vec<_>>().join(", "));
    let needed = slots.iter().filter(|&&(_, has_default)| !has_default).count();
    if !(needed..=slots.len()).contains(&args.len()) {
        let range = if needed == slots.len() { String::new() } else { format!("{needed} to ") };
        let plural = if slots.len() == 1 && needed == 1 { "" } else { "s" };
        let message = format!("`{callee}` takes {range}{} argument{plural}, but is given {}", slots.len(), args.len());
        return body.error_with_hint(span, message, signature());
    } else if let Some(late) = args.iter().skip_while(|arg| arg.name.is_none()).find(|arg| arg.name.is_none()) {
        return body.error(late.value.span, "an argument after a named one needs its name too");
    }
    let mut is_given = vec![false; slots.len()];
    let positions = body.each(args.iter().enumerate(), |body, (k, arg)| {
        let position = match &arg.name {
            None => k,
            Some(name) if let Some(position) = names().position(|known| known == name.text) => position,
            Some(name) => {
                let hint = suggestion(&name.text, names()).unwrap_or_else(signature);
                return body.error_with_hint(name.span, format!("`{callee}` has nothing called `{}`", name.text), hint);
            }
        };
        if std::mem::replace(&mut is_given[position], true) {
            return body.error(arg.value.span, format!("`{}` is given twice", slots[position].0));
        }
        Ok(position)
    })?;
    match slots.iter().zip(is_given).find(|&(&(_, has_default), is_given)| !has_default && !is_given) {
        Some(((name, _), _)) => body.error_with_hint(span, format!("`{callee}` is given no `{name}`"), signature()),
        None => Ok(positions),
    }
}

/// Evaluates the operands as they are written, for each element of the fields among them, and gives them to `build` with
/// their positions, in the order of those.
pub(super) fn arranged(
    body: &mut Body,
    operands: Vec<Operand>,
    positions: Vec<usize>,
    callee: &str,
    span: Span,
    build: impl FnOnce(&mut Body, Vec<(usize, Expr)>) -> Checked<Expr>,
) -> Checked<Expr> {
    whole::lift(body, operands, callee, span, |body, values| {
        let (is_in_order, mut earlier) = (positions.is_sorted(), Vec::new());
        let values =
            values.into_iter().map(|value| if is_in_order { value } else { body.locals.keep(value, &mut earlier) });
        let mut placed: Vec<(usize, Expr)> = positions.into_iter().zip(values).collect();
        placed.sort_by_key(|&(position, _)| position);
        Ok(build(body, placed)?.after(earlier))
    })
}

pub(super) fn forbid_names(body: &mut Body, callee: &str, args: &[Arg]) -> Checked<()> {
    match args.iter().find_map(|arg| arg.name.as_ref()) {
        Some(name) => body.error(name.span, format!("`{callee}` has no argument called `{}`", name.text)),
        None => Ok(()),
    }
}

pub(super) fn check_arity(body: &mut Body, built_in: &BuiltIn, args: &[Arg], span: Span) -> Checked<()> {
    let (name, least, most) = (built_in.name, *built_in.arity.start(), *built_in.arity.end());
    forbid_names(body, name, args)?;
    let count = match most {
        _ if built_in.arity.contains(&args.len()) => return Ok(()),
        MANY => format!("at least {least}"),
        _ if most == least => least.to_string(),
        _ => format!("{least} to {most}"),
    };
    let plural = if least == 1 && matches!(most, 1 | MANY) { "" } else { "s" };
    body.error(span, format!("`{name}` takes {count} argument{plural}, but is given {}", args.len()))
}
