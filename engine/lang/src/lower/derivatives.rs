//! `grad`, `jvp` and their like, as sections of the IR.

use std::rc::Rc;

use vortica_ir::derivative::{Request, SectionKind, Seed, Variable};
use vortica_ir::{Const, Emit, FieldId, Input, Operand, Role, Span, Ty};

use super::Scope;
use super::expressions::expr;
use crate::diagnostic::{Checked, Report};
use crate::emit::assign_whole::assign_fields;
use crate::emit::location::Location;
use crate::emit::packing::count_change;
use crate::emit::whole::element_at;
use crate::emit::{Code, sections, variables};
use crate::layout::make_tensor;
use crate::library::Differentiation;
use crate::typed::{Derivative, Expr, Varied, VariedKind};
use crate::values::inputs::Source;
use crate::values::library_calls::call_library;
use crate::values::width::{closed, in_width, open_real};
use crate::values::{Atom, FieldType, Kind, Origin, Type, Value};

/// A variable, as the call begins.
enum Held {
    /// Each of its reals has a seed, and one with no width has two.
    Scalars(Value),
    /// The field that takes its gradient, or holds its direction.
    Field(Rc<FieldType>),
}

pub(super) fn derivative(code: &mut Code, scope: &Scope, call: &Derivative, node: &Expr) -> Checked<Value> {
    code.when_live(node.span, |code| variables::in_registers(code, node.span, |code| lower(code, scope, call, node)))
}

fn lower(code: &mut Code, scope: &Scope, call: &Derivative, node: &Expr) -> Checked<Value> {
    let span = node.span;
    let direction = call.direction.as_ref().map(|direction| expr(code, scope, direction)).transpose()?;
    let (mut request, mut scalars) = (empty_request(code), Vec::new());
    let held = code.each(&call.variables, |code, varied| hold(code, scope, varied, &mut request, &mut scalars))?;
    let directions = match (call.form, &held[0], direction) {
        (_, Held::Field(partner), Some(direction)) => {
            fill(code, partner, direction, span).map(|()| vec![Vec::new()])?
        }
        (_, _, Some(direction)) => vec![reals(code, &direction)],
        (Differentiation::Jacobian, Held::Scalars(value), _) => {
            (0..value.atoms.len()).map(|k| unit_vector(code, value, k)).collect()
        }
        _ => Vec::new(),
    };

    let (open, seeds) = sections::begin(code, &scalars, span);
    let mut seeds = seeds.into_iter();
    let replaced: Vec<_> = call
        .variables
        .iter()
        .zip(&held)
        .filter_map(|(varied, held)| {
            let Held::Scalars(value) = held else { return None };
            let seeded = with_reals(code, value, &mut seeds, false);
            let VariedKind::Local(local) = varied.kind else { return None };
            scope.replace(code, local, seeded.clone());
            Some((local, value, seeded))
        })
        .collect();
    code.frame.derivatives += 1;
    let value = expr(code, scope, &call.value);
    code.frame.derivatives -= 1;
    for (local, before, seeded) in replaced {
        let now = scope.replace(code, local, before.clone());
        if now != seeded {
            scope.replace(code, local, now);
        }
    }
    let value = value?;

    let mut args: Vec<Operand> =
        closed(code, &value, Ty::F64).operands().filter(|&it| code.out.ty(it).is_float()).collect();
    let types = |code: &Code, operands: &[Operand]| operands.iter().map(|&it| code.out.ty(it)).collect::<Vec<_>>();
    let results = match directions.len() {
        0 => types(code, &scalars),
        count => types(code, &args).repeat(count),
    };
    (request.values, request.directions) = (args.len(), directions.len());
    args.extend(directions.concat());
    let tangent =
        value.as_field().map(|field| tangent_field(code, field, &mut request, call.value.span)).transpose()?;
    let kept = request.field.into_iter().flatten().collect();
    let mut results = open.end(code, SectionKind::Derivative(request), kept, &args, &results).into_iter();

    Ok(match (call.form, tangent) {
        (Differentiation::Along, Some(tangent)) => Value::tuple(vec![value, Value::field(&tangent)]),
        (Differentiation::Along, None) => Value::tuple(vec![value.clone(), tangent_of(code, &value, &mut results)]),
        (Differentiation::Jacobian, _) => {
            let columns: Vec<Value> = directions.iter().map(|_| tangent_of(code, &value, &mut results)).collect();
            let atoms =
                (0..value.atoms.len()).flat_map(|row| columns.iter().map(move |column| column.atoms[row].clone()));
            Value { ty: node.ty().clone(), atoms: atoms.collect() }
        }
        (form, _) => {
            let gradient = |held: &Held| match held {
                Held::Scalars(value) => with_reals(code, value, &mut results, true),
                Held::Field(partner) => Value::field(partner),
            };
            let first = (form == Differentiation::ValueAndGradient).then_some(value);
            let mut parts: Vec<Value> = first.into_iter().chain(held.iter().map(gradient)).collect();
            if parts.len() == 1 { parts.remove(0) } else { Value::tuple(parts) }
        }
    })
}

fn empty_request(code: &Code) -> Request {
    Request {
        variables: Vec::new(),
        seeds: Vec::new(),
        values: 0,
        directions: 0,
        field: None,
        is_nested: code.frame.derivatives > 0,
    }
}

/// Adds a variable to the request, and its scalars to those that have seeds.
fn hold(
    code: &mut Code,
    scope: &Scope,
    varied: &Varied,
    request: &mut Request,
    scalars: &mut Vec<Operand>,
) -> Checked<Held> {
    let (span, first) = (varied.span, scalars.len());
    let mut variable =
        Variable { name: varied.name.to_string(), span: code.scene_span(span), seeds: first..first, field: None };
    let (value, seed): (_, &dyn Fn(u32, bool) -> Seed) = match varied.kind {
        VariedKind::Local(local) => (scope.current(code, local), &|_, _| Seed::Local),
        VariedKind::Param(param) => {
            (Source::Param(param, varied.derivative.clone()).read(code, span)?, &move |component, is_narrowed| {
                Seed::Input(if is_narrowed {
                    Input::NarrowedParam { param, component }
                } else {
                    Input::Param { param, component }
                })
            })
        }
        VariedKind::Field(ref field) => {
            let field = expr(code, scope, field)?.as_field().expect("checked to be one").clone();
            if !field.shape.is_empty() {
                let partner = partner(code, &field, varied)?;
                variable.field = Some([&field, &partner].map(|it| stored_in(code, it.id())));
                request.variables.push(variable);
                return Ok(Held::Field(partner));
            }
            let id = field.id();
            (element_at(code, &field, &[], span), &move |component, _| Seed::Component(id, component))
        }
    };
    for (component, kind) in (0..).zip(value.ty.kinds()).filter(|it| it.1.is_real()) {
        request
            .seeds
            .extend((kind == Kind::Open).then(|| seed(component, true)).into_iter().chain([seed(component, false)]));
    }
    scalars.extend(reals(code, &value));
    request.variables.push(Variable { seeds: first..scalars.len(), ..variable });
    Ok(Held::Scalars(value))
}

/// A tensor's values, or else the field itself.
fn stored_in(code: &Code, field: FieldId) -> FieldId {
    code.module()[field].tensor().map_or(field, |tensor| tensor.values)
}

/// A temporary for the derivative by a field. That of a tensor has the pattern that the tensor has now.
fn partner(code: &mut Code, field: &FieldType, varied: &Varied) -> Checked<Rc<FieldType>> {
    let (ty, span) = (varied.derivative.as_field().expect("it has an axis"), varied.span);
    let partner = code.temporary((**ty).clone(), Role::Scratch, span)?;
    let Some(tensor) = code.module()[field.id()].tensor().cloned() else { return Ok(partner) };
    let named = partner.named(&format!("{}.derivative{}", varied.name, partner.id().0));
    make_tensor(code.unit, &named, &tensor.format(), span)?;
    let site = code.launch_site(span);
    for ((from, length), to) in code.array_lengths(&tensor).into_iter().zip(code.unit.tensor(partner.id()).arrays()) {
        code.reserve(to, length);
        if from != tensor.values {
            code.for_all(&[length], site, |code, at| {
                let entry = code.get(from, at);
                code.set(to, at, entry);
            });
        }
    }
    count_change(code, partner.id());
    Ok(partner)
}

fn fill(code: &mut Code, partner: &Rc<FieldType>, direction: Value, span: Span) -> Checked<()> {
    if !partner.is_tensor() {
        return assign_fields(code, &[(Location::of_value(Value::field(partner), span), direction)], None, span);
    }
    let writable = FieldType { origin: Origin::Local, ..(**partner).clone() };
    call_library(code, "_fill_entries", vec![Value::field(&writable.into()), direction], span).map(drop)
}

fn tangent_field(code: &mut Code, field: &Rc<FieldType>, request: &mut Request, span: Span) -> Checked<Rc<FieldType>> {
    if field.element.is_open() {
        let message = "the reals of this field have no width, so it has no derivative";
        return code.error_with_hint(span, message, "convert them, as in `f64(...)`");
    }
    let tangent = code.temporary(
        FieldType::new(field.element.clone(), &field.shape, &field.edges, Origin::Value),
        Role::Scratch,
        span,
    )?;
    request.field = Some([stored_in(code, field.id()), tangent.id()]);
    Ok(tangent)
}

/// A value's reals, with one that has no width first as an `f32` and then as an `f64`.
fn reals(code: &mut Code, value: &Value) -> Vec<Operand> {
    let widths = |(atom, kind): (&Atom, Kind)| match kind {
        Kind::Open => [Ty::F32, Ty::F64].map(|ty| in_width(code, atom.operand(), ty)).into(),
        _ => Vec::from_iter(kind.is_real().then(|| atom.operand())),
    };
    value.atoms.iter().zip(value.ty.kinds()).flat_map(widths).collect()
}

fn unit_vector(code: &mut Code, like: &Value, position: usize) -> Vec<Operand> {
    let number = |(k, kind): (usize, Kind)| Const::number(kind.settled(), f64::from(k == position)).into();
    reals(code, &Value::from_operands(like.ty.clone(), like.ty.kinds().into_iter().enumerate().map(number)))
}

/// The value with other reals, given as [`reals`] lists them. Adjoints of two widths add up, and integers have none.
fn with_reals(code: &mut Code, like: &Value, reals: &mut impl Iterator<Item = Operand>, are_adjoints: bool) -> Value {
    let mut next = || reals.next().expect("one for each real");
    let scalar = |(old, kind): (Operand, Kind)| match (kind, are_adjoints) {
        (Kind::Open, false) => open_real(code, [next(), next()]),
        (Kind::Open, true) => {
            let [narrow, wide] = [next(), next()].map(|part| code.out.convert(part, Ty::F64));
            let sum = code.add(narrow, wide);
            reopened(code, sum)
        }
        _ if kind.is_real() => next(),
        (_, true) => Const::zero(kind.settled()).into(),
        (_, false) => old,
    };
    Value::from_operands(like.ty.clone(), like.operands().zip(like.ty.kinds()).map(scalar))
}

fn tangent_of(code: &mut Code, value: &Value, tangents: &mut impl Iterator<Item = Operand>) -> Value {
    let scalar = |kind: Kind| match kind.is_real().then(|| tangents.next().expect("one for each real")) {
        Some(wide) if kind == Kind::Open => reopened(code, wide),
        other => other.unwrap_or(Const::zero(kind.settled()).into()),
    };
    let ty: &Type = &value.ty;
    Value::from_operands(ty.clone(), ty.kinds().into_iter().map(scalar))
}

/// An `f64` as a real that may still meet either width.
fn reopened(code: &mut Code, wide: Operand) -> Operand {
    let narrow = code.out.convert(wide, Ty::F32);
    open_real(code, [narrow, wide])
}
