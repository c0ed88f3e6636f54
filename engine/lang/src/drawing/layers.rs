//! The layers that there are, and the options that they share.

use vortica_ir::{Attribute, Colormap, Finish, Layer, LayerShape, Setting, Span};

pub use super::framing::{CAMERA_OPTIONS, LIGHT_OPTIONS, PANEL_OPTIONS};
use super::options::option;
use super::pictures::given;
use super::{Painter, annotations, bodies, flows, grids, trails};
use crate::diagnostic::{Checked, Report, suggestion};
use crate::syntax::ast::Name;
use crate::typed::Argument;
use crate::values::Type;

const COLORMAP_OPTIONS: [&str; 4] = ["colormap", "range", "log", "colorbar"];
pub(super) const SOLID_COLOR: [f32; 3] = [0.55, 0.78, 1.0];
pub(super) const LINE_WIDTH: f32 = 1.5;

/// The arguments of a `draw`.
#[derive(Clone, Copy)]
pub(super) struct Written<'p> {
    /// The first ones, which have no names.
    pub unnamed: &'p [Argument],
    pub args: &'p [Argument],
    pub span: Span,
}

/// What differs between kinds of layer.
pub(super) struct Parts {
    pub shape: LayerShape,
    pub color: Attribute,
    pub count: Option<Attribute>,
}

impl Parts {
    pub fn whole(shape: LayerShape, color: Attribute) -> Parts {
        Parts { shape, color, count: None }
    }
}

type Reader = for<'p> fn(&mut Painter<'_, 'p, '_>, Written<'p>) -> Checked<Parts>;

pub struct Signature {
    pub name: &'static str,
    /// How many unnamed arguments it takes at least and at most, and what they are.
    unnamed: ([usize; 2], &'static str),
    /// Parted by spaces.
    own_options: &'static str,
    read: Reader,
}

impl Signature {
    pub fn options(&self) -> impl Iterator<Item = &'static str> + use<> {
        let has_data = !matches!(self.name, "axes" | "chart" | "ground");
        self.own_options.split(' ').chain(COLORMAP_OPTIONS.into_iter().filter(move |_| has_data)).chain(["opacity"])
    }
}

const fn layer(name: &'static str, unnamed: ([usize; 2], &'static str), own: &'static str, read: Reader) -> Signature {
    Signature { name, unnamed, own_options: own, read }
}

const FIELD: ([usize; 2], &str) = ([1, 1], "a field");
const NOTHING: ([usize; 2], &str) = ([0, 0], "");

pub const LAYERS: [Signature; 19] = [
    layer("image", FIELD, "smooth box", grids::image),
    layer("slice", FIELD, "axis at smooth", grids::slice),
    layer("contours", FIELD, "levels color width box", grids::contours),
    layer("particles", FIELD, "radius color count blend lit roughness metal", bodies::particles),
    layer("liquid", FIELD, "radius color count density", bodies::liquid),
    layer("trails", FIELD, "length color count width", trails::layer),
    layer("arrows", ([1, 2], "a field"), "color every scale box count", flows::arrows),
    layer("streamlines", FIELD, "seeds across color width box", flows::streamlines),
    layer("lines", ([1, 2], "positions"), "color face_color width count", bodies::lines),
    layer(
        "mesh",
        ([2, 2], "positions and triangles"),
        "color face_color wireframe smooth count lit roughness metal",
        bodies::mesh,
    ),
    layer("surface", FIELD, "color scale lit roughness metal", grids::surface),
    layer("volume", FIELD, "density color glow lit", grids::volume),
    layer("isosurface", FIELD, "color level lit roughness metal", grids::isosurface),
    layer("ground", NOTHING, "at color lit roughness metal", bodies::ground),
    layer("circle", ([1, 1], "its centre"), "color radius width lit roughness metal", annotations::circle),
    layer("segment", ([2, 2], "its two ends"), "color width", annotations::segment),
    layer("text", ([1, usize::MAX], "strings and numbers"), "color at size", annotations::text),
    layer("axes", NOTHING, "x y z color size", annotations::axes),
    layer("chart", ([1, 1], "the name of a plot"), "box color size", annotations::chart),
];

pub(super) fn read<'p>(
    painter: &mut Painter<'_, 'p, '_>,
    name: &Name,
    args: &'p [Argument],
    condition: Option<&Argument>,
) -> Checked<Layer> {
    let Some(signature) = LAYERS.iter().find(|known| known.name == name.text) else {
        let names = LAYERS.map(|known| known.name);
        let hint = suggestion(&name.text, names).unwrap_or_else(|| format!("there are {}", names.join(", ")));
        return painter.error_with_hint(name.span, format!("no layer is called `{}`", name.text), hint);
    };
    let (([least, most], wanted), options) = (signature.unnamed, signature.options().collect::<Vec<_>>());
    if args.iter().take_while(|arg| arg.name.is_none()).count() < least {
        return painter.error(name.span, format!("`{}` takes {wanted} first", name.text));
    }
    let unnamed = painter.check_options(name, args, most, &options)?;
    let Parts { shape, color, count } = (signature.read)(painter, Written { unnamed, args, span: name.span })?;
    let colormap = option(args, "colormap").map(|it| painter.named(it, "colormap", &Colormap::NAMED)).transpose()?;
    let (has_colorbar, colorbar_title) = colorbar(painter, args, &shape)?;
    Ok(Layer {
        finish: (shape.is_3d() && options.contains(&"lit")).then(|| finish(painter, args, &shape)).transpose()?,
        shape,
        visible: painter.flag(condition, true)?,
        color,
        is_colored_by_element: option(args, "face_color").is_some(),
        colormap: colormap.unwrap_or_default(),
        range: option(args, "range").map(|range| painter.range(range)).transpose()?,
        is_logarithmic: painter.flag(option(args, "log"), false)?,
        has_colorbar,
        colorbar_title,
        opacity: painter.real_or(args, "opacity", 1.0)?,
        count,
    })
    .and_then(|layer| check_logarithmic_range(painter, &layer, args).map(|()| layer))
}

fn colorbar(painter: &mut Painter, args: &[Argument], shape: &LayerShape) -> Checked<(Setting, Option<String>)> {
    let arg = option(args, "colorbar");
    match arg {
        Some(title) if matches!(given(painter, title)?.place.ty(), Type::Text(_)) => {
            Ok((painter.output(true), Some(painter.string(title, "title")?)))
        }
        _ => {
            use LayerShape::{Image, Slice, Volume};
            Ok((painter.flag(arg, matches!(shape, Image { .. } | Slice { .. } | Volume { tint: None, .. }))?, None))
        }
    }
}

fn finish(painter: &mut Painter, args: &[Argument], shape: &LayerShape) -> Checked<Finish> {
    let roughness = if matches!(shape, LayerShape::Ground { .. }) { 0.9 } else { 0.45 };
    Ok(Finish {
        is_lit: painter.flag(option(args, "lit"), true)?,
        roughness: painter.real_or(args, "roughness", roughness)?,
        metal: painter.real_or(args, "metal", 0.0)?,
    })
}

/// As far as constants show it.
fn check_logarithmic_range(painter: &mut Painter, layer: &Layer, args: &[Argument]) -> Checked<()> {
    let known = |setting: Setting| painter.outputs[setting.0].constant().map(|it| it.as_f64());
    let reaches_zero = layer.range.iter().flatten().any(|&end| known(end).is_some_and(|end| end <= 0.0));
    match option(args, "range") {
        Some(range) if reaches_zero && known(layer.is_logarithmic) == Some(1.0) => {
            painter.error(range.span, "with `log: true`, both ends of the range must be above zero")
        }
        _ => Ok(()),
    }
}
