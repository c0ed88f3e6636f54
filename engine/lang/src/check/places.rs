//! Places: a variable, element or value, with the members and components chosen from it.

use vortica_ir::{Span, Ty};

use super::body::Body;
use super::expressions::{data_or_field, expr, integer_count, outer_name};
use super::{slices, whole};
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::Meaning;
use crate::syntax::ast::{self, Edge, ExprKind as Written, Name};
use crate::typed::{Binding, Effects, Expr, ExprKind, Need, Place, PlaceKind, View};
use crate::values::selection::{self, Selection};
use crate::values::{FieldType, Operation, Origin, Shape, Type, Value};

pub(super) fn place(body: &mut Body, written: &ast::Expr) -> Checked<Place> {
    let (checker, span) = (body.checker, written.span);
    let place = checker.descend(span, || {
        match (&written.kind, written.last_name().and_then(|_| checker.names.meaning(span))) {
            (Written::Name(_), Some(Meaning::Local(declared))) => of_local(body, declared, span),
            (Written::Name(_) | Written::Member(..), Some(meaning)) => {
                body.node(span, |body| outer_name(body, written, meaning)).map(of_value)
            }
            (Written::Name(_), None) => Err(Failed),
            (Written::Member(base, name), None) => place(body, base).and_then(|base| member(body, base, name)),
            (Written::Index(base, indices), _) if slices::is_slice(indices) => {
                slices::read(body, base, indices, span).map(of_value)
            }
            (Written::Index(base, indices), _) => {
                let (base, indices) = (place(body, base), body.each(indices, data_or_field));
                let (base, indices) = (base?, indices?);
                if indices.iter().all(|index| index.ty().is_data()) {
                    indexed(body, base, indices, span)
                } else {
                    gather(body, base, indices, span)
                }
            }
            _ => expr(body, written).map(of_value),
        }
    })?;
    Ok(Place { span, ..place })
}

pub(super) fn of_local(body: &mut Body, declared: Span, span: Span) -> Checked<Place> {
    let local = body.locals.declared_at(declared).ok_or(Failed)?;
    let ty = &body.locals[local].sketch.as_ref().map_err(|&failed| failed)?.ty;
    if body.locals[local].binding != Binding::Var || !ty.is_data() {
        return body.locals.value(local, span).map(of_value);
    }
    let selection = Selection::whole(ty);
    body.locals.note_read(local);
    Ok(Place { kind: PlaceKind::Variable(local), view: View::Value, selection, span })
}

pub(super) fn of_value(value: Expr) -> Place {
    let (view, selection) = match value.as_field() {
        Some(field) if field.shape.is_empty() => (View::Element(field.clone()), Selection::whole(&field.element)),
        Some(field) => (View::Field(field.clone()), Selection::whole(&field.element)),
        None => (View::Value, Selection::whole(value.ty())),
    };
    Place { span: value.span, kind: PlaceKind::Value(value.into()), view, selection }
}

/// The field itself, if the place is all of one.
pub(super) fn reference(place: Place) -> Result<Expr, Box<Place>> {
    match place.kind {
        PlaceKind::Value(value) if value.as_field().is_some() => Ok(*value),
        _ => Err(place.into()),
    }
}

/// Adds a statement that computes the field that a place starts from, so that the place can stand in a loop.
pub(super) fn pinned(body: &mut Body, place: Place, statements: &mut Vec<Expr>) -> Checked<Place> {
    match place.kind {
        PlaceKind::Part(base, atoms) if matches!(place.view, View::Field(_)) => {
            Ok(Place { kind: PlaceKind::Part(pinned(body, *base, statements)?.into(), atoms), ..place })
        }
        _ => read(body, place).map(|value| of_value(body.locals.keep(value, statements))),
    }
}

fn part(base: Place, (ty, atoms): (Type, Vec<usize>)) -> Place {
    let (view, selection, span) = (base.view.clone(), base.selection.part(&ty, &atoms), base.span);
    Place { kind: PlaceKind::Part(base.into(), atoms), view, selection, span }
}

/// A member of a bundle, or an item of a tuple, that is or holds a field. It has no scalars to be found by.
fn held(body: &mut Body, base: Place, position: usize, span: Span) -> Checked<Place> {
    let whole = read(body, base)?;
    body.apply(Operation::Part(position), vec![whole], span).map(of_value)
}

pub(super) fn member(body: &mut Body, base: Place, name: &Name) -> Checked<Place> {
    if name.span.file == 0 {
        body.checker.notes.borrow_mut().members.entry(name.span).or_insert_with(|| base.ty().clone());
    }
    let selected = selection::member(base.ty(), name).map_err(|error| body.report(*error))?;
    match base.ty() {
        Type::Struct(bundle) if !selected.0.is_data() => {
            let position = bundle.members.iter().position(|(member, _)| *member == name.text).expect("it was selected");
            held(body, base, position, name.span)
        }
        _ => Ok(part(base, selected)),
    }
}

/// A whole field as an index gives a field of what each of its elements leads to.
fn gather(body: &mut Body, base: Place, indices: Vec<Expr>, span: Span) -> Checked<Place> {
    let mut earlier = Vec::new();
    let base = pinned(body, base, &mut earlier)?;
    let operands = indices.into_iter().map(|index| (index, true)).collect();
    let gathered = whole::lift(body, operands, "[ ]", span, |body, indices| {
        indexed(body, base, indices, span).and_then(|it| read(body, it))
    });
    Ok(of_value(gathered?.after(earlier)))
}

pub(super) fn indexed(body: &mut Body, base: Place, indices: Vec<Expr>, span: Span) -> Checked<Place> {
    let count: usize = body.each(&indices, |body, index| integer_count(body, index, "an index"))?.into_iter().sum();
    let indices = body.each(indices, whole::settled)?;
    let view = match (&base.view, base.ty()) {
        (View::Field(field), _) if count == field.shape.len() => View::Element(field.clone()),
        (View::Field(field), _) if count + 1 == field.shape.len() && (field.is_list() || field.is_tensor()) => {
            View::Line(field.clone())
        }
        (View::Field(field), _) => return wrong_rank(body, field, count, span),
        (View::Line(field), _) => {
            return body.error(span, format!("`{}` takes all its indices in one pair of brackets", field.name));
        }
        (View::Element(field), Type::Number(Shape::Single, _)) if field.shape.is_empty() => {
            return body.error(span, format!("{} has rank 0, so it is used without brackets", field.title()));
        }
        (_, ty) if count == 1 || (count == 2 && matches!(ty, Type::Number(Shape::Matrix(..), _))) => {
            return items(body, base, indices, span);
        }
        (_, ty) => return body.error(span, format!("{ty} cannot take {count} indices")),
    };
    let is_checked = |field: &FieldType| field.is_list() || field.edges.iter().any(|rule| rule.edge() == Edge::Fault);
    if !body.mode.is_unchecked && base.field().is_some_and(|field| is_checked(field)) {
        body.has(Effects::FAULTS);
    }
    Ok(Place { selection: base.selection.clone(), kind: PlaceKind::Element(base.into(), indices), view, span })
}

pub(super) fn wrong_rank<T>(body: &mut Body, field: &FieldType, count: usize, span: Span) -> Checked<T> {
    let message = format!("{} has rank {}, but its index has rank {count}", field.title(), field.shape.len());
    body.error_with_hint(span, message, format!("it is {}, and needs an index for each axis", field.describe()))
}

/// An item, or with two integers an entry of a matrix.
fn items(body: &mut Body, mut place: Place, indices: Vec<Expr>, span: Span) -> Checked<Place> {
    for index in indices {
        let Some((Shape::Vector(size), _)) = index.ty().number() else {
            place = item(body, place, index, span)?;
            continue;
        };
        // The vector is computed once, with its first component.
        let mut earlier = Vec::new();
        let vector = of_value(body.locals.keep(index, &mut earlier));
        for k in 0..size {
            let component = item(body, vector.clone(), Expr::constant(Value::typed(Ty::I32, k as i32), span), span)?;
            let component = read(body, component)?.after(std::mem::take(&mut earlier));
            place = item(body, place, component, span)?;
        }
    }
    Ok(place)
}

/// A component of a vector, a row of a matrix, or an item of an array or tuple.
fn item(body: &mut Body, base: Place, index: Expr, span: Span) -> Checked<Place> {
    let needs_no_code = index.effects.is_inert() && !matches!(index.kind, ExprKind::Block(_));
    let position = |count: usize| index.sketch.integer().map(|k| k as usize).filter(|&k| k < count && needs_no_code);
    if let Type::Tuple(parts) = base.ty().clone() {
        return match position(parts.len()) {
            Some(position) if parts[position].is_data() => Ok(part(base, selection::part_at(&parts, position))),
            Some(position) => held(body, base, position, span),
            None => body.error(span, format!("a tuple's index must be a constant below {}", parts.len())),
        };
    }
    let Some((ty, count)) = selection::items(base.ty()) else {
        return body.error(span, format!("{} cannot be indexed", base.ty()));
    };
    if let Some(position) = position(count) {
        let atoms = (position * ty.atoms()..(position + 1) * ty.atoms()).collect();
        return Ok(part(base, (ty, atoms)));
    }
    if let (&PlaceKind::Variable(local), View::Value) = (&base.root().kind, &base.view) {
        body.locals.all[local.0].is_indexed = true;
    }
    let mut selection =
        body.sketching(&[&index.sketch], |body, index| base.selection.item(body, &ty, index[0].operand(), span))?;
    selection.selector = crate::values::Atom::unknown(Ty::I32);
    Ok(Place { view: base.view.clone(), kind: PlaceKind::Item(base.into(), index.into()), selection, span })
}

pub(super) fn require_field(body: &mut Body, field: &FieldType, span: Span) -> Checked<()> {
    body.require(Need::Fields, span, || format!("the field {}", field.title()))
}

/// The value there. For a whole field, that is a reference to it.
pub(super) fn read(body: &mut Body, place: Place) -> Checked<Expr> {
    let span = place.span;
    let sketch = match (&place.view, &place.root().kind) {
        (View::Value | View::Field(_), PlaceKind::Value(_)) if !place.is_part() => {
            let PlaceKind::Value(value) = place.kind else { unreachable!("nothing is chosen from it") };
            return Ok(*value);
        }
        (View::Value, PlaceKind::Value(whole)) => {
            body.sketch(&[&whole.sketch], |body, whole| place.selection.of(body, &whole[0], span))?
        }
        (View::Value, _) => Value::unknown(place.ty().clone()),
        (View::Element(field), _) => require_field(body, field, span).map(|()| Value::unknown(place.ty().clone()))?,
        (View::Field(field), _) => {
            body.require(Need::WholeFields, span, || format!("a part of the whole field {}", field.title()))?;
            Value::field(
                &FieldType::new(place.ty().clone(), &field.shape, &field.edges, Origin::Value)
                    .within_limits(body, span)?,
            )
        }
        (View::Line(field), _) => {
            let (name, rank) = (&field.name, field.shape.len());
            let hint = "without its last index, it is for a loop's head, or for `len`, `append` and `clear` of a list";
            return body.error_with_hint(
                span,
                format!("`{name}` has rank {rank}, but its index has rank {}", rank - 1),
                hint,
            );
        }
    };
    Ok(Expr::new(ExprKind::Read(place.into()), sketch, span))
}
