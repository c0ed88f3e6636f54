//! Works out the numbers of a scene's drawing, and the camera that the scene can read.

use vortica_ir::device::Stop;
use vortica_ir::interp::{self, World};
use vortica_ir::{Const, Input, Inputs, Module};
use vortica_view::{Camera, Picture};

use crate::{Error, Simulation, View};

struct Settings<'a>(&'a Inputs);

impl World for Settings<'_> {
    fn input(&self, input: Input) -> Const {
        self.0.read(input)
    }
}

/// The corners of the view. If the settings fault, the picture says so, and strokes take the unit cube.
pub(crate) fn view_of(module: &Module, inputs: &Inputs) -> [[f32; 3]; 2] {
    let Ok(settings) = interp::run(&module.drawing.settings, &mut Settings(inputs)) else {
        return [[0.0; 3], [1.0; 3]];
    };
    let picture = Picture::new(module, &settings, inputs.frame, Default::default());
    picture.view().map(|corner| corner.as_vec3().into())
}

/// As [`Inputs::camera`].
pub(crate) fn camera_of(module: &Module, inputs: &Inputs, view: View) -> Result<[[f32; 3]; 4], Stop> {
    let is_3d = module.drawing.is_3d();
    let settings = if is_3d { interp::run(&module.drawing.settings, &mut Settings(inputs))? } else { Vec::new() };
    let picture = Picture::new(module, &settings, inputs.frame, view.orbit);
    Ok(Camera::new(&picture, if is_3d { picture.first_aspect(view.aspect) } else { view.aspect }).inputs())
}

impl Simulation {
    /// Fills the hidden fields that layers show, and gives the settings.
    pub(crate) fn compute_picture(&mut self, size: [u32; 2]) -> Result<Vec<Const>, Error> {
        // Frames keep their own aspect, so that a take runs alike at any size.
        let aspect = std::mem::replace(&mut self.view.aspect, f64::from(size[0]) / f64::from(size[1]));
        let has_code = !self.program.module().entries[Module::DRAW].function.body.insts.is_empty();
        let aimed = if has_code && self.fault.is_none() {
            self.run(Module::DRAW)
        } else {
            self.aim_camera().map_err(|stop| self.explain(stop))
        };
        self.view.aspect = aspect;
        aimed.and_then(|()| self.settings().map_err(|stop| self.explain(stop)))
    }

    pub(crate) fn settings(&self) -> Result<Vec<Const>, Stop> {
        interp::run(&self.program.scene.module().drawing.settings, &mut Settings(&self.clock.inputs))
    }

    pub(crate) fn picture<'a>(&'a self, settings: &'a [Const]) -> Picture<'a> {
        Picture::new(self.program.scene.module(), settings, self.frame(), self.view.orbit)
    }

    /// Brings what `camera` gives a scene up to date.
    pub(crate) fn aim_camera(&mut self) -> Result<(), Stop> {
        self.clock.view = Some(self.view);
        camera_of(self.program.scene.module(), &self.clock.inputs, self.view).map(|it| self.clock.inputs.camera = it)
    }
}
