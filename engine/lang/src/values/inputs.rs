//! What a scene reads of the world outside its fields: parameters, the clock, the mouse, the camera and the keys.

use std::rc::Rc;

use vortica_ir::{Expr, Input, Operand, Span, Ty};

use super::convert::with_kind;
use super::operators::binary;
use super::width::open_real;
use super::{Context, F32, Kind, Struct, Type, U32, Value};
use crate::diagnostic::Checked;
use crate::syntax::ast::Operator;

const FRAMES_A_SECOND: i64 = 60;

/// The scalars of `mouse` that a test can assign, which are its first ones.
pub const SETTABLE_MOUSE: [Input; 8] = {
    use Input::*;
    [MousePos(0), MousePos(1), MouseDelta(0), MouseDelta(1), MouseLeft, MouseRight, MousePressed, MouseReleased]
};

#[derive(Clone)]
pub enum Source {
    Param(u32, Type),
    /// One that is a single scalar.
    Plain(Ty, Input),
    Time,
    Mouse,
    Camera,
    /// One of the vectors of [`vortica_ir::Inputs::camera`].
    CameraVector(u8),
    Seed,
}

impl Source {
    pub fn read(&self, cx: &mut impl Context, span: Span) -> Checked<Value> {
        Ok(match *self {
            Source::Param(param, ref ty) => {
                let scalar = |(component, kind): (u32, Kind)| {
                    let value = scalar(cx, kind.settled(), Input::Param { param, component });
                    if kind != Kind::Open {
                        return value;
                    }
                    let narrowed = scalar(cx, Ty::F32, Input::NarrowedParam { param, component });
                    open_real(cx, [narrowed, value])
                };
                Value::from_operands(ty.clone(), (0..).zip(ty.kinds()).map(scalar))
            }
            Source::Plain(ty, input) => Value::typed(ty, scalar(cx, ty, input)),
            Source::Time => {
                let frame = Value::typed(Ty::I32, scalar(cx, Ty::I32, Input::Frame));
                binary(cx, Operator::Div, frame, Value::int(FRAMES_A_SECOND), span)?
            }
            Source::Mouse => mouse(cx, span)?,
            Source::Camera => structure("camera", vec![("position", Source::CameraVector(0).read(cx, span)?)]),
            Source::CameraVector(which) => vector(cx, 3, |axis| Input::Camera { vector: which, axis }, span)?,
            Source::Seed => {
                Value::from_operands(Type::vector(2, U32), [0, 1].map(|half| scalar(cx, Ty::U32, Input::Seed(half))))
            }
        })
    }
}

pub fn scalar(cx: &mut impl Context, ty: Ty, input: Input) -> Operand {
    cx.out().define(ty, Expr::Input(input))
}

fn vector(cx: &mut impl Context, size: u8, component: impl Fn(u8) -> Input, span: Span) -> Checked<Value> {
    let narrow = Value::from_operands(
        Type::vector(size.into(), F32),
        (0..size).map(|axis| scalar(cx, Ty::F32, component(axis))),
    );
    let kind = cx.mode().real_kind();
    with_kind(cx, &narrow, kind, true, span)
}

fn structure(name: &str, members: Vec<(&str, Value)>) -> Value {
    let types = members.iter().map(|(name, value)| ((*name).into(), value.ty.clone())).collect();
    Value::from_parts(
        Type::Struct(Rc::new(Struct::new(name, Span::default(), types))),
        members.into_iter().map(|it| it.1),
    )
}

fn mouse(cx: &mut impl Context, span: Span) -> Checked<Value> {
    let ray = vec![Source::CameraVector(0).read(cx, span)?, vector(cx, 3, Input::MouseRay, span)?];
    let mut members =
        vec![("pos", vector(cx, 2, Input::MousePos, span)?), ("delta", vector(cx, 2, Input::MouseDelta, span)?)];
    for (name, &input) in ["left", "right", "pressed", "released"].into_iter().zip(&SETTABLE_MOUSE[4..]) {
        members.push((name, Value::typed(Ty::Bool, scalar(cx, Ty::Bool, input))));
    }
    members.push(("ray", Value::tuple(ray)));
    Ok(structure("mouse", members))
}
