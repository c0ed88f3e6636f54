//! `circle`, `segment` and `text`: the layers that show single values.

use vortica_ir::{Attribute, LayerShape, Operand, Symbol};

use super::Painter;
use super::layers::{INK_COLOR, LINE_WIDTH, Parts};
use super::options::option;
use super::pictures::{field_part, keep_numbers, value};
use crate::diagnostic::{Checked, Report};
use crate::emit::Code;
use crate::lower::Scope;
use crate::typed::Argument;
use crate::values::convert::with_kind;
use crate::values::{F32, Shape, Type};

impl Painter<'_, '_> {
    fn inked(&mut self, shape: LayerShape, args: &[Argument]) -> Checked<Parts> {
        Ok(Parts { shape, color: self.color_or(args, None, INK_COLOR)?, count: None })
    }

    pub(super) fn circle(&mut self, centre: &Argument, args: &[Argument]) -> Checked<Parts> {
        let centre = self.point(centre)?;
        let radius = option(args, "radius").map(|radius| self.number(radius, None)).transpose()?;
        let (radius, width) = (radius.unwrap_or_else(|| self.fixed(&[0.02])), self.real_or(args, "width", LINE_WIDTH)?);
        self.inked(LayerShape::Circle { centre, radius, width }, args)
    }

    pub(super) fn segment(&mut self, start: &Argument, end: &Argument, args: &[Argument]) -> Checked<Parts> {
        let ends = [self.point(start)?, self.point(end)?];
        if ends[0].components() != ends[1].components() {
            return self.error(end.span, "a segment's ends are both vec2 or both vec3");
        }
        let width = self.real_or(args, "width", LINE_WIDTH)?;
        self.inked(LayerShape::Segment { ends, width }, args)
    }

    pub(super) fn text(&mut self, items: &[Argument], args: &[Argument]) -> Checked<Parts> {
        let (symbols, numbers) = line_of_text(self.pictures, self.scope, items)?;
        let (at, size) = (self.given_point(args, "at")?, self.real_or(args, "size", 1.0)?);
        self.inked(LayerShape::Text { symbols, numbers, at, size }, args)
    }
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
