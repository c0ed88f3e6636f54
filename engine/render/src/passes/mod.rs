//! Composes the score of a picture. It knows no graphics library.
//!
//! Each panel gets its backdrop, its visible layers, and then its colour bars and what surrounds its view. Layers go in
//! source order, except that all 3D ones go where the first does.

mod easel;
mod extremes;
mod figures;
mod flat;
mod layers;
mod shapes;
mod source;
mod space;
mod text;
mod uniforms;
mod variant;

use std::collections::HashMap;

use vortica_ir::layout::Addressing;
use vortica_ir::{FieldId, Module, Panel};
use vortica_shaders::Shader;

use self::easel::{Easel, Inputs};
pub use self::layers::LayerState;
use self::layers::Prepared;
use self::space::Space;
pub use self::text::letters_of;
use self::uniforms::{LayerUniform, Member, whole};
use self::variant::Variant;
use crate::score::{Area, Binding, Blend, Num, Onto, Score, Texture, TextureKind, Vector, with_formulas};
use crate::sight::{Given, Sight};
use crate::view::Frame;
use crate::{Figure, Look, RenderError};

/// Of a device.
#[derive(Clone, Copy)]
pub struct Limits {
    pub texture_side: u32,
    pub binding_bytes: u32,
    /// The most pixels that a target can have, if its size is not known.
    pub target_pixels: u32,
}

/// How each drawn field is addressed, and the byte at which it starts.
pub type Places<'a> = HashMap<FieldId, (&'a Addressing, Num)>;

/// What a player works out for a panel.
pub struct PanelState<'a> {
    pub frame: Frame<'a>,
    pub layers: Vec<LayerState>,
    pub surround: Figure,
}

/// What all layers of one panel share.
pub struct Canvas<'a> {
    sight: &'a Sight<'a>,
    places: &'a Places<'a>,
    sheet: Texture,
    /// What the view covers of the sheet.
    area: Area,
    /// For a pass that belongs to no layer.
    inputs: &'a Inputs,
    look: Look,
    limits: Limits,
}

pub struct Composer<'a> {
    easel: Easel,
    module: &'a Module,
    places: Places<'a>,
    target: Texture,
    look: Look,
    limits: Limits,
}

impl<'a> Composer<'a> {
    pub fn new(module: &'a Module, places: Places<'a>, size: Vector<2>, look: Look, limits: Limits) -> Composer<'a> {
        let target = Texture { kind: TextureKind::Target, ..Texture::sheet("", size) };
        Composer { easel: Easel::default(), module, places, target, look, limits }
    }

    /// Of one picture.
    pub fn known(mut self, background: Vector<3>, panels: &[PanelState]) -> Result<Score, RenderError> {
        let size = self.target.size.resized::<2>(0).whole();
        if panels.first().is_none_or(|first| first.frame.place.size != size) {
            self.clear(background, self.target);
        }
        for state @ PanelState { frame, .. } in panels {
            let is_direct = frame.is_all_of(size.into(), self.look);
            self.paint_panel(frame.picture.panel, frame.first_layer, is_direct, Given::Known(state))?;
        }
        Ok(Score { formulas: Vec::new(), commands: self.easel.commands })
    }

    fn open(mut self) -> Result<Easel, RenderError> {
        let (panels, mut first_layer) = (&self.module.drawing.panels, 0);
        let is_direct = panels.len() == 1 && panels[0].place.is_none();
        if !is_direct {
            self.clear(Sight::new(self.module, &panels[0], Given::Path("panels.0".into())).background(), self.target);
        }
        for (k, panel) in panels.iter().enumerate() {
            self.paint_panel(panel, first_layer, is_direct, Given::Path(format!("panels.{k}")))?;
            first_layer += panel.layers.len();
        }
        Ok(self.easel)
    }

    fn clear(&mut self, background: Vector<3>, sheet: Texture) {
        let clear = Some(if self.look.is_transparent { Vector::splat(0) } else { background.resized(1) });
        self.easel.paint(Onto { clear, ..Onto::fresh(&[sheet.encoded()], Blend::Replace) }, []);
    }

    /// With `is_direct`, its sheet is the target itself.
    fn paint_panel(
        &mut self,
        panel: &Panel,
        first_layer: usize,
        is_direct: bool,
        state: Given<&PanelState>,
    ) -> Result<(), RenderError> {
        let seen = match &state {
            Given::Known(it) => Given::Known((it.frame.picture, &it.frame.viewport)),
            Given::Path(path) => Given::Path(path.clone()),
        };
        let (sight, look) = (&Sight::new(self.module, panel, seen), self.look);
        let [start, end] = state.pair("place", |it| it.frame.place.corners());
        let sheet = if is_direct { self.target } else { Texture::sheet("panel", sight.size.max(1)) };
        let space = Space::new(sight, look);
        let mut inputs = panel_inputs(sight, &space);
        self.clear(sight.background(), sheet);
        let area = sight.clip(sight.corners);
        let canvas = &Canvas { sight, places: &self.places, sheet, area, inputs: &inputs, look, limits: self.limits };
        let bars = self.easel.when(area.has_pixels(), |easel| {
            let (states, mut layers) = (state.member("layers", |it| &it.layers), Vec::new());
            for (k, layer) in panel.layers.iter().enumerate() {
                let (numbered, state) = (((first_layer + k) as u32, layer), states.member(k, |all| &all[k]));
                let prepared = easel.when(sight.shows(layer), |easel| layers::prepare(easel, canvas, numbered, state));
                layers.extend(prepared.transpose()?);
            }
            paint_layers(easel, canvas, &space, &layers);
            Ok(layers.into_iter().filter_map(|layer| layer.colorbar).collect::<Vec<_>>())
        });
        let surround = state.known().and_then(|it| figures::call(&inputs, &it.surround));
        let calls: Vec<_> = surround.into_iter().chain(bars.transpose()?.into_iter().flatten()).collect();
        let has_any = Num::any(calls.iter().map(|call| call.when));
        self.easel.when(has_any, |easel| easel.paint(Onto::kept(&[sheet], Blend::Over), calls));
        if !is_direct {
            (inputs.uniform.shift, inputs.uniform.number) = (start, whole(look.samples_a_side()));
            let call = inputs.cover(Shader::Sheets, "develop", &[Binding::Texture(sheet)]);
            self.easel.paint_on(self.target, Blend::Replace, call.within(Area { start, end }));
        }
        Ok(())
    }
}

/// The score of all pictures of a scene, without the figures. `addressing` gives that of each drawn field.
pub fn open_score<'a>(
    module: &'a Module,
    addressing: impl Fn(FieldId) -> &'a Addressing,
    limits: Limits,
) -> Result<Score, RenderError> {
    let (easel, formulas) = with_formulas(|| {
        let place = |id: FieldId| (id, (addressing(id), Num::given(format!("offsets.{}", id.0))));
        let places = module.drawing.drawn_fields().into_iter().map(place).collect();
        let size = Vector([0, 1].map(|axis| Num::given(format!("size.{axis}"))));
        Composer::new(module, places, size, Look::default(), limits).open()
    });
    Ok(Score { formulas, commands: easel?.commands })
}

fn panel_inputs(sight: &Sight, space: &Space) -> Inputs {
    let uniform = LayerUniform {
        scale: sight.scale,
        shift: sight.shift,
        target_size: sight.size,
        pixel: sight.pixel,
        low: space.corners[0],
        high: space.corners[1],
        camera: space.camera,
        lighting: space.lighting,
        ..LayerUniform::ZERO
    };
    Inputs { uniform, variant: Variant::default(), fields: Default::default(), found: Vec::new() }
}

fn paint_layers(easel: &mut Easel, canvas: &Canvas, space: &Space, layers: &[Prepared]) {
    let is_solid = |it: &&Prepared| it.layer.shape.is_3d() && it.text.is_none();
    // Whether each comes before every 3D layer that is shown.
    let are_early: Vec<Num> = (1..=layers.len())
        .map(|count| !Num::any(layers[..count].iter().map(|it| it.is_shown & it.layer.shape.is_3d())))
        .collect();
    let paint_flat = |easel: &mut Easel, is_first_turn: bool| {
        for (layer, &is_early) in layers.iter().zip(&are_early).filter(|(layer, _)| !is_solid(layer)) {
            let is_due = layer.is_shown & if is_first_turn { is_early } else { !is_early };
            easel.when(is_due, |easel| flat::paint(easel, canvas, layer));
        }
    };
    space::paint_sky(easel, canvas);
    paint_flat(easel, true);
    let solids: Vec<&Prepared> = layers.iter().filter(is_solid).collect();
    easel.when(Num::any(solids.iter().map(|it| it.is_shown)), |easel| space.paint(easel, canvas, &solids));
    paint_flat(easel, false);
}
