//! The built-in operations on places and on whole fields, and the commands.

use vortica_ir::{Access, Drive, Emit, Field, FieldId, Inst, Module, Operand, Role, Solve, Span, Ty};

use super::Scope;
use super::expressions::expr;
use super::places::locate;
use crate::diagnostic::Checked;
use crate::emit::sparse::{self, element_of};
use crate::emit::tensors::{needs_no_visit, stored_count};
use crate::emit::{Code, assign, assign_whole, messages, packing, sampling, strokes, whole};
use crate::formula;
use crate::typed::{Command, Expr, FieldOperation, Place, PlaceOperation};
use crate::values::convert::operand_as;
use crate::values::width::closed;
use crate::values::{Context, EdgeRule, FieldType, Type, Value};

pub(super) fn on_place(
    code: &mut Code,
    scope: &Scope,
    operation: PlaceOperation,
    place: &Place,
    operand: Option<&Expr>,
    node: &Expr,
) -> Checked<Value> {
    let (target, span) = (locate(code, scope, place)?, node.span);
    let (value, given) =
        operand.map_or(Ok((Value::nothing(), span)), |operand| Ok((expr(code, scope, operand)?, operand.span)))?;
    Ok(match operation {
        PlaceOperation::Sample => sampling::sample(code, &target, value, span)?,
        PlaceOperation::Update(op) => {
            let change = assign::change_for(code, &target, value, given)?;
            assign::update(code, &target, op, &change, *node.ty() != Type::Nothing)?
        }
        PlaceOperation::IsActive => Value::typed(Ty::Bool, sparse::is_active(code, &element_of(&target))),
        PlaceOperation::ListLength => Value::typed(Ty::I32, sparse::list_length(code, &element_of(&target))),
        PlaceOperation::Append => Value::typed(Ty::I32, sparse::append(code, &element_of(&target), &value, span)),
        PlaceOperation::Deactivate => {
            sparse::deactivate(code, &element_of(&target), target.span).map(|()| Value::nothing())?
        }
        PlaceOperation::Clear => sparse::clear(code, &target, span).map(|()| Value::nothing())?,
        PlaceOperation::Insert => {
            packing::insert(code, &element_of(&target), &value, span);
            Value::nothing()
        }
    })
}

pub(super) fn on_fields(code: &mut Code, operation: &FieldOperation, values: &[Value], node: &Expr) -> Checked<Value> {
    let (span, field) = (node.span, |k: usize| values[k].as_field().expect("checked to be a field"));
    let made = || &**node.as_field().expect("it gives a field");
    match operation {
        FieldOperation::BrushCorners => {
            let id = strokes::corners(code);
            Ok(code.field(id))
        }
        FieldOperation::Snapshot => whole::snapshot(code, field(0), span),
        FieldOperation::Copy => whole::local_field(code, made(), values[0].clone(), span),
        FieldOperation::Zeros => whole::local_field(code, made(), Value::zero(made().element.clone()), span),
        FieldOperation::New(_) if let [count] = values => {
            let count = operand_as(code, count, Ty::I32, span)?;
            code.growing(made().element.clone(), count, span).map(|id| code.field(id))
        }
        &FieldOperation::New(role) => code.temporary(made().clone(), role, span).map(|field| Value::field(&field)),
        FieldOperation::Reserve => {
            let count = operand_as(code, &values[1], Ty::I32, span)?;
            code.reserve(field(0).id(), count);
            Ok(Value::nothing())
        }
        &FieldOperation::Solve(task) => {
            let mut matrices: Vec<_> = (0..values.len()).map(|k| field(k).id()).collect();
            let results = matrices.split_off(task.matrices());
            let arrays_of = |&id: &FieldId| {
                code.unit.module[id].tensor().map_or(vec![id], |tensor| tensor.arrays().into_iter().collect())
            };
            let arrays = matrices.iter().flat_map(arrays_of).collect();
            code.when_reached(Inst::Solve(Box::new(Solve { task, matrices, arrays, results })));
            Ok(Value::nothing())
        }
        FieldOperation::Table(initial) => Ok(whole::table(code, made(), initial, span)),
        FieldOperation::Companion(name) => {
            let known = code.module().field_ids().find(|&id| code.module()[id].name == *name);
            let span = code.scene_span(span);
            let id =
                known.unwrap_or_else(|| code.unit.add_field(name.clone(), made().clone(), Role::Hidden, span).id());
            Ok(code.field(id))
        }
        FieldOperation::WithoutEdges => Ok(Value::field(
            &FieldType { edges: vec![EdgeRule::None; made().shape.len()], ..(**field(0)).clone() }.into(),
        )),
        FieldOperation::Swap => assign_whole::swap(code, [field(0), field(1)], span).map(|()| Value::nothing()),
        FieldOperation::Pack => packing::pack(code, field(0), span),
        FieldOperation::StoredCount => Ok(Value::typed(Ty::I32, stored_count(code, field(0).id()))),
        FieldOperation::Equation(equation, phase) => formula::equation(code, equation, values, *phase, span),
        FieldOperation::Contraction(product) => formula::contraction(code, product, values),
    }
}

pub(super) fn command(code: &mut Code, command: &Command, values: &[Value], span: Span) -> Checked<()> {
    match command {
        Command::Check(template) => {
            let shown: Vec<Operand> = values[1..].iter().map(Value::operand).collect();
            code.check(values[0].operand(), template, &shown, span);
        }
        Command::Print => messages::print(code, values, span).map(drop)?,
        Command::Stop => {
            let module = &mut code.unit.module;
            let field = module.stop_flag.unwrap_or_else(|| {
                module.add_field(Field::of_scalars("stop()".into(), Ty::Bool, Vec::new(), Role::Hidden))
            });
            module.stop_flag = Some(field);
            code.when_reached(Inst::Store(Access { field, index: Default::default(), component: 0 }, Operand::TRUE));
        }
        Command::Advance => {
            needs_no_visit(code, None, span)?;
            let frame = |code: &mut Code, _, _: &[Operand]| {
                code.out.push(Inst::Drive(Drive::Run(Module::FRAME)));
                Vec::new()
            };
            code.only_if(Operand::TRUE, |code| code.over_range([0.into(), values[0].operand()], &[], frame));
        }
        &Command::Press(entry) => {
            needs_no_visit(code, None, span).map(|()| code.when_reached(Inst::Drive(Drive::Run(entry))))?
        }
        &Command::Stroke { entry, shape, axes } => {
            needs_no_visit(code, None, span)?;
            let numbers: Vec<Operand> = closed(code, &values[0], Ty::F32).operands().collect();
            let points: Vec<&[Operand]> = numbers.chunks(axes).collect();
            strokes::draw(code, entry, shape, &points, [values[1].operand(), values[2].operand()]);
        }
        Command::Set(inputs) => {
            inputs
                .iter()
                .zip(values[0].operands())
                .for_each(|(&input, value)| code.when_reached(Inst::Drive(Drive::Set(input, value))));
        }
    }
    Ok(())
}
