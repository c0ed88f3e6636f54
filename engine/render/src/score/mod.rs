//! The passes of a picture as data, which a player carries out: `gpu` on the desktop, and `painter.js` in a web page.
//!
//! The desktop composes a score for each picture, in which every number is known. A page has one score for all its
//! pictures, whose numbers are formulas of the settings, the size and the camera.

mod numbers;
mod vectors;

use std::ops::Range;
use std::rc::Rc;

use serde::{Serialize, Serializer};
use vortica_shaders::Shader;

pub use self::numbers::{Formula, Num, with_formulas};
pub use self::vectors::{Area, Vector};

/// An instance of a single quad would leave most of a vertex shader's lanes idle.
pub const QUADS_PER_INSTANCE: u16 = 1024;
pub const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

#[derive(Serialize)]
pub struct Score {
    pub formulas: Vec<Formula>,
    /// Each is carried out if its flag holds.
    pub commands: Vec<(Num, Command)>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Command {
    /// Zeroes the first bytes.
    Clear {
        buffer: Buffer,
        bytes: Num,
    },
    Copy {
        from: Texture,
        to: Texture,
    },
    Dispatch {
        program: Program,
        shader: Named,
        entry: &'static str,
        workgroups: Vector<3>,
    },
    Paint {
        onto: Onto,
        calls: Vec<Call>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Named(pub Shader);

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

/// What a pass paints on.
#[derive(Clone, Serialize)]
pub struct Onto {
    pub colors: Vec<Texture>,
    pub depths: Option<Texture>,
    pub resolved: Option<Texture>,
    /// A pass that clears, and that replaces colours, clears the depths too.
    pub clear: Option<Vector<4>>,
    pub blend: Blend,
    pub area: Area,
}

impl Onto {
    /// They start clear.
    pub fn fresh(colors: &[Texture], blend: Blend) -> Onto {
        Onto { clear: Some(Vector::splat(0)), ..Onto::kept(colors, blend) }
    }

    pub fn kept(colors: &[Texture], blend: Blend) -> Onto {
        Onto { colors: colors.into(), depths: None, resolved: None, clear: None, blend, area: Area::ALL }
    }
}

/// Only a pass that replaces colours writes depth too.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Blend {
    Replace,
    /// Of premultiplied light.
    Over,
    Add,
}

/// One draw call.
#[derive(Clone, Serialize)]
pub struct Call {
    pub when: Num,
    pub step: Step,
    pub geometry: Geometry,
    pub program: Program,
    pub area: Area,
}

impl Call {
    /// Group 1 is the step's own, and group 2 the sun's.
    pub fn binding(mut self, group: usize, bindings: &[Binding]) -> Call {
        self.program.groups[group] = bindings.into();
        self
    }

    pub fn within(self, area: Area) -> Call {
        Call { area, ..self }
    }

    pub fn only_if(self, flag: Num) -> Call {
        Call { when: self.when & flag, ..self }
    }
}

/// One way of painting. With no name for a fragment shader, it gives only depth.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Step {
    pub shader: Named,
    pub vertex: &'static str,
    pub fragment: &'static str,
}

impl Step {
    pub const fn new(shader: Shader, vertex: &'static str, fragment: &'static str) -> Step {
        Step { shader: Named(shader), vertex, fragment }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "kind", content = "count", rename_all = "camelCase")]
pub enum Geometry {
    Quads(Num),
    Triangles(Num),
}

/// What a shader is given.
#[derive(Clone, Serialize)]
pub struct Program {
    /// Its `override`s, but for some that are false.
    pub constants: Vec<(&'static str, Num)>,
    /// Each in order from binding 0. An empty one is not bound.
    pub groups: [Vec<Binding>; 3],
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "camelCase")]
pub enum Binding {
    Texture(Texture),
    /// Voxels that a compute shader writes.
    Store(Texture),
    /// Bilinear if the flag holds, and else of the nearest texel.
    Sampler(Num),
    Comparison,
    Uniform(Rc<Uniform>),
    Reads(Buffer),
    Writes(Buffer),
}

impl Binding {
    pub const BILINEAR: Binding = Binding::Sampler(Num::ONE);
}

#[derive(Default, Serialize)]
pub struct Uniform {
    pub words: Vec<u32>,
    /// The positions of the words that the player must work out.
    pub open: Vec<(usize, Encoding, Num)>,
    pub found: Vec<Found>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Encoding {
    Float,
    Whole,
    /// The bits of a float, changed so that they sort as it does.
    Key,
}

impl Encoding {
    pub fn word(self, value: f64) -> u32 {
        match (self, (value as f32).to_bits()) {
            (Encoding::Float, bits) => bits,
            (Encoding::Whole, _) => value as u32,
            (Encoding::Key, bits) if bits >> 31 == 1 => !bits,
            (Encoding::Key, bits) => bits | 1 << 31,
        }
    }
}

/// Some bytes of a uniform that the device has worked out. They are at the end of the buffer.
#[derive(Clone, Serialize)]
pub struct Found {
    pub buffer: Buffer,
    pub bytes: Range<u32>,
}

/// What a resource is for, and a number that tells apart those that a panel needs at the same time.
pub type Purpose = (&'static str, Num);

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Buffer {
    /// Nothing in it lasts from one picture, or one panel, to the next.
    Pooled {
        purpose: Purpose,
        bytes: Num,
    },
    Lasting {
        purpose: Purpose,
        bytes: Num,
    },
    /// The one that the field lies in.
    Field {
        field: u32,
    },
    /// It is only in a score of one picture.
    Filled {
        bytes: Vec<u8>,
    },
}

#[derive(Clone, Copy, Serialize)]
pub struct Texture {
    pub kind: TextureKind,
    pub purpose: Purpose,
    pub size: Vector<3>,
    /// Of this view of it.
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TextureKind {
    Plain,
    /// With [`Texture::SAMPLES`].
    Multisampled,
    /// For a compute shader to fill.
    Voxels,
    /// It holds a picture, and has a view of [`Format::Encoded`] and one of [`Format::Light`].
    Sheet,
    /// The sheet that the player is asked to paint.
    Target,
    Colormaps,
    /// The letters of the label of the layer that its purpose numbers, in [`Texture::ATLAS_COLUMNS`].
    Atlas,
}

impl Texture {
    /// Every adapter has this count. `geometry.wgsl` knows it too.
    pub const SAMPLES: u32 = 4;
    pub const ATLAS_COLUMNS: u32 = 16;

    pub fn new<const N: usize>(kind: TextureKind, name: &'static str, size: Vector<N>, format: Format) -> Texture {
        Texture { kind, purpose: (name, Num::ZERO), size: size.resized(1), format }
    }

    /// To render to.
    pub fn plain(name: &'static str, size: Vector<2>, format: Format) -> Texture {
        Texture::new(TextureKind::Plain, name, size, format)
    }

    pub fn multisampled(name: &'static str, size: Vector<2>, format: Format) -> Texture {
        Texture::new(TextureKind::Multisampled, name, size, format)
    }

    pub fn voxels(name: &'static str, sides: Vector<3>) -> Texture {
        Texture::new(TextureKind::Voxels, name, sides, Format::Halves)
    }

    /// As it blends in linear light.
    pub fn sheet(name: &'static str, size: Vector<2>) -> Texture {
        Texture::new(TextureKind::Sheet, name, size, Format::Light)
    }

    pub fn numbered(self, number: impl Into<Num>) -> Texture {
        Texture { purpose: (self.purpose.0, number.into()), ..self }
    }

    /// Of a sheet. Writing to this view spares a software rasteriser two conversions.
    pub fn encoded(self) -> Texture {
        Texture { format: Format::Encoded, ..self }
    }

    /// Unless the flag holds, a single texel stands in for it.
    pub fn only_if(self, flag: Num) -> Texture {
        Texture { size: self.size.if_else(flag, 1), ..self }
    }
}

/// They are stored under WebGPU's names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub enum Format {
    #[serde(rename = "rgba8unorm")]
    Encoded,
    #[serde(rename = "rgba8unorm-srgb")]
    Light,
    #[serde(rename = "rgba16float")]
    Halves,
    #[serde(rename = "rg32float")]
    TwoFloats,
    #[serde(rename = "depth32float")]
    Depth,
    #[serde(rename = "r8unorm")]
    Coverage,
}
