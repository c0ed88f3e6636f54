//! `trails`: the one layer with a past. Every frame adds to it, drawn or not, so it is state like any field.

use std::rc::Rc;

use vortica_ir::{Attribute, Call, Callee, Emit, FieldPart, Input, Inst, LayerShape, Module, Purpose};
use vortica_ir::{SparseOp, Ty};

use super::Painter;
use super::layers::{LINE_WIDTH, Parts, SOLID_COLOR, Written};
use super::options::{POSITIONS, option};
use super::pictures::{given, numbered_field, value};
use crate::diagnostic::{Checked, Report};
use crate::emit::sparse::sparse;
use crate::emit::{Code, Frame, Unit};
use crate::lower::{Calls, Scope, entry_point};
use crate::values::convert::with_kind;
use crate::values::inputs::scalar;
use crate::values::library_calls::call_library;
use crate::values::{F32, FieldType, I32, Mode, Type, Value};

const DEFAULT_LENGTH: i64 = 60;
const MAX_LENGTH: i64 = 10_000;
const MAX_POINTS: u64 = 50_000_000;

pub(super) struct Trail<'p> {
    past: Rc<FieldType>,
    written: Written<'p>,
}

pub(super) fn layer<'p>(painter: &mut Painter<'_, 'p, '_>, written: Written<'p>) -> Checked<Parts> {
    let Written { unnamed, args, span } = written;
    let positions = painter.input(&unnamed[0], &POSITIONS)?;
    option(args, "count").map(|count| painter.number(count, None)).transpose()?;
    let length = painter.given_constant(args, "length", 1..=MAX_LENGTH)?.unwrap_or(DEFAULT_LENGTH);
    let (size, shape) = (positions.element.atoms() + 1, [positions.shape[0], length as u32 + 1]);
    if u64::from(shape[0]) * length as u64 > MAX_POINTS {
        let message = format!("trails keep at most {MAX_POINTS} points, and these have {} times {length}", shape[0]);
        return painter.error_with_hint(span, message, "give a shorter `length`, or fewer particles, as `x[0..1000]`");
    }
    let past = numbered_field(painter.pictures.unit, "trail", Type::vector(size, F32), &shape, span);
    let part = FieldPart { field: past.id(), components: (0..size as u32).collect(), complex: false };
    let (color, width) =
        (painter.color_or(args, Some(&positions.shape), SOLID_COLOR)?, painter.real_or(args, "width", LINE_WIDTH)?);
    painter.trails.push(Trail { past, written });
    Ok(Parts::whole(LayerShape::Trails { past: Attribute::Field(part), width }, color))
}

/// Ends `on start` and `on frame` with a call that notes where the particles are.
pub(super) fn extend_after_frames(unit: &mut Unit, calls: &Calls, scope: &Scope, trails: &[Trail], mode: Mode) {
    if trails.is_empty() || !unit.diagnostics.is_empty() {
        return;
    }
    for (entry, frames_done) in [(Module::START, 0), (Module::FRAME, 1)] {
        let definition = entry_point(unit, calls, Frame::of_entry("trails", mode, false), |code| {
            code.each(trails, |code, trail| extend(code, scope, trail, frames_done)).map(|_| Vec::new())
        });
        let callee = unit.module.add_callee(Callee::new("trails", Purpose::Scene, definition));
        let call = Call { callee, args: vec![], results: vec![], is_pure: false };
        unit.module.entries[entry].function.body.insts.push(Inst::Call(call.into()));
    }
}

fn extend(code: &mut Code, scope: &Scope, Trail { past, written }: &Trail, frames_done: i32) -> Checked<()> {
    let list = given(code, &written.unnamed[0])?.place.field().filter(|field| field.is_list());
    let count = match (option(written.args, "count"), list) {
        (Some(count), _) => {
            value(code, scope, "draw", count).and_then(|it| with_kind(code, &it, I32, true, count.span))?
        }
        (None, Some(list)) => Value::typed(Ty::I32, sparse(code, SparseOp::Length, list.id(), &[])),
        (None, None) => Value::int(past.shape[0].into()),
    };
    let (positions, frame) = (value(code, scope, "draw", &written.unnamed[0])?, scalar(code, Ty::I32, Input::Frame));
    let now = Value::typed(Ty::I32, code.add(frame, frames_done));
    call_library(code, "_extend_trails", vec![Value::field(past), positions, count, now], written.span).map(drop)
}
