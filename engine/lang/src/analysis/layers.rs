//! What can stand in a `draw`: the layers, their options and the colormaps.

use std::ops::Range;

use vortica_ir::Colormap;

use super::calls::open_call;
use super::index::Index;
use super::{Analysis, Symbol, SymbolKind};
use crate::drawing::layers::{COMMON_OPTIONS, LAYERS};
use crate::syntax::lexer::{Token, TokenKind};

/// The unnamed arguments and the doc of each.
const LAYER_DOCS: [(&str, &str, &str); 11] = [
    ("image", "grid", "A field of rank 2: scalars through a colormap, or `vec3` or `vec4` colours."),
    ("particles", "positions", "A disc for each `vec2`, or a ball for each `vec3`."),
    ("arrows", "vectors", "Arrows for a grid of `vec2`."),
    ("lines", "positions, pairs", "A line between each `ivec2` pair of positions, or else one through them all."),
    ("mesh", "positions, triangles", "A triangle for each `ivec3` of positions."),
    ("surface", "grid", "A lit sheet, from a field of rank 2 that holds heights or `vec3` positions."),
    ("volume", "grid", "A cloud, from scalars of rank 3."),
    ("isosurface", "grid", "The lit surface where scalars of rank 3 equal `level`."),
    ("circle", "centre", "The outline of one circle."),
    ("segment", "start, end", "One straight line."),
    ("text", "items", "Strings and numbers, in one line."),
];

const OPTION_DOCS: [(&str, &str); 19] = [
    ("at", "Where the text begins, in view coordinates."),
    ("blend", "`\"add\"` makes particles add their light."),
    ("box", "The part of the view that the grid covers, as `(0..1, 0..0.5)`."),
    ("color", "One colour, as `\"#ff8800\"`, or a field of colours, or of scalars for the colormap."),
    ("colorbar", "Whether a bar shows the colormap and its range."),
    ("colormap", "The name of the colours that scalars get."),
    ("count", "How many of the first elements are drawn."),
    ("density", "How opaque the greatest value is."),
    ("every", "One arrow is drawn for this many cells."),
    ("face_color", "As `color`, for each line or triangle and not for each point."),
    ("level", "The value at which the surface lies."),
    ("opacity", "From 0, which hides the layer, to 1."),
    ("radius", "In view coordinates: one number, or a field."),
    ("range", "The values at the ends of the colormap, as `0..1`. Without it, they follow the data."),
    ("scale", "What lengths or heights are multiplied by."),
    ("size", "Of the letters, where 1 is the usual."),
    ("smooth", "Whether the picture blends between cells."),
    ("width", "Of the lines, in pixels."),
    ("wireframe", "Whether the triangles' edges are shown."),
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
    let own = LAYERS.iter().find(|known| known.0 == layer).map(|known| known.3);
    own.into_iter().flat_map(|own| own.iter().chain(&COMMON_OPTIONS)).copied()
}

pub(super) fn layers() -> impl Iterator<Item = Symbol> {
    LAYER_DOCS.into_iter().map(|(name, arguments, doc)| {
        let options: String = options_of(name).map(|option| format!(", {option}:")).collect();
        Symbol {
            doc: doc.into(),
            ..Symbol::new(name, SymbolKind::Function, format!("draw {name}({arguments}{options})"))
        }
    })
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
    pub(super) fn ends_with_draw(&self, tokens: &[Token]) -> bool {
        let is_first = |token: &Token| token.range.start == 0 || self.text[..token.range.start].ends_with('\n');
        tokens.last().is_some_and(|token| self.text[token.range.clone()] == *"draw" && is_first(token))
    }

    /// Those of a layer, if one of its later arguments begins after these tokens.
    pub(super) fn options_after(&self, tokens: &[Token]) -> Vec<Symbol> {
        let call = open_call(self.text, tokens).filter(|call| {
            let is_begun = tokens[call.argument..].iter().any(|token| token.kind != TokenKind::Newline);
            call.earlier_arguments > 0 && !is_begun && self.ends_with_draw(&tokens[..call.callee])
        });
        call.into_iter()
            .flat_map(|call| options_of(&self.text[tokens[call.callee].range.clone()]))
            .map(option)
            .collect()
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
        assert_eq!(LAYER_DOCS.map(|layer| layer.0), LAYERS.map(|layer| layer.0));
        LAYERS.iter().flat_map(|layer| options_of(layer.0)).for_each(|name| assert_ne!(option(name).doc, "", "{name}"));
    }
}
