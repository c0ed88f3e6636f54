//! The inputs, and the counts that advance them in the same way on every back end.

use vortica_ir::{Const, EntryKind, Events, Input, Inputs, Module};

use crate::View;
use crate::picture::{camera_of, view_of};

#[derive(Clone)]
pub(crate) struct Clock {
    pub inputs: Inputs,
    pub runs_begun: u32,
    /// Whether a parameter, the camera or the code is not as in the last frame.
    pub has_changed: bool,
    /// As the last frame saw it.
    pub camera: Option<[[f32; 3]; 4]>,
    /// As it was when the outermost run began.
    pub view: Option<View>,
    /// Whether more strokes follow at once, so that a device need not send off its work after this one.
    pub has_more_strokes: bool,
}

impl Clock {
    pub fn new(inputs: Inputs) -> Clock {
        Clock { inputs, runs_begun: 0, has_changed: false, camera: None, view: None, has_more_strokes: false }
    }

    pub fn reset(&mut self) {
        *self = Clock::new(Inputs { frame: 0, events: Events::default(), ..self.inputs.clone() });
    }

    pub fn set(&mut self, input: Input, value: Const) {
        self.has_changed |= matches!(input, Input::Param { .. }) && self.inputs.read(input) != value;
        self.inputs.write(input, value);
    }

    /// `on change`, if it is due before `entry`.
    pub fn take_change(&mut self, module: &Module, entry: usize) -> Option<usize> {
        if entry != Module::FRAME {
            return None;
        }
        // A camera may move between the frames of a test too.
        let aimed = self.view.and_then(|view| camera_of(module, &self.inputs, view).ok());
        self.inputs.camera = aimed.unwrap_or(self.inputs.camera);
        let has_moved = self.camera.replace(self.inputs.camera).is_some_and(|before| before != self.inputs.camera);
        let has_changed = std::mem::take(&mut self.has_changed) || (has_moved && module.drawing.is_3d());
        (has_changed && module.has_on_change()).then_some(Module::CHANGE)
    }

    /// Gives the enclosing run, as a test runs frames inside its own.
    pub fn begin_run(&mut self, module: &Module, entry: usize) -> u32 {
        // A test may have set a parameter that the view depends on.
        if module.entries[entry].kind == EntryKind::Tool && self.inputs.brush.is_at_first_piece() {
            self.inputs.brush.view = view_of(module, &self.inputs);
        }
        // Drawing must not change the random numbers that follow.
        self.runs_begun = self.runs_begun.wrapping_add((!matches!(entry, Module::DRAW | Module::PLOT)).into());
        std::mem::replace(&mut self.inputs.run, self.runs_begun)
    }

    pub fn end_run(&mut self, entry: usize, outer: u32) {
        self.inputs.run = outer;
        if entry == Module::FRAME {
            (self.inputs.frame, self.inputs.events) = (self.inputs.frame.wrapping_add(1), Events::default());
        }
    }
}
