//! Loops and comprehensions, and what their heads go over.

use vortica_ir::{Operand, Span, Ty};

use super::body::{Body, Enclosing};
use super::constants::if_constant;
use super::expressions::{condition, data, integer_count};
use super::places::{place, read, require_field};
use super::statements::{Want, block};
use super::whole;
use crate::diagnostic::{Checked, Failed, Report};
use crate::syntax::ast::{self, ExprKind as Written, Head, LoopWord, Range};
use crate::typed::{Binding, Domain, Effects, Expr, ExprKind, LocalId, Loop, Need, View};
use crate::values::ranges::{self, Steps};
use crate::values::{Atom, EdgeRule, I32, Kind, Type, Value};

/// One of the values that a head gives each pass.
struct Axis {
    ty: Type,
    /// As far as they are known.
    steps: Steps,
    edge: EdgeRule,
}

impl Axis {
    fn counted(count: Operand, edge: EdgeRule) -> Axis {
        Axis { ty: I32.into(), steps: Steps::up_to(count), edge }
    }
}

pub(super) fn over_head(body: &mut Body, word: LoopWord, head: &Head, inner: &ast::Block, span: Span) -> Checked<Expr> {
    let keyword = Span { end: head.span.end, ..span };
    if word == LoopWord::Forall {
        body.require(Need::Kernel, keyword, || "a `forall`".into())?;
    }
    let domains = domains(body, head, word == LoopWord::ForConst).and_then(|(domains, axes)| {
        let stored =
            domains.iter().filter_map(|domain| if let Domain::Stored(place) = domain { place.field() } else { None });
        stored.filter(|field| !field.is_dense()).try_for_each(|field| require_field(body, field, head.span))?;
        Ok((domains, axes))
    });
    if word == LoopWord::ForConst {
        return unrolled(body, head, &domains?.1, inner, span);
    }
    let indices = declare_indices(body, head, domains.as_ref().ok().map(|(_, axes)| &axes[..]));
    let pass = |body: &mut Body| block(body, inner, Want::Nothing);
    let (pass, kind): (_, fn(_) -> _) = match word {
        LoopWord::Forall => (whole::in_parallel(body, Enclosing::Forall, pass), ExprKind::Forall),
        _ => (in_serial(body, false, pass), ExprKind::For),
    };
    Ok(Expr::statement(kind(Loop { domains: domains?.0, indices, body: pass?, span: head.span }.into()), keyword))
}

fn in_serial<T>(body: &mut Body, is_endless: bool, check: impl FnOnce(&mut Body) -> T) -> T {
    let was_unreachable = body.paths.is_unreachable;
    body.paths.loops.push(Enclosing::Serial { has_break: false });
    let result = check(body);
    let has_break = body.paths.loops.pop() == Some(Enclosing::Serial { has_break: true });
    body.paths.is_unreachable = was_unreachable || (is_endless && !has_break);
    result
}

pub(super) fn repeat(body: &mut Body, cond: &ast::Expr, inner: &ast::Block, span: Span) -> Checked<Expr> {
    // A jump in the condition belongs to this loop.
    body.paths.loops.push(Enclosing::Serial { has_break: false });
    let holds = condition(body, cond);
    let can_break = body.paths.loops.pop() == Some(Enclosing::Serial { has_break: true });
    let is_endless = !can_break && holds.as_ref().is_ok_and(|holds| holds.sketch == Value::truth(true));
    let pass = in_serial(body, is_endless, |body| block(body, inner, Want::Nothing));
    body.has(if body.mode.is_unchecked { Effects::STEERS } else { Effects::FAULTS });
    let is_endless = body.paths.is_unreachable;
    Ok(Expr::statement(ExprKind::While { cond: holds?.into(), body: pass?.into(), is_endless }, span))
}

fn unrolled(body: &mut Body, head: &Head, axes: &[Axis], inner: &ast::Block, span: Span) -> Checked<Expr> {
    let Some([start, step, count]) = axes[0].steps.constants().filter(|_| axes.len() == 1) else {
        return body.error(head.span, "`for const` takes one range of constants");
    };
    body.paths.loops.push(Enclosing::Unrolled);
    let pass = |k: i64| {
        body.declare(&head.names[0], Binding::Index, Ok(Value::int(start + k * step)));
        (!body.paths.is_unreachable).then(|| block(body, inner, Want::Nothing))
    };
    let passes: Checked<Vec<Expr>> = (0..count).map_while(pass).collect();
    body.paths.loops.pop();
    Ok(Expr::statement(ExprKind::Block(passes?), span))
}

pub(super) fn comprehension(body: &mut Body, item: &ast::Expr, head: &Head, span: Span) -> Checked<Expr> {
    body.require(Need::WholeFields, span, || "a comprehension".into())?;
    let domains = domains(body, head, true).and_then(|(domains, axes)| {
        let counts =
            axes.iter().map(|axis| axis.steps.count.integer().filter(|&count| count > 0).map(|count| count as u32));
        let Some(shape) = counts.collect::<Option<Vec<u32>>>() else {
            let message = "a comprehension's bounds must be constants, with at least one index between them";
            return body.error_with_hint(head.span, message, "for a varying number, fill a field with `forall`");
        };
        Ok((domains, axes, shape))
    });
    let indices = declare_indices(body, head, domains.as_ref().ok().map(|(_, axes, _)| &axes[..]));
    let item = whole::in_parallel(body, Enclosing::Comprehension, |body| {
        data(body, item).and_then(|item| whole::settled(body, item))
    });
    let ((domains, axes, shape), item) = (domains?, item?);
    let edges: Vec<EdgeRule> = axes.into_iter().map(|axis| axis.edge).collect();
    let sketch = whole::field_of(body, item.ty(), &shape, &edges, span)?;
    Ok(Expr::new(ExprKind::Comprehension(Loop { domains, indices, body: item, span: head.span }.into()), sketch, span))
}

/// Without axes, the head has a mistake, and the body is still checked for others.
fn declare_indices(body: &mut Body, head: &Head, axes: Option<&[Axis]>) -> Vec<LocalId> {
    let ty = |k: usize| match axes.ok_or(Failed)? {
        axes if axes.len() == head.names.len() => Ok(axes[k].ty.clone()),
        axes => Ok(Type::vector(axes.len(), axes[0].ty.kind().expect("an integer"))),
    };
    head.names
        .iter()
        .enumerate()
        .map(|(k, name)| body.declare(name, Binding::Index, ty(k).map(Value::unknown)))
        .collect()
}

fn domains(body: &mut Body, head: &Head, wants_constants: bool) -> Checked<(Vec<Domain>, Vec<Axis>)> {
    let (domains, axes): (Vec<Domain>, Vec<Vec<Axis>>) =
        body.each(&head.domains, |body, written| domain(body, written, wants_constants))?.into_iter().unzip();
    let axes: Vec<Axis> = axes.into_iter().flatten().collect();
    let has_items = domains.iter().any(|domain| matches!(domain, Domain::Items(_)));
    if head.names.len() != axes.len() && (head.names.len() != 1 || has_items) {
        let message = format!("the loop has rank {}, but names {} indices", axes.len(), head.names.len());
        body.error_with_hint(head.span, message, "name each axis, or all as one vector")
    } else if head.names.len() == 1 && axes.iter().any(|axis| axis.ty != axes[0].ty) {
        body.error(head.span, "an index vector cannot mix i32 and u32")
    } else {
        Ok((domains, axes))
    }
}

fn domain(body: &mut Body, written: &ast::Expr, wants_constants: bool) -> Checked<(Domain, Vec<Axis>)> {
    if let Written::Range(written_range) = &written.kind {
        return range(body, written_range, wants_constants, written.span);
    }
    let place = place(body, written)?;
    let axes = match (&place.view, place.ty().clone()) {
        (View::Field(field), _) => field
            .shape
            .iter()
            .zip(&field.edges)
            .map(|(&size, edge)| Axis::counted((size as i32).into(), edge.clone()))
            .collect(),
        (View::Line(field), _) => {
            require_field(body, field, written.span)?;
            vec![Axis::counted(Atom::unknown(Ty::I32), EdgeRule::None)]
        }
        (_, Type::Array(item, length)) => {
            let items = read(body, place).and_then(|items| whole::settled(body, items))?;
            let axis = Axis { ty: body.mode.settled(&item), ..Axis::counted((length as i32).into(), EdgeRule::None) };
            return Ok((Domain::Items(items), vec![axis]));
        }
        (_, other) => {
            let message = format!("a loop goes over a range, a field or an array, not {other}");
            return body.error_with_hint(written.span, message, "write `0..n`");
        }
    };
    Ok((Domain::Stored(place), axes))
}

fn range(body: &mut Body, range: &Range, wants_constants: bool, span: Span) -> Checked<(Domain, Vec<Axis>)> {
    let bounds = body.each([&range.start, &range.end, &range.step], |body, written| {
        let Some(written) = written else { return Ok(Expr::constant(Value::int(1), span)) };
        let bound = if wants_constants { if_constant(body, |body| data(body, written)) } else { data(body, written) }?;
        integer_count(body, &bound, "a range's bound or step").map(|_| bound)
    })?;
    let bounds: Box<[Expr; 3]> = bounds.try_into().map_err(|_| Failed)?;
    let axes = body.sketching(&bounds.each_ref().map(|bound| &bound.sketch), |body, values| {
        let steps = ranges::steps(body, &values.try_into().map_err(|_| Failed)?, range.includes_end, span)?;
        let axis = |steps: Steps| Axis {
            ty: Kind::Typed(vortica_ir::Emit::out(body).ty(steps.start)).into(),
            steps,
            edge: EdgeRule::None,
        };
        Ok(steps.into_iter().map(axis).collect())
    })?;
    Ok((Domain::Range { bounds, includes_end: range.includes_end, span }, axes))
}
