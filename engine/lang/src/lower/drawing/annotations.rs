//! `circle`, `segment` and `text`: the layers that show single values.

use vortica_ir::{Attribute, LayerShape, Operand, Symbol};

use super::Painter;
use super::layers::{INK_COLOR, LINE_WIDTH, Parts};
use super::options::{field_part, option};
use crate::ast::{Arg, Expr};
use crate::lower::{Checked, Lowerer};
use crate::types::{F32, Shape, Type};

impl<'a> Painter<'_, 'a> {
    fn inked(&mut self, shape: LayerShape, args: &'a [Arg]) -> Checked<Parts> {
        Ok(Parts { shape, color: self.color_or(args, None, INK_COLOR)?, count: None })
    }

    pub(super) fn circle(&mut self, centre: &'a Expr, args: &'a [Arg]) -> Checked<Parts> {
        let centre = self.point(centre)?;
        let radius = option(args, "radius").map(|radius| self.number(radius, None)).transpose()?;
        let (radius, width) = (radius.unwrap_or_else(|| self.fixed(&[0.02])), self.real_or(args, "width", LINE_WIDTH)?);
        self.inked(LayerShape::Circle { centre, radius, width }, args)
    }

    pub(super) fn segment(&mut self, start: &'a Expr, end: &'a Expr, args: &'a [Arg]) -> Checked<Parts> {
        let ends = [self.point(start)?, self.point(end)?];
        if ends[0].components() != ends[1].components() {
            return self.lowerer.error(end.span, "a segment's ends are both vec2 or both vec3");
        }
        let width = self.real_or(args, "width", LINE_WIDTH)?;
        self.inked(LayerShape::Segment { ends, width }, args)
    }

    pub(super) fn text(&mut self, items: &'a [Arg], args: &'a [Arg]) -> Checked<Parts> {
        let (symbols, numbers) = self.in_other_body(|lowerer| lowerer.line_of_text(items))?;
        let (at, size) = (self.given_point(args, "at")?, self.real_or(args, "size", 1.0)?);
        self.inked(LayerShape::Text { symbols, numbers, at, size }, args)
    }
}

impl<'a> Lowerer<'a> {
    /// Spaces part the items, as in `print`. The numbers go to a hidden field.
    fn line_of_text(&mut self, items: &'a [Arg]) -> Checked<(Vec<Symbol>, Option<Attribute>)> {
        let (mut symbols, mut numbers) = (Vec::new(), Vec::<Operand>::new());
        let letters = |text: &str| text.chars().map(Symbol::Letter).collect::<Vec<_>>();
        for Arg { value: item, .. } in items {
            let (value, code) = self.without_effects("draw", item.span, |this| this.data_or_text(item))?;
            self.body.out.extend(code.insts);
            symbols.extend(letters(if symbols.is_empty() { "" } else { " " }));
            match (&value.ty, value.ty.number()) {
                (Type::Text(text), _) => symbols.extend(letters(text)),
                (_, Some((shape @ (Shape::Single | Shape::Vector(_)), scalar))) if !scalar.is_complex => {
                    for (k, number) in self.with_kind(&value, F32, true, item.span)?.operands().enumerate() {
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
                    return self
                        .error(item.span, format!("expected a string, a number or a vector, but this is {other}"));
                }
            }
            if symbols.len() > Symbol::MAX_IN_A_LINE {
                let message = format!("a line of text holds at most {} letters and numbers", Symbol::MAX_IN_A_LINE);
                return self.error(item.span, message);
            }
        }
        let kept = (!numbers.is_empty()).then(|| self.keep_numbers(&numbers, items[0].value.span));
        Ok((symbols, kept.as_ref().and_then(field_part).map(Attribute::Field)))
    }
}
