//! Paints a picture with shaders, in one submission.
//!
//! Each panel gets its backdrop, its visible layers, and then its colour bars and what surrounds its view. Layers go in
//! source order, except that all 3D ones go where the first does.

mod bindings;
mod easel;
mod extremes;
mod figures;
mod flat;
mod layers;
mod pipelines;
mod resources;
mod shapes;
mod source;
mod space;
mod target;
mod text;
mod uniforms;
mod variant;

use bytemuck::Zeroable;
use vortica_shaders::Shader;

use self::bindings::Binding;
use self::easel::{Easel, Inputs, Onto};
use self::layers::{Prepared, Slot};
use self::pipelines::Blend;
use self::resources::Sheet;
pub use self::source::FieldData;
use self::source::Fields;
use self::space::Space;
pub use self::target::{Readback, Target};
use self::uniforms::LayerUniform;
use self::variant::Variant;
use crate::label::Labeller;
use crate::view::{Frame, PixelRect, Viewport};
use crate::{Chart, Look, Picture, RenderError, ViewMap, figure};

/// Draws any scene to any target of one device.
pub struct Renderer {
    look: Look,
    easel: Easel,
    /// One for each layer.
    slots: Vec<Slot>,
}

/// What all layers of one panel share.
pub struct Canvas<'a> {
    picture: &'a Picture<'a>,
    viewport: &'a Viewport,
    charts: &'a [Chart],
    sheet: &'a Sheet,
    /// What the view covers of the sheet.
    area: PixelRect,
    /// For a pass that belongs to no layer.
    inputs: &'a Inputs,
    look: Look,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, look: Look) -> Renderer {
        Renderer { look, easel: Easel::new(device, queue), slots: Vec::new() }
    }

    /// Encodes and submits; does not wait. On an error the target keeps its last picture.
    ///
    /// `fields` has each of [`vortica_ir::Drawing::drawn_fields`], and `charts` one for each plot.
    pub fn draw(
        &mut self,
        picture: &Picture,
        fields: &Fields,
        charts: &[Chart],
        target: &Target,
    ) -> Result<ViewMap, RenderError> {
        let (size, look) = (target.size(), self.look);
        look.check_size(size, self.easel.device.limits().max_texture_dimension_2d)?;
        let frames = Frame::all(picture, size, look)?;
        self.slots.resize_with(picture.module.drawing.layers().count(), || Slot::new(&self.easel.device));
        if frames.first().is_none_or(|first| first.place.size != size.into()) {
            self.clear(picture, &target.sheet);
        }
        let painted = frames.iter().try_for_each(|frame| self.paint_frame(frame, fields, charts, target));
        let commands = self.easel.take_commands();
        painted.map(|()| target.submit(&self.easel.queue, commands))?;
        Ok(frames.first().map_or(ViewMap::default(), |first| first.map(size)))
    }

    fn clear(&mut self, picture: &Picture, sheet: &Sheet) {
        let [r, g, b] = picture.background().into();
        let color = if self.look.is_transparent { wgpu::Color::TRANSPARENT } else { wgpu::Color { r, g, b, a: 1.0 } };
        self.easel.paint(Onto { clear: Some(color), ..Onto::fresh(&[&sheet.encoded], Blend::Replace) }, &[]);
    }

    fn paint_frame(
        &mut self,
        frame: &Frame,
        fields: &Fields,
        charts: &[Chart],
        target: &Target,
    ) -> Result<(), RenderError> {
        let (Frame { picture, viewport, .. }, look) = (frame, self.look);
        let is_direct = frame.is_all_of(target.size(), look);
        let sheet = &if is_direct { target.sheet.clone() } else { self.easel.pool.sheet("panel", viewport.size()) };
        let space = Space::new(picture, viewport, look);
        let mut inputs = panel_inputs(viewport, &space);
        self.clear(picture, sheet);
        let mut bars = Vec::new();
        if let Some(area) = viewport.clip(viewport.corners) {
            let canvas = Canvas { picture, viewport, charts, sheet, area, inputs: &inputs, look };
            let (mut labeller, slots) = (Labeller::default(), &mut self.slots[frame.first_layer..]);
            let shown = picture.panel.layers.iter().zip(slots).filter(|(layer, _)| picture.shows(layer));
            let layers =
                shown.map(|(layer, slot)| slot.prepare(&mut self.easel, &canvas, fields, &mut labeller, layer));
            let layers: Vec<Prepared> = layers.collect::<Result<_, _>>()?;
            paint_layers(&mut self.easel, &canvas, &space, &layers);
            bars.extend(layers.into_iter().filter_map(|layer| layer.colorbar));
        }
        bars.splice(..0, figures::call(&mut self.easel, &inputs, &figure::surround(picture, viewport)));
        if !bars.is_empty() {
            self.easel.paint_on(sheet, Blend::Over, None, &bars);
        }
        if !is_direct {
            (inputs.uniform.shift, inputs.uniform.number) =
                (frame.place.origin.as_vec2().into(), look.samples_a_side());
            let call = self.easel.cover(&inputs, Shader::Sheets, "develop", &[Binding::Texture(&sheet.light)]);
            self.easel.paint_on(&target.sheet, Blend::Replace, Some(frame.place), &[call]);
        }
        Ok(())
    }
}

fn panel_inputs(viewport: &Viewport, space: &Space) -> Inputs {
    let uniform = LayerUniform {
        scale: viewport.scale.as_vec2().into(),
        shift: viewport.shift.as_vec2().into(),
        target_size: viewport.target_size.as_vec2().into(),
        pixel: viewport.pixel as f32,
        low: space.corners[0].as_vec3().into(),
        high: space.corners[1].as_vec3().into(),
        camera: (&space.camera).into(),
        lighting: space.lighting,
        ..LayerUniform::zeroed()
    };
    Inputs { uniform, variant: Variant::default(), fields: Default::default(), found: Vec::new() }
}

fn paint_layers(easel: &mut Easel, canvas: &Canvas, space: &Space, layers: &[Prepared]) {
    let first_3d = layers.iter().position(|it| it.layer.shape.is_3d()).unwrap_or(layers.len());
    let (solids, later): (Vec<_>, Vec<_>) =
        layers[first_3d..].iter().partition(|it| it.layer.shape.is_3d() && it.text.is_none());
    space::paint_sky(easel, canvas);
    layers[..first_3d].iter().for_each(|layer| flat::paint(easel, canvas, layer));
    space.paint(easel, canvas, &solids);
    later.into_iter().for_each(|layer| flat::paint(easel, canvas, layer));
}
