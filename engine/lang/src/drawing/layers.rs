//! The layers that show fields.

use vortica_ir::{Attribute, Colormap, Layer, LayerShape, SparseOp, Ty};

use super::Painter;
use super::options::{Subject, Wanted, option};
use super::pictures::{field_part, keep};
use crate::diagnostic::{Checked, Report, suggestion};
use crate::emit::sparse::sparse;
use crate::syntax::ast::Name;
use crate::typed::Argument;
use crate::values::Value;

pub const COMMON_OPTIONS: [&str; 4] = ["colormap", "range", "colorbar", "opacity"];
const SOLID_COLOR: [f32; 3] = [0.55, 0.78, 1.0];
pub(super) const INK_COLOR: [f32; 3] = [0.94, 0.95, 0.97];
pub(super) const LINE_WIDTH: f32 = 1.5;

const POSITIONS: Wanted = Wanted { rank: 1, sizes: &[2, 3], is_index: false, described: "vec2 or vec3" };
const PAIRS: Wanted = Wanted { rank: 1, sizes: &[2], is_index: true, described: "ivec2" };
const TRIANGLES: Wanted = Wanted { rank: 1, sizes: &[3], is_index: true, described: "ivec3" };
const PIXELS: Wanted = Wanted { rank: 2, sizes: &[1, 3, 4], is_index: false, described: "scalars, vec3 or vec4" };
const VECTORS: Wanted = Wanted { rank: 2, sizes: &[2], is_index: false, described: "vec2" };
const SHEET: Wanted = Wanted { rank: 2, sizes: &[1, 3], is_index: false, described: "heights or vec3" };
const VOXELS: Wanted = Wanted { rank: 3, sizes: &[1], is_index: false, described: "scalars" };

/// A layer's name, how many unnamed arguments it takes at least and at most, what they are, and its own options.
type Signature = (&'static str, [usize; 2], &'static str, &'static [&'static str]);

pub const LAYERS: [Signature; 11] = [
    ("image", [1, 1], "a field", &["smooth", "box"]),
    ("particles", [1, 1], "a field", &["radius", "color", "count", "blend"]),
    ("arrows", [1, 1], "a field", &["color", "every", "scale", "box"]),
    ("lines", [1, 2], "positions", &["color", "face_color", "width", "count"]),
    ("mesh", [2, 2], "positions and triangles", &["color", "face_color", "wireframe", "count"]),
    ("surface", [1, 1], "a field", &["color", "scale"]),
    ("volume", [1, 1], "a field", &["density"]),
    ("isosurface", [1, 1], "a field", &["color", "level"]),
    ("circle", [1, 1], "its centre", &["color", "radius", "width"]),
    ("segment", [2, 2], "its two ends", &["color", "width"]),
    ("text", [1, usize::MAX], "strings and numbers", &["color", "at", "size"]),
];

/// What differs between kinds of layer.
pub(super) struct Parts {
    pub shape: LayerShape,
    pub color: Attribute,
    pub count: Option<Attribute>,
}

impl Painter<'_, '_> {
    pub(super) fn layer(&mut self, layer: &Name, args: &[Argument], condition: Option<&Argument>) -> Checked<Layer> {
        let Some(&(name, [least, most], wanted, own)) = LAYERS.iter().find(|known| known.0 == layer.text) else {
            let names = LAYERS.map(|known| known.0);
            let hint = suggestion(&layer.text, names).unwrap_or_else(|| format!("there are {}", names.join(", ")));
            return self.error_with_hint(layer.span, format!("no layer is called `{}`", layer.text), hint);
        };
        if args.iter().take_while(|arg| arg.name.is_none()).count() < least {
            return self.error(layer.span, format!("`{name}` takes {wanted} first"));
        }
        let unnamed = self.check_options(layer, args, most, &[own, &COMMON_OPTIONS].concat())?;
        let (first, second) = (&unnamed[0], unnamed.get(1));
        let Parts { shape, color, count } = match name {
            "image" => self.image(first, args),
            "particles" => self.particles(first, args),
            "arrows" => self.arrows(first, args),
            "lines" => self.lines(first, second, args),
            "mesh" => self.mesh(first, &unnamed[1], args),
            "surface" => self.surface(first, args),
            "volume" => self.volume(first, args),
            "isosurface" => self.isosurface(first, args),
            "circle" => self.circle(first, args),
            "segment" => self.segment(first, &unnamed[1], args),
            _ => self.text(unnamed, args),
        }?;
        let colormap =
            option(args, "colormap").map(|name| self.named(name, "colormap", &Colormap::NAMED)).transpose()?;
        Ok(Layer {
            shape,
            visible: self.flag(condition, true)?,
            color,
            is_colored_by_element: option(args, "face_color").is_some(),
            colormap: colormap.unwrap_or_default(),
            range: option(args, "range").map(|range| self.range(range)).transpose()?,
            has_colorbar: self.flag(option(args, "colorbar"), matches!(name, "image" | "volume"))?,
            opacity: self.real_or(args, "opacity", 1.0)?,
            count,
        })
    }

    pub(super) fn color_or(
        &mut self,
        args: &[Argument],
        shape: Option<&[u32]>,
        default: [f32; 3],
    ) -> Checked<Attribute> {
        match option(args, "color") {
            Some(color) => self.color(color, shape, &[1, 3, 4]),
            None => Ok(self.fixed(&default)),
        }
    }

    fn vertex_or_face_color(&mut self, args: &[Argument], vertices: &[u32], faces: &[u32]) -> Checked<Attribute> {
        match (option(args, "color"), option(args, "face_color")) {
            (Some(_), Some(second)) => self.error(second.span, "give `color` or `face_color`, not both"),
            (_, Some(color)) => self.color(color, Some(faces), &[1, 3, 4]),
            (_, None) => self.color_or(args, Some(vertices), SOLID_COLOR),
        }
    }

    /// Of a list, its length is drawn unless a count is given.
    fn count(&mut self, args: &[Argument], counted: &Subject, written: &Argument) -> Checked<Option<Attribute>> {
        let is_list = |&field: &_| self.pictures.unit.type_of(field).is_some_and(|field| field.is_list());
        match (option(args, "count"), counted.data.field().filter(is_list)) {
            (Some(count), _) => self.number(count, None).map(Some),
            (None, Some(list)) => {
                let length = Value::typed(Ty::I32, sparse(self.pictures, SparseOp::Length, list, &[]));
                Ok(field_part(&keep(self.pictures, length, written.span)?).map(Attribute::Field))
            }
            (None, None) => Ok(None),
        }
    }

    fn image(&mut self, grid: &Argument, args: &[Argument]) -> Checked<Parts> {
        let color = self.subject(grid, &PIXELS)?.data;
        let shape =
            LayerShape::Image { bounds: self.given_box(args)?, smooth: self.flag(option(args, "smooth"), true)? };
        Ok(Parts { shape, color, count: None })
    }

    fn particles(&mut self, written: &Argument, args: &[Argument]) -> Checked<Parts> {
        let positions = self.subject(written, &POSITIONS)?;
        let radius = option(args, "radius").map(|radius| self.number(radius, Some(&positions.shape))).transpose();
        let color = self.color_or(args, Some(&positions.shape), SOLID_COLOR);
        let count = self.count(args, &positions, written)?;
        let additive = option(args, "blend")
            .map_or(Ok(false), |blend| self.named(blend, "blend", &[("normal", false), ("add", true)]))?;
        let radius = radius?.unwrap_or_else(|| self.fixed(&[0.004]));
        Ok(Parts { shape: LayerShape::Particles { positions: positions.data, radius, additive }, color: color?, count })
    }

    fn arrows(&mut self, grid: &Argument, args: &[Argument]) -> Checked<Parts> {
        let grid = self.subject(grid, &VECTORS)?;
        let (every, scale) = (self.given_real(args, "every")?, self.given_real(args, "scale")?);
        let shape = LayerShape::Arrows { vectors: grid.data, every, scale, bounds: self.given_box(args)? };
        Ok(Parts { shape, color: self.color_or(args, Some(&grid.shape), INK_COLOR)?, count: None })
    }

    fn lines(&mut self, points: &Argument, indices: Option<&Argument>, args: &[Argument]) -> Checked<Parts> {
        let positions = self.subject(points, &POSITIONS)?;
        let pairs = indices.map(|pairs| self.subject(pairs, &PAIRS)).transpose()?;
        let faces = pairs.as_ref().map_or(positions.shape[0] - 1, |pairs| pairs.shape[0]);
        let color = self.vertex_or_face_color(args, &positions.shape, &[faces])?;
        let count = self.count(args, pairs.as_ref().unwrap_or(&positions), points)?;
        let (pairs, width) = (pairs.map(|pairs| pairs.data), self.real_or(args, "width", LINE_WIDTH)?);
        Ok(Parts { shape: LayerShape::Lines { positions: positions.data, pairs, width }, color, count })
    }

    fn mesh(&mut self, points: &Argument, indices: &Argument, args: &[Argument]) -> Checked<Parts> {
        let (positions, triangles) = (self.subject(points, &POSITIONS)?, self.subject(indices, &TRIANGLES)?);
        let color = self.vertex_or_face_color(args, &positions.shape, &triangles.shape)?;
        let (count, wireframe) = (self.count(args, &triangles, indices)?, self.flag(option(args, "wireframe"), false)?);
        Ok(Parts {
            shape: LayerShape::Mesh { positions: positions.data, triangles: triangles.data, wireframe },
            color,
            count,
        })
    }

    fn surface(&mut self, grid: &Argument, args: &[Argument]) -> Checked<Parts> {
        let grid = self.subject(grid, &SHEET)?;
        let color = match option(args, "color") {
            None if grid.data.components() == 1 => grid.data.clone(),
            _ => self.color_or(args, Some(&grid.shape), SOLID_COLOR)?,
        };
        Ok(Parts {
            shape: LayerShape::Surface { grid: grid.data, scale: self.real_or(args, "scale", 1.0)? },
            color,
            count: None,
        })
    }

    fn volume(&mut self, grid: &Argument, args: &[Argument]) -> Checked<Parts> {
        let color = self.subject(grid, &VOXELS)?.data;
        Ok(Parts { shape: LayerShape::Volume { density: self.real_or(args, "density", 20.0)? }, color, count: None })
    }

    fn isosurface(&mut self, grid: &Argument, args: &[Argument]) -> Checked<Parts> {
        let grid = self.subject(grid, &VOXELS)?;
        let (color, level) = (self.color_or(args, Some(&grid.shape), SOLID_COLOR)?, self.real_or(args, "level", 0.5)?);
        Ok(Parts { shape: LayerShape::Isosurface { grid: grid.data, level }, color, count: None })
    }
}
