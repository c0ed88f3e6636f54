//! Slices. Reading one is a comprehension, and assigning one is a `forall`, so no later stage knows of them.

use std::rc::Rc;

use vortica_ir::{Span, Ty};

use super::body::{Body, Enclosing};
use super::constants::if_constant;
use super::expressions::{data, integer_count};
use super::places::{self, indexed, of_value, pinned, place};
use super::{assignments, whole};
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::{self, ExprKind as Written, Name, Operator, Range};
use crate::typed::{Domain, Expr, ExprKind, LocalId, Loop, Need, Place, View};
use crate::values::{EdgeRule, FieldType, I32, Operation, Origin, Value};

struct Slice {
    /// Compute the field and the single indices, once.
    earlier: Vec<Expr>,
    base: Place,
    /// Into the base, from the counters.
    indices: Vec<Expr>,
    /// One for each axis of the slice.
    counters: Vec<LocalId>,
    /// Has the slice's shape and edge rules.
    extent: Rc<FieldType>,
}

impl Slice {
    fn over(self, body: Expr, span: Span) -> (Vec<Expr>, Box<Loop>) {
        (self.earlier, Loop { domains: vec![Domain::Like(self.extent)], indices: self.counters, body, span }.into())
    }
}

pub(super) fn is_slice(indices: &[ast::Expr]) -> bool {
    indices.iter().any(|index| matches!(index.kind, Written::Range(_)))
}

pub(super) fn read(body: &mut Body, base: &ast::Expr, indices: &[ast::Expr], span: Span) -> Checked<Expr> {
    let slice = place(body, base).and_then(|base| slice(body, base, indices, span))?;
    body.require(Need::WholeFields, span, || "a slice".into())?;
    let item = indexed(body, slice.base.clone(), slice.indices.clone(), span)
        .and_then(|element| places::read(body, element))?;
    let sketch = Value::field(&FieldType { element: item.ty().clone(), ..(*slice.extent).clone() }.into());
    let (earlier, each) = slice.over(item, span);
    Ok(Expr::new(ExprKind::Comprehension(each), sketch, span).after(earlier))
}

/// A target that is a slice, or some members of one: its base, its indices and those members.
pub(super) fn as_target(mut target: &ast::Expr) -> Option<(&ast::Expr, &[ast::Expr], Vec<&Name>)> {
    let mut members = Vec::new();
    while let Written::Member(base, member) = &target.kind {
        members.insert(0, member);
        target = base;
    }
    if let Written::Index(base, indices) = &target.kind {
        is_slice(indices).then_some((base, indices, members))
    } else {
        None
    }
}

/// `source` is what was written for the value, which tells whether it takes a random number.
pub(super) fn assign(
    body: &mut Body,
    target: &ast::Expr,
    op: Option<Operator>,
    value: Expr,
    source: Option<&Expr>,
) -> Checked<Expr> {
    let ((base, indices, members), span) = (as_target(target).expect("a slice"), target.span);
    let mut first = Vec::new();
    let value = whole::snapshot(body, value).map(|value| body.locals.keep(value, &mut first))?;
    let mut slice = assignments::assignable(body, base).and_then(|base| slice(body, base, indices, span))?;
    let is_declared = slice.base.field().is_some_and(|field| field.is_declared());
    body.require(if is_declared { Need::Kernel } else { Need::WholeFields }, span, || "assigning a slice".into())?;
    let spread = source.map(|source| whole::spread(body, source, &slice.extent)).transpose()?.flatten();
    let value = spread.map_or(value, |field| body.locals.keep(field, &mut slice.earlier));
    if let Some(given) = value.as_field().filter(|given| given.shape != slice.extent.shape) {
        let message = format!(
            "the shapes differ: the slice is {}, and {} is {}",
            slice.extent.describe(),
            given.title(),
            given.describe()
        );
        return body.error(value.span, message);
    }
    let assignment = whole::in_parallel(body, Enclosing::Forall, |body| {
        let element = indexed(body, slice.base.clone(), slice.indices.clone(), span);
        let element = members.into_iter().try_fold(element?, |place, member| places::member(body, place, member))?;
        let item = match value.as_field() {
            Some(_) => {
                let (counters, at) =
                    (body.each(&slice.counters, |body, &counter| body.locals.value(counter, span))?, value.span);
                indexed(body, of_value(value), counters, at).and_then(|item| places::read(body, item))?
            }
            None => value,
        };
        assignments::distinct(body, element).and_then(|element| assignments::single(body, element, op, item))
    })?;
    let (earlier, each) = slice.over(assignment, span);
    Ok(Expr::statement(ExprKind::Forall(each), span).after([first, earlier].concat()))
}

fn slice(body: &mut Body, base: Place, written: &[ast::Expr], span: Span) -> Checked<Slice> {
    let View::Field(field) = base.view.clone() else {
        return body.error_with_hint(
            span,
            format!("only a field can be sliced, and this is {}", base.ty()),
            "take its items one by one",
        );
    };
    let (mut earlier, mut indices, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    let (base, mut axis, mut shape, mut edges) = (pinned(body, base, &mut earlier)?, 0, Vec::new(), Vec::new());
    for index in written {
        let Written::Range(range) = &index.kind else {
            let single = data(body, index)?;
            axis += integer_count(body, &single, "an index")?;
            indices.push(body.locals.keep(single, &mut earlier));
            continue;
        };
        for bounds in bounds(body, range, index.span)? {
            axis += 1;
            let Some(&size) = field.shape.get(axis - 1) else { continue };
            let [start, step, count] = cut(body, bounds, range.includes_end, size, index.span)?;
            let counter = body.locals.hidden(Value::unknown(I32.into()), span);
            let [start_value, step_value] =
                [start, step].map(|number| Expr::constant(Value::typed(Ty::I32, number as i32), span));
            let offset = body
                .locals
                .value(counter, span)
                .and_then(|it| body.apply(Operation::Binary(Operator::Mul), vec![it, step_value], span))?;
            indices.push(body.apply(Operation::Binary(Operator::Add), vec![offset, start_value], span)?);
            counters.push(counter);
            shape.push(count as u32);
            edges.push(if bounds == [None; 3] { field.edges[axis - 1].clone() } else { EdgeRule::None });
        }
    }
    if axis != field.shape.len() {
        return places::wrong_rank(body, &field, axis, span);
    }
    let extent = FieldType::new(base.ty().clone(), &shape, &edges, Origin::Value).within_limits(body, span)?;
    Ok(Slice { earlier, base, indices, counters, extent })
}

/// The start, end and step along each of a range's axes, as far as they are written.
fn bounds(body: &mut Body, range: &Range, span: Span) -> Checked<Vec<[Option<i64>; 3]>> {
    let given = body.each([&range.start, &range.end, &range.step], |body, written| {
        let Some(written) = written else { return Ok(Vec::new()) };
        let bound = if_constant(body, |body| data(body, written))?;
        integer_count(body, &bound, "a slice's bound or step")?;
        let numbers = bound.sketch.atoms.iter().map(|atom| atom.integer()).collect::<Option<Vec<i64>>>();
        let hint = "only a single index may be computed; for more, write a `forall`";
        numbers.map_or_else(|| body.error_with_hint(written.span, "a slice's bounds must be constants", hint), Ok)
    })?;
    let axes = given.iter().map(Vec::len).fold(1, usize::max);
    if given.iter().any(|numbers| numbers.len() > 1 && numbers.len() != axes) {
        return body.error(span, "the sizes differ: the bounds of this range are vectors of two lengths");
    }
    Ok((0..axes).map(|axis| [0, 1, 2].map(|k| given[k].get(axis).or(given[k].first()).copied())).collect())
}

/// The first index, the step and the count.
fn cut(
    body: &mut Body,
    [start, end, step]: [Option<i64>; 3],
    includes_end: bool,
    size: u32,
    span: Span,
) -> Checked<[i64; 3]> {
    let (size, step) = (i64::from(size), step.unwrap_or(1));
    let (first, beyond) = if step > 0 { (0, size) } else { (size - 1, -1) };
    let (start, end) =
        (start.unwrap_or(first), end.map_or(beyond, |end| end.saturating_add(step.signum() * i64::from(includes_end))));
    if step == 0 {
        body.error(span, "a range's step cannot be 0")
    } else if !(0..size).contains(&start) || !(beyond.min(0)..=beyond.max(size - 1)).contains(&end) {
        let hint = format!("its indices run from 0 to {}; a slice does not wrap, or count from the end", size - 1);
        body.error_with_hint(span, "this slice reaches outside its axis", hint)
    } else if (end - start).signum() != step.signum() {
        body.error(span, "this slice is empty, and a field has at least one element")
    } else {
        let count = (end - start).unsigned_abs().div_ceil(step.unsigned_abs()) as i64;
        Ok([start, if count > 1 { step } else { 1 }, count])
    }
}
