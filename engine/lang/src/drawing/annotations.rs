//! The layers that explain a picture: `circle`, `segment`, `text`, `axes` and `chart`.

use vortica_ir::{Attribute, Drawing, LayerShape, Operand, Symbol};

use super::Painter;
use super::layers::{LINE_WIDTH, Parts, Written};
use super::options::option;
use super::pictures::{field_part, keep_numbers, value};
use crate::diagnostic::{Checked, Report, suggestion};
use crate::emit::Code;
use crate::lower::Scope;
use crate::typed::Argument;
use crate::values::convert::with_kind;
use crate::values::{F32, Shape, Type};

fn inked(painter: &mut Painter, shape: LayerShape, args: &[Argument]) -> Checked<Parts> {
    Ok(Parts::whole(shape, painter.color_or(args, None, Drawing::INKS[0])?))
}

pub(super) fn circle(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let centre = painter.point(&unnamed[0])?;
    let radius = option(args, "radius").map(|radius| painter.number(radius, None)).transpose()?;
    let (radius, width) =
        (radius.unwrap_or_else(|| painter.fixed(&[0.02])), painter.real_or(args, "width", LINE_WIDTH)?);
    inked(painter, LayerShape::Circle { centre, radius, width }, args)
}

pub(super) fn segment(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let ends = [painter.point(&unnamed[0])?, painter.point(&unnamed[1])?];
    if ends[0].components() != ends[1].components() {
        return painter.error(unnamed[1].span, "a segment's ends are both vec2 or both vec3");
    }
    let width = painter.real_or(args, "width", LINE_WIDTH)?;
    inked(painter, LayerShape::Segment { ends, width }, args)
}

pub(super) fn text(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let (symbols, numbers) = line_of_text(painter.pictures, painter.scope, unnamed)?;
    let (at, size) = (option(args, "at").map(|at| painter.point(at)).transpose()?, painter.real_or(args, "size", 1.0)?);
    inked(painter, LayerShape::Text { symbols, numbers, at, size }, args)
}

/// The host lays these out, so their colour cannot come from a field.
fn figure(painter: &mut Painter, shape: LayerShape, args: &[Argument]) -> Checked<Parts> {
    let given = option(args, "color").map(|color| painter.one_color(color, "the ink")).transpose()?;
    Ok(Parts::whole(shape, given.map_or_else(|| painter.ink(), |color| Attribute::Fixed(color.into()))))
}

pub(super) fn axes(painter: &mut Painter, Written { args, .. }: Written) -> Checked<Parts> {
    if let Some(z) = option(args, "z").filter(|_| !painter.group.is_3d) {
        return painter.error(z.span, "a 2D view has no z axis");
    }
    let [x, y, z] =
        ["x", "y", "z"].map(|axis| option(args, axis).map_or(Ok("".into()), |it| painter.string(it, "title")));
    let shape = LayerShape::Axes { titles: [x?, y?, z?], size: painter.real_or(args, "size", 1.0)? };
    figure(painter, shape, args)
}

pub(super) fn chart(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let name = painter.string(&unnamed[0], "plot's name")?;
    let Some(plot) = painter.plot_names.iter().position(|&known| known == name) else {
        let hint = suggestion(&name, painter.plot_names.iter().copied());
        let hint = hint.unwrap_or_else(|| format!("declare it, as `plot {name:?} total`"));
        return painter.error_with_hint(unnamed[0].span, format!("no plot is called {name:?}"), hint);
    };
    let shape = LayerShape::Chart { plot, bounds: painter.given_box(args)?, size: painter.real_or(args, "size", 1.0)? };
    figure(painter, shape, args)
}

/// Spaces part the items, as in `print`. The numbers go to a hidden field.
fn line_of_text(code: &mut Code, scope: &Scope, items: &[Argument]) -> Checked<(Vec<Symbol>, Option<Attribute>)> {
    let (mut symbols, mut numbers) = (Vec::new(), Vec::<Operand>::new());
    let letters = |text: &str| text.chars().map(Symbol::Letter).collect::<Vec<_>>();
    for item in items {
        let value = value(code, scope, "draw", item)?;
        symbols.extend(letters(if symbols.is_empty() { "" } else { " " }));
        match (&value.ty, value.ty.number()) {
            (Type::Text(text), _) => symbols.extend(letters(text)),
            (_, Some((shape @ (Shape::Single | Shape::Vector(_)), scalar))) if !scalar.is_complex => {
                for (k, number) in with_kind(code, &value, F32, true, item.span)?.operands().enumerate() {
                    symbols.extend(letters(if k > 0 {
                        ", "
                    } else if shape == Shape::Single {
                        ""
                    } else {
                        "("
                    }));
                    symbols.push(Symbol::Number(numbers.len() as u32));
                    numbers.push(number);
                }
                symbols.extend(letters(if shape == Shape::Single { "" } else { ")" }));
            }
            (other, _) => {
                return code.error(item.span, format!("expected a string, a number or a vector, but this is {other}"));
            }
        }
        if symbols.len() > Symbol::MAX_IN_A_LINE {
            let message = format!("a line of text holds at most {} letters and numbers", Symbol::MAX_IN_A_LINE);
            return code.error(item.span, message);
        }
    }
    let kept = (!numbers.is_empty()).then(|| keep_numbers(code, &numbers, items[0].span));
    Ok((symbols, kept.as_ref().and_then(field_part).map(Attribute::Field)))
}
