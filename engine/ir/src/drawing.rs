//! What a scene draws. Numbers may depend on parameters, so they are outputs of one function, run for each picture.

use crate::{FieldId, Function, Layer, LayerShape, Module, Span};

#[derive(Clone, Debug)]
pub struct Drawing {
    /// Yields every [`Setting`]. It reads inputs and no field.
    pub settings: Function,
    pub background: Option<[Setting; 3]>,
    /// Whether the backdrop is so light that it takes dark ink.
    pub is_pale: Option<Setting>,
    pub light: Light,
    /// There is at least one. The mouse, the tools and what the scene reads of the camera belong to the first.
    pub panels: Vec<Panel>,
    pub plots: Vec<Plot>,
}

impl Default for Drawing {
    fn default() -> Drawing {
        let (settings, light, plots) = Default::default();
        Drawing { settings, background: None, is_pale: None, light, panels: vec![Panel::default()], plots }
    }
}

impl Drawing {
    /// The default colour of lines and letters in sRGB, on a dark backdrop and on a pale one.
    pub const INKS: [[f32; 3]; 2] = [[0.94, 0.95, 0.97], [0.08, 0.08, 0.1]];

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.panels.iter().flat_map(|panel| &panel.layers)
    }

    /// Whether the first panel is seen through a camera.
    pub fn is_3d(&self) -> bool {
        self.panels[0].is_3d()
    }

    /// The fields that any layer reads, visible or not, each once.
    pub fn drawn_fields(&self) -> Vec<FieldId> {
        let attributes = self.layers().flat_map(Layer::attributes);
        let mut fields: Vec<FieldId> = attributes.filter_map(|attribute| attribute?.field()).collect();
        fields.sort();
        fields.dedup();
        fields
    }

    /// Those of them that frames fill, and that no picture could work out again.
    pub fn remembered_fields(&self) -> impl Iterator<Item = FieldId> {
        self.layers().filter_map(|layer| match &layer.shape {
            LayerShape::Trails { past, .. } => past.field(),
            _ => None,
        })
    }
}

/// Layers that share a view, and a part of the picture.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub title: String,
    /// In shares of the picture, with y up. Without it, the panel takes its turn in a grid.
    pub place: Option<Bounds>,
    pub view: Option<Bounds>,
    /// The view's two ends along z.
    pub depth: Option<[Setting; 2]>,
    /// In the order of their frames.
    pub camera: Vec<CameraKey>,
    pub layers: Vec<Layer>,
    /// Of its last declaration.
    pub end: Span,
}

impl Panel {
    /// Whether it is seen through a camera.
    pub fn is_3d(&self) -> bool {
        !self.camera.is_empty() || self.depth.is_some() || self.layers.iter().any(|layer| layer.shape.is_3d())
    }

    /// That of its first layer with a grid of rank 2, which gives the default view its proportions.
    pub fn first_grid_shape<'m>(&'m self, module: &'m Module) -> Option<&'m [u32]> {
        let shape = self.layers.iter().find_map(|layer| match &layer.shape {
            LayerShape::Image { .. } => Some(&module[layer.color.field()?].shape),
            LayerShape::Arrows { vectors: grid, positions: None, .. } | LayerShape::Contours { grid, .. } => {
                Some(&module[grid.field()?].shape)
            }
            LayerShape::Streamlines { flow_shape, .. } => Some(flow_shape),
            _ => None,
        });
        shape.map(Vec::as_slice)
    }
}

/// Where the camera is at one frame, before the user moves it.
#[derive(Clone, Debug)]
pub struct CameraKey {
    pub frame: i32,
    pub position: Option<[Setting; 3]>,
    pub target: Option<[Setting; 3]>,
    /// From the bottom of the picture to its top, in degrees.
    pub fov: Option<Setting>,
    pub span: Span,
}

/// What a scene has changed of the default light. Colours are in sRGB.
#[derive(Clone, Debug, Default)]
pub struct Light {
    /// Toward the sun.
    pub direction: Option<[Setting; 3]>,
    pub color: Option<[Setting; 3]>,
    pub strength: Option<Setting>,
    pub sky: Option<[Setting; 3]>,
    pub ambient: Option<Setting>,
    /// The sun's width, in degrees.
    pub softness: Option<Setting>,
    pub has_shadows: Option<Setting>,
}

#[derive(Clone, Debug)]
pub struct Plot {
    pub name: String,
    /// Each as it is written, with the hidden field of rank 0 or 1 that [`Module::PLOT`] fills.
    pub series: Vec<(String, FieldId)>,
    /// Whether the others are charted against the last series.
    pub has_abscissa: bool,
    /// Of the horizontal axis and the vertical one.
    pub is_logarithmic: [bool; 2],
}

/// The index of one of the outputs of [`Drawing::settings`].
#[derive(Clone, Copy, Debug)]
pub struct Setting(pub usize);

/// The two ends along x, then along y.
pub type Bounds = [[Setting; 2]; 2];
