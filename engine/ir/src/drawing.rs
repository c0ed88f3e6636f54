//! What a scene draws. Numbers may depend on parameters, so they are outputs of one function, run for each picture.

use crate::{FieldId, Function};

#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// Yields every [`Setting`]. It reads inputs and no field.
    pub settings: Function,
    pub view: Option<Bounds>,
    pub background: Option<[Setting; 3]>,
    pub layers: Vec<Layer>,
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

#[derive(Clone, Debug)]
pub struct Layer {
    pub shape: LayerShape,
    pub visible: Setting,
    /// One component goes through the colormap; three or four are sRGB.
    pub color: Attribute,
    pub colormap: Colormap,
    /// Without it, the range follows the data.
    pub range: Option<[Setting; 2]>,
    pub opacity: Setting,
}

#[derive(Clone, Debug)]
pub enum LayerShape {
    /// The layer's `color` is the image.
    Image {
        smooth: Setting,
        bounds: Option<Bounds>,
    },
    Particles {
        positions: FieldPart,
        radius: Attribute,
        count: Option<Attribute>,
        additive: bool,
    },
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
