//! What a scene reads of the world outside its fields: parameters, the clock, the mouse, the camera and the keys.

use std::rc::Rc;

use vortica_ir::{BrushInput, Expr, Input, Operand, Span, StrokeShape, Ty};

use super::convert::with_kind;
use super::operators::binary;
use super::width::open_real;
use super::{Context, F32, Kind, Struct, Type, U32, Value};
use crate::diagnostic::Checked;
use crate::syntax::ast::Operator;

/// Of `time`.
pub const FRAMES_A_SECOND: f64 = 60.0;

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
    /// As a scene sees it, with points of so many axes.
    Brush(u8),
    /// As the library sees it.
    WholeBrush,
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
                binary(cx, Operator::Div, frame, Value::int(FRAMES_A_SECOND as i64), span)?
            }
            Source::Mouse => mouse(cx, span)?,
            Source::Camera => structure("camera", vec![("position", Source::CameraVector(0).read(cx, span)?)]),
            Source::CameraVector(which) => vector(cx, 3, |axis| Input::Camera { vector: which, axis }, span)?,
            Source::Brush(axes) => brush(cx, axes, span)?,
            Source::WholeBrush => whole_brush(cx, span)?,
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

fn of_brush(cx: &mut impl Context, ty: Ty, input: BrushInput) -> Value {
    Value::typed(ty, scalar(cx, ty, Input::Brush(input)))
}

fn brush(cx: &mut impl Context, axes: u8, span: Span) -> Checked<Value> {
    let (radius, kind) = (of_brush(cx, Ty::F32, BrushInput::Radius), cx.mode().real_kind());
    let members = vec![
        ("start", vector(cx, axes, |axis| Input::Brush(BrushInput::Start(axis)), span)?),
        ("end", vector(cx, axes, |axis| Input::Brush(BrushInput::End(axis)), span)?),
        ("radius", with_kind(cx, &radius, kind, true, span)?),
        ("erases", of_brush(cx, Ty::Bool, BrushInput::Erases)),
    ];
    Ok(structure("brush", members))
}

fn whole_brush(cx: &mut impl Context, span: Span) -> Checked<Value> {
    use BrushInput::*;
    type Component = fn(u8) -> BrushInput;
    let points: [(&str, Component); 9] = [
        ("start", Start),
        ("end", End),
        ("low", |axis| Bound { end: 0, axis }),
        ("high", |axis| Bound { end: 1, axis }),
        ("view_low", |axis| View { end: 0, axis }),
        ("view_high", |axis| View { end: 1, axis }),
        ("along", |axis| Basis { vector: 0, axis }),
        ("across", |axis| Basis { vector: 1, axis }),
        ("normal", |axis| Basis { vector: 2, axis }),
    ];
    let mut members = Vec::from(points.map(|(name, component)| {
        let numbers = (0..3).map(|axis| scalar(cx, Ty::F32, Input::Brush(component(axis))));
        (name, Value::from_operands(Type::vector(3, F32), numbers))
    }));
    let shape = of_brush(cx, Ty::I32, Shape);
    members.extend([
        ("is_box", binary(cx, Operator::Eq, shape, Value::int(StrokeShape::Box as i64), span)?),
        ("has_depth", of_brush(cx, Ty::Bool, HasDepth)),
        ("erases", of_brush(cx, Ty::Bool, Erases)),
        ("radius", of_brush(cx, Ty::F32, Radius)),
        ("corner_count", of_brush(cx, Ty::I32, CornerCount)),
    ]);
    Ok(structure("stroke", members))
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
