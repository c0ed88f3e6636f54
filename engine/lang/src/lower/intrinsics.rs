//! What only the library can call.
//!
//! To write whole-field computations, it sees a field of any rank as *lines* along one axis. A line is named by
//! `column`, its last index if that is not the axis, and `rest`, which counts through all other indices.

use std::rc::Rc;

use vortica_ir::{BinaryOp, Emit, Initial, Input, Operand, Role, Site, Span, Ty, UnaryOp};

use super::builtins::Action::{Values, Written};
use super::builtins::{Builtin, MANY, builtin, sizes};
use super::edges::EdgeRule;
use super::fields::FieldInfo;
use super::{Checked, Lowerer};
use crate::ast::Edge;
use crate::types::{BOOL, F32, I32, Kind, Scalar, Type, U32};
use crate::value::Value;

pub(super) static INTRINSICS: &[Builtin] = &[
    // The second value, converted to the scalar type of the first.
    builtin(
        "_like",
        2..=2,
        Values(|this, values, span| {
            let ((_, scalar), (shape, _)) =
                (this.number(&values[0], "_like", span)?, this.number(&values[1], "_like", span)?);
            this.cast_number(&values[1], shape, scalar, true, span)
        }),
    ),
    // Unlike `complex`, it keeps the width of its parts.
    builtin(
        "_complex",
        2..=2,
        Values(|this, values, span| {
            let kind = values.iter().filter_map(|part| part.ty.kind()).fold(Kind::Real, |a, b| a.join(b).unwrap_or(a));
            let kind = this.usable(kind);
            Ok(Value::complex(
                this.with_kind(&values[0], kind, false, span)?,
                this.with_kind(&values[1], kind, false, span)?,
            ))
        }),
    ),
    builtin(
        "_is_f32",
        1..=1,
        Values(|this, values, _| {
            this.in_both_widths(&values, |_, values| Ok(has_scalar(&values[0], |scalar| scalar.kind == F32)))
        }),
    ),
    builtin("_is_complex", 1..=1, Values(|_, values, _| Ok(has_scalar(&values[0], |scalar| scalar.is_complex)))),
    // 0 for a single value, 1 for a vector, 2 for a matrix.
    builtin(
        "_rank",
        1..=1,
        Values(|this, values, span| {
            this.number(&values[0], "_rank", span).map(|(shape, _)| Value::int(sizes(shape).len() as i64))
        }),
    ),
    builtin(
        "_require",
        2..=2,
        Written(|this, args, span| match this.condition(args[0])? {
            Operand::FALSE => this.text(args[1], "a reason").and_then(|reason| this.error(span, reason)),
            _ => Ok(Value::nothing()),
        }),
    ),
    // A fault unless the condition holds. Each `{}` in the text shows one of the integers after it.
    builtin(
        "_check",
        2..=2 + Site::MAX_FAULT_VALUES,
        Written(|this, args, span| {
            let (holds, template) = (this.condition(args[0])?, this.text(args[1], "a message")?);
            let values = this.each(&args[2..], |this, arg| {
                this.integer(arg, "a fault's value")
                    .and_then(|value| this.settle(value, span))
                    .map(|value| value.operand())
            })?;
            this.check_template(holds, &template, &values, span);
            Ok(Value::nothing())
        }),
    ),
    // The same number, but no compiler or driver fuses or reassociates across it.
    builtin("_kept", 1..=1, Values(|this, values, span| this.map_atoms(&values[0], UnaryOp::Fence, span))),
    // The distance from 1 to the next number of that width.
    builtin(
        "_epsilon",
        1..=1,
        Values(|this, values, span| {
            this.in_both_widths(&values, |this, values| {
                let kind =
                    this.number(&values[0], "_epsilon", span).map(|(_, scalar)| this.usable(scalar.kind.real()))?;
                let epsilon = if kind == F32 { f32::EPSILON.into() } else { f64::EPSILON };
                this.with_kind(&Value::real(epsilon), kind, false, span)
            })
        }),
    ),
    builtin("_is_result_used", 0..=0, Values(|this, _, _| Ok(truth(!this.body.frame().is_result_dropped)))),
    // Whether a field is periodic along the axis, or with none along all.
    builtin(
        "_wraps",
        1..=2,
        Values(|this, values, _| {
            let edges = &this.as_field(&values[0]).expect("a field").edges;
            let meant = values.get(1).map_or(&edges[..], |axis| &edges[constant(axis) as usize..][..1]);
            Ok(truth(meant.iter().all(|rule| rule.edge() == Edge::Wrap)))
        }),
    ),
    // The word that holds the sign and the exponent, and for an `f64` the other one.
    builtin(
        "_words",
        1..=1,
        Values(|this, values, span| this.in_both_widths(&values, |this, values| this.words(&values[0], span))),
    ),
    // Takes a value of the wanted type, then the two words.
    builtin(
        "_from_words",
        3..=3,
        Values(|this, values, span| this.in_both_widths(&values, |this, values| this.float_of_words(&values, span))),
    ),
    builtin(
        "_seed",
        0..=0,
        Values(|this, _, span| {
            this.needs_inputs("random numbers or noise", span)?;
            Ok(this.read_inputs(Type::vector(2, U32), [0, 1].map(|half| (Ty::U32, Input::Seed(half)))))
        }),
    ),
    builtin(
        "_random_real",
        0..=0,
        Values(|this, _, span| {
            let (like, draw) = (Value::zero(this.real_kind().into()), this.next_draw(span)?);
            this.call_library("_unit_interval", [vec![like], draw].concat(), span)
        }),
    ),
    builtin("_is_gpu", 0..=0, Values(|this, _, _| Ok(this.read_inputs(BOOL.into(), [(Ty::Bool, Input::IsGpu)])))),
    // False of an option that the call leaves out.
    builtin("_is_given", 1..=1, Values(|_, values, _| Ok(truth(values[0].ty != Type::Nothing)))),
    builtin("_is_function", 1..=1, Values(|_, values, _| Ok(truth(matches!(values[0].ty, Type::Function(_)))))),
    builtin(
        "_is_value",
        1..=1,
        Values(|this, values, _| {
            Ok(truth(this.as_field(&values[0]).is_some_and(|field| this.module[field.id].role == Role::Value)))
        }),
    ),
    builtin("_is_i32", 1..=1, Values(|_, values, _| Ok(has_scalar(&values[0], |scalar| scalar.kind == I32)))),
    // These two take the greatest number of terms second. See `overflow.rs`.
    builtin("_limbs", 2..=2, Values(|this, values, _| Ok(this.limbs(&values[0], constant(&values[1]))))),
    builtin(
        "_total",
        2..=2,
        Values(|this, values, span| Ok(this.total_of_limbs(&values[0], constant(&values[1]), span))),
    ),
    builtin("_is_integer", 1..=1, Values(|_, values, _| Ok(truth(values[0].ty.kinds()[0].is_integer())))),
    builtin("_bytes", 1..=1, Values(|_, values, _| Ok(Value::int(values[0].ty.element().bytes() as i64)))),
    builtin("_is_field", 1..=1, Values(|this, values, _| Ok(truth(this.as_field(&values[0]).is_some())))),
    // An element of the field, all zero.
    builtin(
        "_zero",
        1..=1,
        Values(|this, values, _| Ok(Value::zero(this.as_field(&values[0]).expect("a field").element.clone()))),
    ),
    // The size of each axis, always as a vector.
    builtin(
        "_sizes",
        1..=1,
        Values(|this, values, _| Ok(vector(this.module[this.as_field(&values[0]).expect("a field").id].counts()))),
    ),
    // A constant with no width, so that a loop up to it is unrolled.
    builtin("_widthless", 1..=1, Values(|_, values, _| Ok(Value::int(constant(&values[0]))))),
    // An integer that is not known to be a constant until later, so that a loop up to it stays a loop.
    builtin(
        "_later",
        1..=1,
        Values(|this, values, span| {
            let (value, reg) = (this.operand_as(&values[0], Ty::I32, span)?, this.body.out.reg(Ty::I32));
            this.body.out.push(vortica_ir::Builder::copy(reg, value));
            Ok(Value::typed(Ty::I32, reg))
        }),
    ),
    builtin(
        "_is_kernel",
        1..=1,
        Values(|this, values, _| {
            Ok(Value::typed(Ty::Bool, this.function_of(&values[0]).is_some_and(|decl| decl.is_kernel)))
        }),
    ),
    builtin(
        "_arity",
        1..=1,
        Values(|this, values, _| Ok(Value::int(this.function_of(&values[0]).expect("a function").params.len() as i64))),
    ),
    // Of a field's sizes and an axis: how many rests, elements in a line, and columns.
    builtin("_lines", 2..=2, Values(|_, values, _| Ok(lines(&constants(&values[..1]), constant(&values[1]) as usize)))),
    // Takes sizes, an axis, `rest`, the index along the axis, and `column`.
    builtin("_index", 5..=5, Values(|this, values, span| this.line_index(&values, span).map(vector))),
    // A vector of integers with one component replaced, or left out if none is given.
    builtin(
        "_with",
        2..=3,
        Values(|this, values, span| {
            let (mut parts, axis): (Vec<Operand>, _) = (values[0].operands().collect(), constant(&values[1]) as usize);
            let replacement = values.get(2).map(|value| this.operand_as(value, Ty::I32, span)).transpose()?;
            parts.splice(axis..=axis, replacement);
            Ok(vector(parts))
        }),
    ),
    // Each takes a value of the element's type, and sizes. Only scratch may have one size that is no constant.
    builtin("_value", 1..=MANY, Values(|this, values, span| this.library_field(&values, Role::Value, span))),
    builtin("_scratch", 1..=MANY, Values(|this, values, span| this.library_field(&values, Role::Scratch, span))),
    builtin("_team", 1..=MANY, Values(|this, values, span| this.library_field(&values, Role::Team, span))),
    builtin(
        "_reserve",
        2..=2,
        Values(|this, values, span| {
            let (field, count) =
                (this.as_field(&values[0]).expect("a field"), this.operand_as(&values[1], Ty::I32, span)?);
            this.reserve(field.id, count);
            Ok(Value::nothing())
        }),
    ),
    // Tables of complex numbers like the first argument. See `Initial`.
    builtin(
        "_roots",
        3..=3,
        Values(|this, values, span| {
            let shape = constants(&values[1..]);
            Ok(this.table(&values[0], Initial::Roots { period: shape[0] * shape[1] }, shape, span))
        }),
    ),
    builtin(
        "_chirp",
        2..=2,
        Values(|this, values, span| Ok(this.table(&values[0], Initial::Chirp, constants(&values[1..]), span))),
    ),
    builtin(
        "_chirp_spectrum",
        3..=3,
        Values(|this, values, span| {
            let length = constant(&values[1]) as u32;
            Ok(this.table(&values[0], Initial::ChirpSpectrum { length }, constants(&values[2..]), span))
        }),
    ),
];

fn truth(holds: bool) -> Value {
    Value::typed(Ty::Bool, holds)
}

fn vector(parts: Vec<Operand>) -> Value {
    Value::from_operands(Type::vector(parts.len(), I32), parts)
}

fn constant(value: &Value) -> i64 {
    value.integer().expect("the library gives a constant")
}

fn constants(values: &[Value]) -> Vec<u32> {
    values.iter().flat_map(Value::components).map(|size| constant(&size).try_into().unwrap_or(u32::MAX)).collect()
}

fn lines(sizes: &[u32], axis: usize) -> Value {
    let (length, columns) =
        (i64::from(sizes[axis]), if axis + 1 == sizes.len() { 1 } else { sizes[sizes.len() - 1].into() });
    let rests = sizes.iter().map(|&size| i64::from(size)).product::<i64>() / length / columns;
    let parts = [rests, length, columns].map(Value::int);
    Value::from_parts(Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect()), parts)
}

impl Lowerer<'_> {
    fn line_index(&mut self, values: &[Value], span: Span) -> Checked<Vec<Operand>> {
        let (sizes, axis) = (constants(&values[..1]), constant(&values[1]) as usize);
        let given = self.each(&values[2..], |this, value| this.operand_as(value, Ty::I32, span))?;
        let (mut rest, mut index) = (given[0], vec![given[2]; sizes.len()]);
        index[axis] = given[1];
        let others: Vec<usize> = (0..sizes.len() - 1).filter(|&other| other != axis).collect();
        for &other in others.iter().rev() {
            index[other] = if other == others[0] { rest } else { self.remainder(rest, sizes[other] as i32) };
            rest = self.quotient(rest, sizes[other] as i32);
        }
        Ok(index)
    }

    fn library_field(&mut self, values: &[Value], role: Role, span: Span) -> Checked<Value> {
        let element = self.settled(&values[0].ty);
        let id = match &values[1..] {
            [count] if count.ty.kind().is_some() && count.integer().is_none() => {
                self.growing(element, count.operand(), span)?
            }
            sizes => {
                let shape = constants(sizes);
                self.temporary(element, &shape, &vec![EdgeRule::None; shape.len()], role, span)?.id
            }
        };

        Ok(Value::field(id))
    }

    /// Equal tables are one field.
    fn table(&mut self, like: &Value, initial: Initial, shape: Vec<u32>, span: Span) -> Value {
        let (element, initial) = (self.settled(&like.ty), Some(initial));
        let is_same = |field: &&Rc<FieldInfo>| {
            self.module[field.id].initial == initial && field.shape == shape && field.element == element
        };
        let id = self.fields.iter().flatten().find(is_same).map(|field| field.id).unwrap_or_else(|| {
            let name = if matches!(initial, Some(Initial::Roots { .. })) { "twiddles" } else { "chirp" };
            let id = self.add_field(name.into(), element.clone(), shape.clone(), Role::Hidden, span).id;
            self.module.fields[id.index()].initial = initial.clone();
            id
        });
        Value::field(id)
    }
}

impl Lowerer<'_> {
    fn words(&mut self, value: &Value, span: Span) -> Checked<Value> {
        let words = match value.ty.kind() {
            Some(F32) => [self.body.out.unary(UnaryOp::Bitcast(Ty::U32), value.operand()), 0u32.into()],
            _ => {
                let wide = self.operand_as(value, Ty::F64, span)?;
                [UnaryOp::HighWord, UnaryOp::LowWord].map(|op| self.body.out.unary(op, wide))
            }
        };
        Ok(Value::from_operands(Type::Tuple([U32.into(), U32.into()].into()), words))
    }

    fn float_of_words(&mut self, values: &[Value], span: Span) -> Checked<Value> {
        let (high, low) = (self.operand_as(&values[1], Ty::U32, span)?, self.operand_as(&values[2], Ty::U32, span)?);
        Ok(match values[0].ty.kind() {
            Some(F32) => Value::typed(Ty::F32, self.body.out.unary(UnaryOp::Bitcast(Ty::F32), high)),
            _ => Value::typed(Ty::F64, self.body.out.binary(BinaryOp::FromWords, high, low)),
        })
    }
}

fn has_scalar(value: &Value, test: fn(Scalar) -> bool) -> Value {
    Value::typed(Ty::Bool, value.ty.number().is_some_and(|(_, scalar)| test(scalar)))
}
