//! What the renderer is given for one picture.

use glam::{DVec2, DVec3};
use vortica_ir::{Attribute, Bounds, Const, Drawing, Layer, Module, Panel, Setting};

use crate::Orbit;

const DEFAULT_BACKGROUND: [u8; 3] = [0x10, 0x10, 0x18];

/// One panel of it.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pub module: &'a Module,
    pub panel: &'a Panel,
    /// The outputs of [`vortica_ir::Drawing::settings`].
    pub settings: &'a [Const],
    /// Automatic ranges settle as this grows.
    pub frame: i32,
    pub orbit: Orbit,
}

impl<'a> Picture<'a> {
    /// The first panel.
    pub fn new(module: &'a Module, settings: &'a [Const], frame: i32, orbit: Orbit) -> Picture<'a> {
        Picture { module, panel: &module.drawing.panels[0], settings, frame, orbit }
    }

    pub fn point(&self, axes: [Setting; 3]) -> DVec3 {
        axes.map(|axis| self.number(axis)).into()
    }

    /// In sRGB.
    pub fn color(&self, channels: [Setting; 3]) -> DVec3 {
        channels.map(|channel| self.fraction(channel)).into()
    }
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
        let flat = self.panel.view.map_or([DVec2::ZERO, DVec2::ONE], |view| self.corners(view));
        [0, 1].map(|end| flat[end].extend(self.panel.depth.map_or(end as f64, |depth| self.number(depth[end]))))
    }

    /// The corners of the view of a 2D scene.
    pub fn flat_view(&self) -> [DVec2; 2] {
        let width = || self.panel.first_grid_shape(self.module).map_or(1.0, |it| f64::from(it[0]) / f64::from(it[1]));
        self.panel.view.map_or_else(|| [DVec2::ZERO, DVec2::new(width(), 1.0)], |view| self.corners(view))
    }

    /// Those of any scene. A 2D one reaches from 0 to 1 along z.
    pub fn view(&self) -> [DVec3; 2] {
        let [low, high] = self.flat_view();
        if self.panel.is_3d() { self.space() } else { [low.extend(0.0), high.extend(1.0)] }
    }

    pub fn shape(&self, attribute: &Attribute) -> [u32; 3] {
        attribute.shape(self.module)
    }

    pub fn shows(&self, layer: &Layer) -> bool {
        self.flag(layer.visible) && self.fraction(layer.opacity) > 0.0
    }

    /// The layers that are shown, the topmost first.
    pub fn shown_layers(&self) -> impl Iterator<Item = &Layer> {
        self.panel.layers.iter().rev().filter(|layer| self.shows(layer))
    }

    /// In sRGB.
    pub fn background(&self) -> DVec3 {
        let default = || DVec3::from(DEFAULT_BACKGROUND.map(f64::from)) / 255.0;
        self.module.drawing.background.map_or_else(default, |channels| self.color(channels))
    }

    pub fn is_pale(&self) -> bool {
        self.module.drawing.is_pale.is_some_and(|flag| self.flag(flag))
    }

    /// A colour in sRGB that shows against the backdrop.
    pub fn ink(&self) -> DVec3 {
        Drawing::INKS[usize::from(self.is_pale())].map(f64::from).into()
    }
}
