//! Formulas: index notation becomes loops that suit the operands' formats.
//!
//! `nests` chooses the order of the loops, and cuts the expression where a sum has to go outside a result's index.
//! `iteration` writes those loops. `assembly` finds a sparse result's pattern, and this file computes the values.

mod assembly;
mod iteration;
mod nests;

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use vortica_ir::{Access, Emit, Field, FieldId, Inst, Operand, ReduceOp, Role, Span, Ty};

use self::assembly::assemble;
use self::iteration::{Walk, in_nest, term_value};
use self::nests::{Nest, nests, use_transposed};
use crate::diagnostic::Checked;
use crate::emit::assign::assign;
use crate::emit::assign_whole::assign_fields;
use crate::emit::loaded::is_held;
use crate::emit::location::Location;
use crate::emit::nan_checks::scan_for_nan;
use crate::emit::packing::zero_values;
use crate::emit::tensors::{locate_entry, needs_no_visit, position_count};
use crate::emit::whole::{element_at, map};
use crate::emit::{Code, Frame};
use crate::syntax::ast::Operator;
use crate::typed::terms::{Equation, Formula, Index, Leaf, Phase, Term};
use crate::values::convert::assigned;
use crate::values::operators::binary;
use crate::values::{Context, EdgeRule, FieldType, Origin, Type, Value};

/// A sum that one index is left of is stored up to this size, and not computed again for each use.
const MAX_STORED_SUM: u32 = 1 << 24;

/// Runs a `formula`, which is called at `call`.
pub fn equation(code: &mut Code, equation: &Equation, scalars: &[Value], phase: Phase, call: Span) -> Checked<Value> {
    let formula = Formula { term: equation.formula.term.with_scalars(scalars), ..equation.formula.clone() };
    let own = Frame { owner: equation.name.clone(), kernel: equation.name.clone(), ..code.frame.clone() };
    let outer = std::mem::replace(&mut code.frame, own);
    let written = code.when_live(call, |code| {
        evaluate(code, equation, formula, phase, call)?;
        if !equation.result.is_dense() {
            scan_for_nan(code, equation.result.id(), equation.target)?;
        }
        Ok(Value::nothing())
    });
    code.frame = outer;
    written
}

/// A product that [`Formula::contraction`] describes, with a field for each of its leaves.
pub fn contraction(code: &mut Code, formula: &Formula, fields: &[Value]) -> Checked<Value> {
    let given = &mut |leaf: &Leaf| Leaf { field: fields[leaf.id].as_field().expect("a field").clone(), ..leaf.clone() };
    let term = formula.term.map_leaves(given);
    code.when_live(formula.span, |code| dense_value(code, &mut formula.clone(), term, &formula.free))
}

fn evaluate(code: &mut Code, equation: &Equation, mut formula: Formula, phase: Phase, call: Span) -> Checked<()> {
    let (result, span, op) = (&equation.result, formula.span, equation.adds.then_some(Operator::Add));
    let (term, free) = (formula.term.clone(), formula.free.clone());
    if !result.is_sparse_tensor() {
        if phase == Phase::Assemble {
            return Ok(());
        }
        let (value, target) =
            (dense_value(code, &mut formula, term, &free)?, Location::of_value(Value::field(result), equation.target));
        return if free.is_empty() {
            assign(code, &target, op, value, span)
        } else {
            assign_fields(code, &[(target, value)], op, span)
        };
    }
    if is_held(code, result.id()) {
        return Ok(());
    }
    let tensor = code.unit.tensor(result.id());
    let stored: Vec<Index> = tensor.levels.iter().map(|level| free[level.axis]).collect();
    let mut nests = nests(code, &formula, term, &stored, true)?;
    if phase == Phase::Compute {
        check_stamps(code, &formula, result, &equation.name, call);
        let count = position_count(code, &tensor, stored.len());
        zero_values(code, result.id(), count, span);
    }
    for nest in &mut nests {
        use_transposed(code, &formula, nest, &[], phase != Phase::Compute)?;
    }
    if phase == Phase::Compute {
        return add_values(code, &mut formula, nests, result);
    }
    needs_no_visit(code, Some(result.id()), call)?;
    assemble(code, &formula, &nests, result, &stored, phase == Phase::Both)?;
    let (stamps, wanted) = stamps(code, &formula, result, &equation.name);
    (0..).zip(wanted).for_each(|(k, (_, version))| code.set(stamps, &[k.into()], version));
    Ok(())
}

/// Adds each nest to a sparse result whose pattern has been assembled.
fn add_values(code: &mut Code, formula: &mut Formula, nests: Vec<Nest>, result: &FieldType) -> Checked<()> {
    let values = code.unit.tensor(result.id()).values;
    for mut nest in nests {
        store_sums(code, formula, &mut nest)?;
        // The outer loop is over the result's first level, so no two iterations meet.
        in_nest(code, formula, &nest, &mut |code, walk, value| {
            let (position, is_stored) = locate_entry(code, result.id(), &walk.coordinates(&formula.free));
            code.when(is_stored, |code| add_to_element(code, values, &[position], value, formula.span));
        });
    }
    Ok(())
}

fn add_to_element(code: &mut Code, field: FieldId, index: &[Operand], value: Value, span: Span) {
    let ty = code.unit.type_of(field).expect("it was added as a value").element.clone();
    let old = Value::from_operands(ty.clone(), code.load_element(field, index));
    let new = arithmetic(code, Operator::Add, old, value, &ty, span);
    code.store_element(field, index, &new.operands().collect::<Vec<_>>());
}

/// The version of the tensor with that name, or with none, the hash of the formula.
type Stamp = (Option<Rc<str>>, Operand);

/// The field that records what a pattern was assembled from, and what it should hold now: a hash of the formula,
/// and the version of the result and of each sparse operand.
fn stamps(code: &mut Code, formula: &Formula, result: &Rc<FieldType>, name: &str) -> (FieldId, Vec<Stamp>) {
    let mut tensors = vec![result.clone()];
    formula
        .term
        .each_leaf(&mut |leaf| tensors.extend(code.unit.module[leaf.field.id()].tensor().map(|_| leaf.field.clone())));
    let mut wanted = vec![(None, (FxBuildHasher.hash_one(formula.outline()) as i32 | 1).into())];
    wanted.extend(
        tensors.iter().map(|field| (Some(field.name.clone()), code.get(code.unit.tensor(field.id()).version, &[]))),
    );
    let name = format!("{name}.stamps");
    let known = code.unit.module.field_ids().find(|&id| code.unit.module[id].name == name);
    (
        known.unwrap_or_else(|| {
            code.unit.module.add_field(Field::of_scalars(name, Ty::I32, vec![wanted.len() as u32], Role::Hidden))
        }),
        wanted,
    )
}

fn check_stamps(code: &mut Code, formula: &Formula, result: &Rc<FieldType>, name: &str, call: Span) {
    let (stamps, wanted) = stamps(code, formula, result, name);
    for (k, (tensor, version)) in (0..).zip(wanted) {
        let problem = tensor.map_or(format!("`{name}` was never assembled"), |tensor| {
            format!("the pattern of `{tensor}` has changed since `{name}` was assembled")
        });
        let stamp = code.get(stamps, &[k.into()]);
        let is_current = code.equal(stamp, version);
        code.check(is_current, &format!("{problem}; call `{name}.assemble()` first"), &[], call);
    }
}

/// A term as a field value over some indices, or as a number over none.
fn dense_value(code: &mut Code, formula: &mut Formula, term: Term, free: &[Index]) -> Checked<Value> {
    let (span, ty) = (formula.span, term.ty(code, formula.span)?);
    let shape: Vec<u32> = free.iter().map(|&index| formula.sizes[index]).collect();
    let mut nests = nests(code, formula, term, free, false)?;
    for nest in &mut nests {
        let known = if nest.loops.len() == free.len() { free } else { &[] };
        store_sums(code, formula, nest)?;
        use_transposed(code, formula, nest, known, true)?;
    }
    // The part with no sum outside is a map. The others add to what it gives.
    let (maps, scatters): (Vec<Nest>, _) = nests.into_iter().partition(|nest| nest.loops.len() == free.len());
    let element = |code: &mut Code, index: &[Operand]| {
        let Some(nest) = maps.first() else { return Value::zero(ty.clone()) };
        let mut walk = Walk::new(formula);
        free.iter().zip(index).for_each(|(&free, &at)| walk.bind(free, at));
        let value = term_value(code, &nest.ordered_term(), &mut walk).1;
        converted(code, value, &ty, span)
    };
    let edges = vec![EdgeRule::None; shape.len()];
    if scatters.is_empty() {
        return if free.is_empty() {
            Ok(element(code, &[]))
        } else {
            map(code, &shape, &edges, false, span, |code, index| Ok(element(code, index)))
        };
    }
    let (sums, site) = (
        code.temporary(FieldType::plain(ty.clone(), &shape, Origin::Local), Role::Scratch, span)?,
        code.launch_site(span),
    );
    let begin = |code: &mut Code, index: &[Operand]| {
        let value: Vec<Operand> = element(code, index).operands().collect();
        code.store_element(sums.id(), index, &value);
    };
    if free.is_empty() {
        begin(code, &[])
    } else {
        code.for_all(&code.unit.module[sums.id()].counts(), site, begin)
    }
    for nest in &scatters {
        in_nest(code, formula, nest, &mut |code, walk, value| {
            for (component, value) in (0..).zip(converted(code, value, &ty, span).operands()) {
                let access = Access { field: sums.id(), index: walk.coordinates(free).into(), component };
                code.out.push(Inst::Atomic { op: ReduceOp::Add, access, value, old: None });
            }
        });
    }
    if free.is_empty() { Ok(element_at(code, &sums, &[], span)) } else { Ok(Value::field(&sums)) }
}

/// Computes beforehand the sums that would be the same in many passes of the loops.
fn store_sums(code: &mut Code, formula: &mut Formula, nest: &mut Nest) -> Checked<()> {
    let loops = nest.loops.clone();
    nest.term = nest.term.clone().replace_sums(&mut |sum| {
        let free = sum.free_indices();
        if free == loops || free.len() > 1 || free.iter().any(|&index| formula.sizes[index] > MAX_STORED_SUM) {
            return Ok(None);
        }
        let value = dense_value(code, formula, sum.clone(), &free)?;
        Ok(Some(match value.as_field().cloned() {
            Some(field) => Term::Access(formula.leaf(field, free)),
            None => Term::Scalar(value),
        }))
    })?;
    Ok(())
}

/// The types were checked, so these two fail only when the scene is too large, which has been reported.
fn converted(code: &mut Code, value: Value, ty: &Type, span: Span) -> Value {
    assigned(code, value, ty, span).unwrap_or_else(|_| Value::zero(ty.clone()))
}

fn arithmetic(code: &mut Code, op: Operator, a: Value, b: Value, ty: &Type, span: Span) -> Value {
    binary(code, op, a, b, span).map_or_else(|_| Value::zero(ty.clone()), |value| converted(code, value, ty, span))
}
