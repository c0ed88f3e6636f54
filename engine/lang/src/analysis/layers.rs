//! What can stand in a `draw`: the layers, their options and the colormaps.

use std::ops::Range;

use vortica_ir::Colormap;

use super::calls::open_call;
use super::index::Index;
use super::{Analysis, Symbol, SymbolKind};
use crate::drawing::layers::{CAMERA_OPTIONS, LAYERS, LIGHT_OPTIONS, PANEL_OPTIONS};
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::lexer::{Token, TokenKind};

/// The unnamed arguments and the doc of each.
const LAYER_DOCS: [(&str, &str, &str); LAYERS.len()] = [
    ("image", "grid", "A field of rank 2: scalars through a colormap, or `vec3` or `vec4` colours."),
    ("slice", "grid", "An unlit cut through a field of rank 3, in exactly the colours of its colour bar."),
    ("contours", "grid", "Lines along which scalars of rank 2 equal each of some levels."),
    ("particles", "positions", "A disc for each `vec2`, or a ball for each `vec3`."),
    ("liquid", "positions", "Particles as one smooth, clear body."),
    ("trails", "positions", "Where particles have been in the last frames."),
    ("arrows", "vectors", "Arrows for a grid of `vec2` or `vec3`. `arrows(x, v)` draws one at each position."),
    ("streamlines", "vectors", "Lines that follow a grid of `vec2` or `vec3`."),
    ("lines", "positions, pairs", "A line between each `ivec2` pair of positions, or else one through them all."),
    ("mesh", "positions, triangles", "A triangle for each `ivec3` of positions."),
    ("surface", "grid", "A lit sheet, from a field of rank 2 that holds heights or `vec3` positions."),
    ("volume", "grid", "A cloud, from scalars of rank 3."),
    ("isosurface", "grid", "The lit surface where scalars of rank 3 equal `level`."),
    ("ground", "", "A floor under the view, on which shadows fall."),
    ("circle", "centre", "The outline of one circle."),
    ("segment", "start, end", "One straight line."),
    ("text", "items", "Strings and numbers, in one line."),
    ("axes", "", "Ticks, numbers and titles around the view."),
    ("chart", "name", "The `plot` of that name, inside the picture."),
];

const OPTION_DOCS: &[(&str, &str)] = &[
    ("across", "About how many lines lie side by side. It is a constant."),
    ("ambient", "How strongly the sky lights what the sun does not reach, where 1 is the usual."),
    ("at", "The middle of a text, the share of its axis at which a slice lies, or the height of the ground."),
    ("axis", "The one that the slice lies across: 0, 1 or 2."),
    ("blend", "`\"add\"` makes particles add their light."),
    ("box", "The part of the view that it covers, as `(0..1, 0..0.5)`. For a panel, the part of the picture."),
    ("color", "One colour, as `\"#ff8800\"`, or a field of colours, or of scalars for the colormap."),
    ("colorbar", "Whether a bar shows the colormap and its range. A string gives the bar that title, and ticks."),
    ("colormap", "The name of the colours that scalars get."),
    ("count", "How many of the first elements are drawn."),
    ("density", "How quickly it dims the light that crosses it."),
    ("direction", "The way toward the sun, as a `vec3`."),
    ("every", "One arrow is drawn for this many cells."),
    ("face_color", "As `color`, for each line or triangle and not for each point."),
    ("fov", "The angle from the bottom of the picture to its top, in degrees."),
    ("frame", "Makes this a camera key: the camera is here at that frame, and moves smoothly between its keys."),
    ("glow", "The share of its colour that it gives off by itself, from 0 to 1."),
    ("length", "How many frames a trail reaches back. It is a constant."),
    ("level", "The value at which the surface lies."),
    ("levels", "How many lines there are, or an array of their values."),
    ("lit", "Whether light and shadow change its colours."),
    ("log", "Whether the colormap is logarithmic."),
    ("metal", "From 0, for paint or plastic, to 1, for bare metal."),
    ("opacity", "From 0, which hides the layer, to 1."),
    ("position", "Where the eye is."),
    ("radius", "In view coordinates: one number, or a field."),
    ("range", "The values at the ends of the colormap, as `0..1`. Without it, they follow the data."),
    ("roughness", "From 0, which mirrors the sky, to 1, which is matt."),
    ("scale", "What lengths or heights are multiplied by."),
    ("seeds", "A field or an array of the points that lines pass through."),
    ("shadows", "Whether the sun casts shadows."),
    ("size", "Of the letters, where 1 is the usual."),
    ("sky", "The colour of the sky, which shows where the scene has no `background`."),
    ("smooth", "Whether the picture blends between cells, or a mesh's light between its triangles."),
    ("softness", "The width of the sun, in degrees. A wider one casts softer shadows."),
    ("strength", "Of the sun, where 1 is the usual."),
    ("target", "The point that the camera looks at, and turns around."),
    ("width", "Of the lines, in pixels."),
    ("wireframe", "Whether the triangles' edges are shown."),
    ("x", "The title of the x axis."),
    ("y", "The title of the y axis."),
    ("z", "The title of the z axis."),
];

/// In the order of [`Colormap::NAMED`].
const COLORMAP_DOCS: [&str; Colormap::NAMED.len()] = [
    "From violet through green to yellow, evenly brighter. It is the default.",
    "From black through red to yellow, like glowing metal.",
    "From black through purple to cream.",
    "A rainbow, which shows small differences.",
    "From blue through grey to red, for values on both sides of zero.",
    "It ends as it begins, for angles and phases.",
    "From black to white.",
];

fn options_of(layer: &str) -> impl Iterator<Item = &'static str> + use<> {
    LAYERS.iter().find(|known| known.name == layer).map(|known| known.options()).into_iter().flatten()
}

fn options_of_declaration(word: &str) -> &'static [&'static str] {
    match word {
        "camera" => &CAMERA_OPTIONS,
        "light" => &LIGHT_OPTIONS,
        "panel" => &PANEL_OPTIONS,
        _ => &[],
    }
}

pub(super) fn layers() -> impl Iterator<Item = Symbol> {
    LAYER_DOCS.into_iter().map(|(name, arguments, doc)| {
        let options: String = options_of(name).map(|option| format!(", {option}:")).collect();
        Symbol {
            doc: doc.into(),
            ..Symbol::new(
                name,
                SymbolKind::Function,
                format!("draw {name}({})", (arguments.to_owned() + &options).trim_start_matches(", ")),
            )
        }
    })
}

pub(super) fn declared(declaration: &Decl) -> Option<Symbol> {
    let DeclKind::Layer { name, .. } = &declaration.kind else { return None };
    let symbol = Symbol::new(&name.text, SymbolKind::Function, format!("draw {}()", name.text));
    Some(Symbol { doc: declaration.doc.clone(), definition: Some(name.span), ..symbol })
}

fn option(name: &str) -> Symbol {
    let doc = OPTION_DOCS.iter().find(|known| known.0 == name).map_or("", |known| known.1);
    Symbol { doc: doc.into(), ..Symbol::new(name, SymbolKind::Option, format!("{name}:")) }
}

pub(super) fn colormaps() -> impl Iterator<Item = Symbol> {
    let symbol = |((name, _), doc): ((&str, _), &str)| Symbol {
        doc: doc.into(),
        ..Symbol::new(name, SymbolKind::Colormap, format!("colormap: {name:?}"))
    };
    Colormap::NAMED.into_iter().zip(COLORMAP_DOCS).map(symbol)
}

impl Analysis<'_> {
    fn begins_line(&self, token: &Token) -> bool {
        token.range.start == 0 || self.text[..token.range.start].ends_with('\n')
    }

    pub(super) fn ends_with_draw(&self, tokens: &[Token]) -> bool {
        // Inside a `layer` it is indented.
        let is_first =
            |token: &Token| self.text[..token.range.start].rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
        tokens.last().is_some_and(|token| self.text[token.range.clone()] == *"draw" && is_first(token))
    }

    /// Those of a layer or a declaration, if an argument that may have a name begins after these tokens.
    pub(super) fn options_after(&self, tokens: &[Token]) -> Vec<Symbol> {
        let is_begun = |argument: usize| tokens[argument..].iter().any(|token| token.kind != TokenKind::Newline);
        let Some(call) = open_call(self.text, tokens).filter(|call| !is_begun(call.argument)) else {
            return Vec::new();
        };
        let name = &self.text[tokens[call.callee].range.clone()];
        let takes_no_data = LAYER_DOCS.iter().any(|&(layer, arguments, _)| layer == name && arguments.is_empty());
        if self.begins_line(&tokens[call.callee]) {
            options_of_declaration(name).iter().copied().map(option).collect()
        } else if (call.earlier_arguments > 0 || takes_no_data) && self.ends_with_draw(&tokens[..call.callee]) {
            options_of(name).map(option).collect()
        } else {
            Vec::new()
        }
    }

    /// The word in the string after `colormap:`, if `offset` is in it. The string need not be closed.
    pub(super) fn colormap_at(&self, index: &Index, offset: usize) -> Option<Range<usize>> {
        let earlier = &index.tokens[..index.tokens.partition_point(|token| token.range.start < offset)];
        let ["colormap", ":", string] = earlier.last_chunk()?.each_ref().map(|it| &self.text[it.range.clone()]) else {
            return None;
        };
        let (name, start) = (string.strip_prefix('"')?, earlier.last()?.range.start + 1);
        let end = start + name.find(|c: char| !c.is_alphanumeric()).unwrap_or(name.len());
        (offset <= end).then_some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layer_and_option_has_a_doc() {
        assert_eq!(LAYER_DOCS.map(|layer| layer.0), LAYERS.map(|layer| layer.name));
        let others = ["camera", "light", "panel"].into_iter().flat_map(options_of_declaration).copied();
        LAYERS
            .iter()
            .flat_map(|layer| layer.options())
            .chain(others)
            .for_each(|name| assert_ne!(option(name).doc, "", "{name}"));
    }
}
