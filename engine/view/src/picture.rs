//! What the renderer is given for one picture.

use glam::{DVec2, DVec3};
use vortica_ir::{Attribute, Bounds, Const, Layer, LayerShape, Module, Setting};

use crate::Orbit;

const DEFAULT_BACKGROUND: [u8; 3] = [0x10, 0x10, 0x18];

pub struct Picture<'a> {
    pub module: &'a Module,
    /// The outputs of [`vortica_ir::Drawing::settings`].
    pub settings: &'a [Const],
    /// Automatic ranges settle as this grows.
    pub frame: i32,
    pub orbit: Orbit,
}

impl Picture<'_> {
    pub fn number(&self, setting: Setting) -> f64 {
        self.settings[setting.0].as_f64()
    }

    /// The number held to 0..1; NaN is 0.
    pub fn fraction(&self, setting: Setting) -> f64 {
        let number = self.number(setting);
        if number.is_nan() { 0.0 } else { number.clamp(0.0, 1.0) }
    }

    pub fn flag(&self, setting: Setting) -> bool {
        self.settings[setting.0].is_true()
    }

    /// The corner where both ranges start, and the one where they end.
    pub fn corners(&self, [x, y]: Bounds) -> [DVec2; 2] {
        [0, 1].map(|end| DVec2::new(self.number(x[end]), self.number(y[end])))
    }

    /// The same for the view of a 3D scene.
    pub fn space(&self) -> [DVec3; 2] {
        let drawing = &self.module.drawing;
        let flat = drawing.view.map_or([DVec2::ZERO, DVec2::ONE], |view| self.corners(view));
        [0, 1].map(|end| flat[end].extend(drawing.depth.map_or(end as f64, |depth| self.number(depth[end]))))
    }

    /// The corners of the view of a 2D scene.
    pub fn flat_view(&self) -> [DVec2; 2] {
        let drawing = &self.module.drawing;
        if let Some(view) = drawing.view {
            return self.corners(view);
        }
        let grid = drawing.layers.iter().find_map(|layer| match &layer.shape {
            LayerShape::Image { .. } => Some(&layer.color),
            LayerShape::Arrows { vectors, .. } => Some(vectors),
            _ => None,
        });
        let [width, height, _] = grid.map_or([1; 3], |grid| self.shape(grid));
        [DVec2::ZERO, DVec2::new(f64::from(width) / f64::from(height), 1.0)]
    }

    /// Those of any scene. A 2D one reaches from 0 to 1 along z.
    pub fn view(&self) -> [DVec3; 2] {
        let [low, high] = self.flat_view();
        if self.module.drawing.is_3d() { self.space() } else { [low.extend(0.0), high.extend(1.0)] }
    }

    /// The sizes of the first three axes; 1 for an axis that the attribute lacks.
    pub fn shape(&self, attribute: &Attribute) -> [u32; 3] {
        let shape = attribute.field().map_or(&[][..], |field| &self.module[field].shape);
        [0, 1, 2].map(|axis| shape.get(axis).copied().unwrap_or(1))
    }

    pub fn shows(&self, layer: &Layer) -> bool {
        self.flag(layer.visible) && self.fraction(layer.opacity) > 0.0
    }

    /// The layers that are shown, the topmost first.
    pub fn shown_layers(&self) -> impl Iterator<Item = &Layer> {
        self.module.drawing.layers.iter().rev().filter(|layer| self.shows(layer))
    }

    /// In sRGB.
    pub fn background(&self) -> [f64; 3] {
        match self.module.drawing.background {
            Some(channels) => channels.map(|channel| self.fraction(channel)),
            None => DEFAULT_BACKGROUND.map(|channel| f64::from(channel) / 255.0),
        }
    }
}
