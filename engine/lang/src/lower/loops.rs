//! Loops, comprehensions, and operations on each element.

use vortica_ir::{Operand, Span};

use super::Scope;
use super::expressions::{expr, exprs};
use super::places::locate;
use crate::diagnostic::{Checked, Failed, Report};
use crate::emit::domains::{Domain, pass_values};
use crate::emit::location::Root;
use crate::emit::parallel::in_parallel;
use crate::emit::whole::{element_at, map};
use crate::emit::{Code, loops, sharing};
use crate::typed::{self, Each, Expr, Loop};
use crate::values::{EdgeRule, Shape, Type, Value, ranges, shared_rules};

/// A field stands for its whole shape in these.
fn domains(code: &mut Code, scope: &Scope, each: &Loop) -> Checked<Vec<Domain>> {
    let domains = code.each(&each.domains, |code, domain| match domain {
        typed::Domain::Range { bounds, includes_end, span } => {
            let bounds = exprs(code, scope, &bounds[..])?.try_into().map_err(|_| Failed)?;
            ranges::steps(code, &bounds, *includes_end, *span).map(Domain::of_range)
        }
        typed::Domain::Stored(place) => Ok(match locate(code, scope, place)?.root {
            Root::Field(field) => Domain::of_field(&field),
            Root::Element(line) => Domain::of_line(code, line, place.span),
            _ => unreachable!("a field or a line of one"),
        }),
        typed::Domain::Items(array) => expr(code, scope, array).map(Domain::of_items),
        typed::Domain::Like(field) => Ok(Domain::like(field)),
    })?;
    code.each(domains, |code, domain| domain.with_row_positions(code))
}

/// These leave out what a field does not store.
fn stored_domains(code: &mut Code, scope: &Scope, each: &Loop, is_parallel: bool) -> Checked<Vec<Domain>> {
    let domains = domains(code, scope, each)?;
    code.each(domains, |code, domain| domain.only_stored(code, is_parallel, each.domains.len() == 1, each.span))
}

/// Gives the head's names their values for one pass, and returns those.
fn bind_indices(
    code: &mut Code,
    scope: &Scope,
    each: &Loop,
    domains: &[Domain],
    counters: &[Operand],
) -> Checked<Vec<Value>> {
    let mut values = pass_values(code, domains, counters, each.span)?;
    if each.indices.len() == 1 && values.len() > 1 {
        values = vec![Value::from_components(Shape::Vector(values.len()), values)];
    }
    each.indices.iter().zip(&values).for_each(|(&local, value)| scope.bind(code, local, value.clone()));
    Ok(values)
}

pub(super) fn serial(code: &mut Code, scope: &Scope, each: &Loop) -> Checked<()> {
    let domains = stored_domains(code, scope, each, false)?;
    loops::over_domains(code, &domains, each.span, &|code, counters| {
        bind_indices(code, scope, each, &domains, counters)?;
        expr(code, scope, &each.body).map(drop)
    })
}

pub(super) fn forall(code: &mut Code, scope: &Scope, each: &Loop, span: Span) -> Checked<()> {
    let domains = stored_domains(code, scope, each, true)?;
    in_parallel(code, &domains, span, |code, counters| {
        let values = bind_indices(code, scope, each, &domains, counters)?;
        sharing::name_iteration(code, each.indices.iter().map(|local| &*scope.locals[local.0].name).zip(&values), span);
        expr(code, scope, &each.body).map(drop)
    })
}

pub(super) fn comprehension(code: &mut Code, scope: &Scope, each: &Loop, node: &Expr) -> Checked<Value> {
    let domains = domains(code, scope, each)?;
    let shape: Vec<u32> = domains
        .iter()
        .flat_map(Domain::counts)
        .map(|count| count.integer().expect("checked to be a constant") as u32)
        .collect();
    let edges: Vec<EdgeRule> = domains.iter().flat_map(Domain::edges).collect();
    map(code, &shape, &edges, matches!(node.ty(), Type::Tuple(_)), node.span, |code, counters| {
        bind_indices(code, scope, each, &domains, counters)?;
        expr(code, scope, &each.body)
    })
}

pub(super) fn each(code: &mut Code, scope: &Scope, each: &Each, node: &Expr) -> Checked<Value> {
    let mut values = code.each(&each.operands, |code, operand| expr(code, scope, &operand.value))?;
    for (value, operand) in values.iter_mut().zip(&each.operands) {
        if let Some(spread) = &operand.spread {
            *value = expr(code, scope, spread)?;
        }
    }
    let operands = || values.iter().zip(&each.operands);
    let fields: Vec<_> =
        operands().filter(|(_, operand)| operand.is_indexed).filter_map(|(value, _)| value.as_field()).collect();
    map(
        code,
        &fields[0].shape,
        &shared_rules(fields.iter().copied()),
        matches!(node.ty(), Type::Tuple(_)),
        node.span,
        |code, index| {
            for (value, operand) in operands() {
                let element = value
                    .as_field()
                    .filter(|_| operand.is_indexed)
                    .map(|field| element_at(code, field, index, node.span));
                scope.bind(code, operand.local, element.unwrap_or_else(|| value.clone()));
            }
            expr(code, scope, &each.item)
        },
    )
}
