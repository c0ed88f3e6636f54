//! What a scene draws. Numbers may depend on parameters, so they are outputs of one function, run for each picture.

use crate::{FieldId, Function};

#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// Yields every [`Setting`]. It reads inputs and no field.
    pub settings: Function,
    pub view: Option<Bounds>,
    /// The view's two ends along z.
    pub depth: Option<[Setting; 2]>,
    pub camera: Option<CameraStart>,
    pub background: Option<[Setting; 3]>,
    pub layers: Vec<Layer>,
    pub plots: Vec<Plot>,
}

impl Drawing {
    /// Whether the scene is seen through a camera.
    pub fn is_3d(&self) -> bool {
        self.camera.is_some() || self.depth.is_some() || self.layers.iter().any(|layer| layer.shape.is_3d())
    }

    /// The fields that any layer reads, visible or not, each once.
    pub fn drawn_fields(&self) -> Vec<FieldId> {
        let attributes = self.layers.iter().flat_map(Layer::attributes);
        let mut fields: Vec<FieldId> = attributes.filter_map(|attribute| attribute?.field()).collect();
        fields.sort();
        fields.dedup();
        fields
    }
}

/// Where the camera is before the user moves it.
#[derive(Clone, Debug)]
pub struct CameraStart {
    pub position: Option<[Setting; 3]>,
    pub target: Option<[Setting; 3]>,
    /// From the bottom of the picture to its top, in degrees.
    pub fov: Option<Setting>,
}

#[derive(Clone, Debug)]
pub struct Plot {
    pub name: String,
    /// Each as it is written, with the hidden field of rank 0 or 1 that [`crate::Module::PLOT`] fills.
    pub series: Vec<(String, FieldId)>,
    /// Whether the others are charted against the last series.
    pub has_abscissa: bool,
}

/// The index of one of the outputs of [`Drawing::settings`].
#[derive(Clone, Copy, Debug)]
pub struct Setting(pub usize);

/// The two ends along x, then along y.
pub type Bounds = [[Setting; 2]; 2];

/// Some of the scalars of each element of a field.
#[derive(Clone, Debug)]
pub struct FieldPart {
    pub field: FieldId,
    pub components: Vec<u32>,
    pub complex: bool,
}

/// A number or colour: one for the layer, or one from a field.
#[derive(Clone, Debug)]
pub enum Attribute {
    Fixed(Vec<Setting>),
    Field(FieldPart),
}

impl Attribute {
    pub fn field(&self) -> Option<FieldId> {
        if let Attribute::Field(part) = self { Some(part.field) } else { None }
    }

    pub fn components(&self) -> usize {
        match self {
            Attribute::Fixed(settings) => settings.len(),
            Attribute::Field(part) => part.components.len(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub shape: LayerShape,
    pub visible: Setting,
    /// One component goes through the colormap; three or four are sRGB.
    pub color: Attribute,
    /// Whether `color` is for each pair or triangle, and not for each vertex.
    pub is_colored_by_element: bool,
    pub colormap: Colormap,
    /// Without it, the range follows the data.
    pub range: Option<[Setting; 2]>,
    pub has_colorbar: Setting,
    pub opacity: Setting,
    /// How many particles, points, pairs or triangles are drawn. Without it, all are.
    pub count: Option<Attribute>,
}

impl Layer {
    /// Its colour, its subject, a detail of that, and its count.
    pub fn attributes(&self) -> [Option<&Attribute>; 4] {
        let (subject, detail) = match &self.shape {
            LayerShape::Image { .. } | LayerShape::Volume { .. } => (None, None),
            LayerShape::Particles { positions, radius, .. } | LayerShape::Circle { centre: positions, radius, .. } => {
                (Some(positions), Some(radius))
            }
            LayerShape::Arrows { vectors: grid, .. }
            | LayerShape::Surface { grid, .. }
            | LayerShape::Isosurface { grid, .. } => (Some(grid), None),
            LayerShape::Lines { positions, pairs, .. } => (Some(positions), pairs.as_ref()),
            LayerShape::Segment { ends: [start, end], .. } => (Some(start), Some(end)),
            LayerShape::Mesh { positions, triangles, .. } => (Some(positions), Some(triangles)),
            LayerShape::Text { numbers, .. } => (numbers.as_ref(), None),
        };
        [Some(&self.color), subject, detail, self.count.as_ref()]
    }
}

/// The layer's `color` is the grid of an image or a volume. Widths are in pixels.
#[derive(Clone, Debug)]
pub enum LayerShape {
    Image { smooth: Setting, bounds: Option<Bounds> },
    Particles { positions: Attribute, radius: Attribute, additive: bool },
    Arrows { vectors: Attribute, every: Option<Setting>, scale: Option<Setting>, bounds: Option<Bounds> },
    Lines { positions: Attribute, pairs: Option<Attribute>, width: Setting },
    Mesh { positions: Attribute, triangles: Attribute, wireframe: Setting },
    Surface { grid: Attribute, scale: Setting },
    Volume { density: Setting },
    Isosurface { grid: Attribute, level: Setting },
    Circle { centre: Attribute, radius: Attribute, width: Setting },
    Segment { ends: [Attribute; 2], width: Setting },
    Text { symbols: Vec<Symbol>, numbers: Option<Attribute>, at: Option<[Setting; 2]>, size: Setting },
}

impl LayerShape {
    pub fn is_3d(&self) -> bool {
        match self {
            LayerShape::Image { .. } | LayerShape::Arrows { .. } | LayerShape::Text { .. } => false,
            LayerShape::Surface { .. } | LayerShape::Volume { .. } | LayerShape::Isosurface { .. } => true,
            LayerShape::Particles { positions, .. }
            | LayerShape::Lines { positions, .. }
            | LayerShape::Mesh { positions, .. }
            | LayerShape::Circle { centre: positions, .. }
            | LayerShape::Segment { ends: [positions, _], .. } => positions.components() == 3,
        }
    }
}

/// One of the parts of a line of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Letter(char),
    /// An index into the text's `numbers`.
    Number(u32),
}

impl Symbol {
    pub const MAX_IN_A_LINE: usize = 120;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colormap {
    #[default]
    Viridis,
    Inferno,
    Magma,
    Turbo,
    Coolwarm,
    Twilight,
    Gray,
}

impl Colormap {
    pub const NAMED: [(&str, Colormap); 7] = [
        ("viridis", Colormap::Viridis),
        ("inferno", Colormap::Inferno),
        ("magma", Colormap::Magma),
        ("turbo", Colormap::Turbo),
        ("coolwarm", Colormap::Coolwarm),
        ("twilight", Colormap::Twilight),
        ("gray", Colormap::Gray),
    ];
}
