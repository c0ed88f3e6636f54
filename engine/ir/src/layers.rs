//! What one `draw` shows.

use crate::{Bounds, FieldId, Module, Setting, Span};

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

    /// The sizes of its first three axes; 1 for an axis that it lacks.
    pub fn shape(&self, module: &Module) -> [u32; 3] {
        let shape = self.field().map_or(&[][..], |field| &module[field].shape);
        [0, 1, 2].map(|axis| shape.get(axis).copied().unwrap_or(1))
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
    pub is_logarithmic: Setting,
    pub has_colorbar: Setting,
    /// A bar with a title has ticks too.
    pub colorbar_title: Option<String>,
    pub opacity: Setting,
    /// Only a layer that light falls on has one.
    pub finish: Option<Finish>,
    /// How many particles, points, pairs or triangles are drawn. Without it, all are.
    pub count: Option<Attribute>,
}

/// How a layer takes the light.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub is_lit: Setting,
    pub roughness: Setting,
    pub metal: Setting,
}

impl Layer {
    /// Its colour, its subject, a detail of that, and its count.
    pub fn attributes(&self) -> [Option<&Attribute>; 4] {
        use LayerShape::*;
        let (subject, detail) = match &self.shape {
            Image { .. } | Slice { .. } | Volume { .. } | Ground { .. } | Axes { .. } | Chart { .. } => (None, None),
            Particles { positions, radius, .. } | Liquid { positions, radius, .. } => (Some(positions), Some(radius)),
            Circle { centre, radius, .. } => (Some(centre), Some(radius)),
            Contours { grid, levels: Levels::Given(levels), .. } => (Some(grid), Some(levels)),
            Surface { grid, .. } | Isosurface { grid, .. } | Contours { grid, .. } => (Some(grid), None),
            Arrows { vectors, positions, .. } => (Some(vectors), positions.as_ref()),
            Lines { positions, pairs, .. } => (Some(positions), pairs.as_ref()),
            Streamlines { points, .. } | Trails { past: points, .. } => (Some(points), None),
            Segment { ends: [start, end], .. } => (Some(start), Some(end)),
            Mesh { positions, triangles, .. } => (Some(positions), Some(triangles)),
            Text { numbers, at, .. } => (numbers.as_ref(), at.as_ref()),
        };
        [Some(&self.color), subject, detail, self.count.as_ref()]
    }
}

/// The layer's `color` is the grid of an image, a slice or a volume. Widths are in pixels.
#[derive(Clone, Debug)]
pub enum LayerShape {
    Image {
        smooth: Setting,
        bounds: Option<Bounds>,
    },
    Slice {
        axis: Setting,
        at: Setting,
        smooth: Setting,
        /// Of the option `at`, or an empty one where that would go.
        written: Span,
    },
    Contours {
        grid: Attribute,
        levels: Levels,
        width: Setting,
        bounds: Option<Bounds>,
    },
    Particles {
        positions: Attribute,
        radius: Attribute,
        additive: bool,
    },
    Liquid {
        positions: Attribute,
        radius: Attribute,
        density: Setting,
    },
    /// Without positions, the vectors are a grid.
    Arrows {
        vectors: Attribute,
        positions: Option<Attribute>,
        every: Option<Setting>,
        scale: Option<Setting>,
        bounds: Option<Bounds>,
    },
    Lines {
        positions: Attribute,
        pairs: Option<Attribute>,
        width: Setting,
    },
    /// A NaN parts one line's points from the next's. The layer's `color` is a grid over the same box as the flow.
    Streamlines {
        points: Attribute,
        flow_shape: Vec<u32>,
        width: Setting,
        bounds: Option<Bounds>,
    },
    /// `past[k, frame % length]` is a position and then a 1, or all zero if particle `k` had none in that frame.
    Trails {
        past: Attribute,
        width: Setting,
    },
    Mesh {
        positions: Attribute,
        triangles: Attribute,
        wireframe: Setting,
        smooth: Setting,
    },
    Surface {
        grid: Attribute,
        scale: Setting,
    },
    Volume {
        density: Setting,
        glow: Setting,
        /// In place of the colormap.
        tint: Option<[Setting; 3]>,
    },
    Isosurface {
        grid: Attribute,
        level: Setting,
    },
    Ground {
        height: Option<Setting>,
    },
    Circle {
        centre: Attribute,
        radius: Attribute,
        width: Setting,
    },
    Segment {
        ends: [Attribute; 2],
        width: Setting,
    },
    Text {
        symbols: Vec<Symbol>,
        numbers: Option<Attribute>,
        at: Option<Attribute>,
        size: Setting,
    },
    Axes {
        titles: [String; 3],
        size: Setting,
    },
    /// Of that one of the plots.
    Chart {
        plot: usize,
        bounds: Option<Bounds>,
        size: Setting,
    },
}

#[derive(Clone, Debug)]
pub enum Levels {
    /// So many, spread evenly inside the range.
    Count(Setting),
    /// A field of rank 1.
    Given(Attribute),
}

impl Levels {
    pub const MAX_GIVEN: usize = 64;
}

impl LayerShape {
    pub fn is_3d(&self) -> bool {
        use LayerShape::*;
        match self {
            Image { .. } | Contours { .. } | Axes { .. } | Chart { .. } | Text { at: None, .. } => false,
            Slice { .. } | Surface { .. } | Volume { .. } | Isosurface { .. } | Ground { .. } => true,
            Trails { past, .. } => past.components() == 4,
            Particles { positions, .. }
            | Liquid { positions, .. }
            | Arrows { vectors: positions, .. }
            | Lines { positions, .. }
            | Streamlines { points: positions, .. }
            | Mesh { positions, .. }
            | Circle { centre: positions, .. }
            | Text { at: Some(positions), .. }
            | Segment { ends: [positions, _], .. } => positions.components() == 3,
        }
    }

    /// The part of a 2D view that it covers, unless that is all of it.
    pub fn bounds(&self) -> Option<Bounds> {
        use LayerShape::*;
        match *self {
            Image { bounds, .. }
            | Contours { bounds, .. }
            | Arrows { bounds, .. }
            | Streamlines { bounds, .. }
            | Chart { bounds, .. } => bounds,
            _ => None,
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
