//! What a scene can read of the world outside its fields.

use crate::{Brush, BrushInput, Const, Module, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Lets the library choose between methods with the same result. It is a constant before any other pass runs.
    IsGpu,
    Frame,
    /// How many entry points have begun since the reset. With the seed, it keys the random numbers.
    Run,
    /// The low or high half of the seed.
    Seed(u8),
    MousePos(u8),
    MouseDelta(u8),
    MouseLeft,
    MouseRight,
    MousePressed,
    MouseReleased,
    /// A component of the direction from the camera through the mouse.
    MouseRay(u8),
    /// A component of one of [`Inputs::camera`].
    Camera {
        vector: u8,
        axis: u8,
    },
    /// An index into [`KEY_NAMES`].
    Key(u8),
    KeyPressed(u8),
    Brush(BrushInput),
    Param {
        param: u32,
        component: u32,
    },
    /// Of a parameter that is kept as an `f64`: the nearest `f32`, so that a device needs no `f64` to read it.
    NarrowedParam {
        param: u32,
        component: u32,
    },
}

#[rustfmt::skip]
pub const KEY_NAMES: [&str; 48] = [
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t", "u", "v", "w",
    "x", "y", "z", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
    "space", "enter", "tab", "escape", "backspace", "left", "right", "up", "down", "shift", "ctrl", "alt",
];

/// The mouse and keyboard during one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// In view coordinates.
    pub mouse_pos: [f32; 2],
    pub mouse_delta: [f32; 2],
    pub mouse_left: bool,
    pub mouse_right: bool,
    /// Bit `k` is set while `KEY_NAMES[k]` is held.
    pub keys: u64,
}

/// What has happened to the left button and the keys since the last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Events {
    mouse_pressed: bool,
    mouse_released: bool,
    keys_pressed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub frame: i32,
    pub run: u32,
    pub seed: u64,
    pub controls: Controls,
    pub events: Events,
    /// Its position, its unit axis, and the steps from that axis to the picture's right and top edges.
    pub camera: [[f32; 3]; 4],
    pub params: Vec<Vec<Const>>,
    pub brush: Brush,
}

impl Inputs {
    pub fn new(module: &Module, seed: u64) -> Inputs {
        Inputs { seed, params: module.params.iter().map(|param| param.default.clone()).collect(), ..Inputs::default() }
    }

    pub fn set_controls(&mut self, now: Controls) {
        let before = std::mem::replace(&mut self.controls, now);
        self.events.mouse_pressed |= now.mouse_left && !before.mouse_left;
        self.events.mouse_released |= before.mouse_left && !now.mouse_left;
        self.events.keys_pressed |= now.keys & !before.keys;
    }

    /// Takes a parameter, a part of a stroke, or a part of the mouse other than its ray.
    pub fn write(&mut self, input: Input, value: Const) {
        let mut controls = self.controls;
        match input {
            Input::MousePos(axis) => controls.mouse_pos[usize::from(axis)] = value.as_f64() as f32,
            Input::MouseDelta(axis) => controls.mouse_delta[usize::from(axis)] = value.as_f64() as f32,
            Input::MouseLeft => controls.mouse_left = value.is_true(),
            Input::MouseRight => controls.mouse_right = value.is_true(),
            Input::MousePressed => self.events.mouse_pressed = value.is_true(),
            Input::MouseReleased => self.events.mouse_released = value.is_true(),
            Input::Param { param, component } => self.params[param as usize][component as usize] = value,
            Input::Brush(input) => self.brush.write(input, value),
            _ => unreachable!("lowering lets no other input be set"),
        }
        self.set_controls(controls);
    }

    fn mouse_ray(&self) -> [f32; 3] {
        let ([_, forward, right, up], [x, y]) = (self.camera, self.controls.mouse_pos.map(|share| 2.0 * share - 1.0));
        let ray = [0, 1, 2].map(|axis| forward[axis] + x * right[axis] + y * up[axis]);
        let length = ray[0].hypot(ray[1]).hypot(ray[2]);
        ray.map(|component| component / length)
    }

    pub fn read(&self, input: Input) -> Const {
        match input {
            Input::IsGpu => false.into(),
            Input::Frame => self.frame.into(),
            Input::Run => self.run.into(),
            Input::Seed(half) => Const::integer(Ty::U32, (self.seed >> (32 * half)) as i64),
            Input::MousePos(axis) => self.controls.mouse_pos[usize::from(axis)].into(),
            Input::MouseDelta(axis) => self.controls.mouse_delta[usize::from(axis)].into(),
            Input::MouseLeft => self.controls.mouse_left.into(),
            Input::MouseRight => self.controls.mouse_right.into(),
            Input::MousePressed => self.events.mouse_pressed.into(),
            Input::MouseReleased => self.events.mouse_released.into(),
            Input::KeyPressed(key) => (self.events.keys_pressed >> key & 1 == 1).into(),
            Input::MouseRay(axis) => self.mouse_ray()[usize::from(axis)].into(),
            Input::Camera { vector, axis } => self.camera[usize::from(vector)][usize::from(axis)].into(),
            Input::Brush(input) => self.brush.read(input),
            Input::Key(key) => (self.controls.keys >> key & 1 == 1).into(),
            Input::Param { param, component } => self.params[param as usize][component as usize],
            Input::NarrowedParam { param, component } => {
                Const::number(Ty::F32, self.read(Input::Param { param, component }).as_f64())
            }
        }
    }
}
