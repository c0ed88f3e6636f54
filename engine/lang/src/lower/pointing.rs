//! `mouse`, `camera` and the keys.

use std::rc::Rc;

use vortica_ir::{Input, KEY_NAMES, Span, Ty};

use super::{Checked, Lowerer};
use crate::ast::Expr;
use crate::types::{BOOL, F32, Kind, Struct, Type};
use crate::value::Value;

/// The scalars of `mouse` that a test can assign, which are its first ones.
pub(super) const SETTABLE_MOUSE: [Input; 8] = {
    use Input::*;
    [MousePos(0), MousePos(1), MouseDelta(0), MouseDelta(1), MouseLeft, MouseRight, MousePressed, MouseReleased]
};

fn structure<const N: usize>(name: &str, members: [(&str, Value); N]) -> Value {
    let types = members.iter().map(|(name, value)| ((*name).into(), value.ty.clone())).collect();
    Value::from_parts(Type::Struct(Rc::new(Struct::new(name, types))), members.map(|(_, value)| value))
}

impl<'a> Lowerer<'a> {
    pub(super) fn key(&mut self, name: &'a Expr, input: fn(u8) -> Input, span: Span) -> Checked<Value> {
        self.needs_inputs("a key", span)?;
        let written = self.text(name, "a key's name")?;
        match KEY_NAMES.iter().position(|known| known.eq_ignore_ascii_case(&written)) {
            Some(key) => Ok(self.read_inputs(BOOL.into(), [(Ty::Bool, input(key as u8))])),
            None => {
                let named: Vec<&str> = KEY_NAMES.into_iter().filter(|known| known.len() > 1).collect();
                let hint = format!("there are a to z, 0 to 9, {}", named.join(", "));
                self.error_with_hint(name.span, format!("no key is called `{written}`"), hint)
            }
        }
    }

    fn read_vector(&mut self, size: u8, component: impl Fn(u8) -> Input) -> Value {
        let (kind, vector) = (self.real_kind(), Type::vector(size.into(), F32));
        let vector = self.read_inputs(vector, (0..size).map(|axis| (Ty::F32, component(axis))));
        self.with_kind(&vector, kind, true, Span::default()).expect("an f32 fits any real")
    }

    fn camera_vector(&mut self, vector: u8) -> Value {
        self.read_vector(3, |axis| Input::Camera { vector, axis })
    }

    pub(super) fn mouse(&mut self) -> Value {
        let ray = [self.camera_vector(0), self.read_vector(3, Input::MouseRay)];
        let members = [
            ("pos", self.read_vector(2, Input::MousePos)),
            ("delta", self.read_vector(2, Input::MouseDelta)),
            ("left", self.read_inputs(BOOL.into(), [(Ty::Bool, Input::MouseLeft)])),
            ("right", self.read_inputs(BOOL.into(), [(Ty::Bool, Input::MouseRight)])),
            ("pressed", self.read_inputs(BOOL.into(), [(Ty::Bool, Input::MousePressed)])),
            ("released", self.read_inputs(BOOL.into(), [(Ty::Bool, Input::MouseReleased)])),
            ("ray", Value::from_parts(Type::Tuple(ray.iter().map(|part| part.ty.clone()).collect()), ray)),
        ];
        structure("mouse", members)
    }

    pub(super) fn camera(&mut self) -> Value {
        structure("camera", [("position", self.camera_vector(0))])
    }

    pub(super) fn camera_ray(&mut self, place: Value, span: Span) -> Checked<Value> {
        self.needs_inputs("`camera`", span)?;
        let kind = place.ty.kinds().into_iter().find(|kind| kind.is_real()).unwrap_or(Kind::Real);
        let place = self.passed(place, &Type::vector(2, self.settled_kind(kind)), span)?;
        let values = [place].into_iter().chain((0..4).map(|vector| self.camera_vector(vector))).collect();
        self.call_library("_camera_ray", values, span)
    }
}
