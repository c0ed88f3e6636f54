//! Dragging a number in the text to change it.

use std::ops::Range;

use egui::{CursorIcon, Id, Rect, Sense, Ui};
use vortica_services::lexer::{self, TokenKind};

/// For one step of the last digit.
const POINTS_A_STEP: f32 = 5.0;

#[derive(Default)]
pub struct NumberDrag(Option<Grabbed>);

struct Grabbed {
    /// As it was when the drag began.
    written: String,
    /// Where it is now.
    range: Range<usize>,
    rect: Rect,
    points: f32,
}

impl NumberDrag {
    /// `pointed` is a number that may be grabbed. Returns whether the text changed.
    pub fn show(&mut self, ui: &Ui, text: &mut String, pointed: Option<(Range<usize>, Rect)>) -> bool {
        let id = Id::unique("dragged number");
        if !ui.ctx().is_being_dragged(id) {
            self.0 = pointed.map(|(digits, rect)| {
                let range = with_sign(text, digits);
                Grabbed { written: text[range.clone()].into(), range, rect, points: 0.0 }
            });
        }
        let Some(grabbed) = &mut self.0 else { return false };
        let response =
            ui.interact(grabbed.rect, id, Sense::DRAG).on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        grabbed.points += response.drag_delta().x;
        let Some(new) =
            stepped(&grabbed.written, (grabbed.points / POINTS_A_STEP) as i64).filter(|_| response.dragged())
        else {
            return false;
        };
        if text.get(grabbed.range.clone()).is_none_or(|now| now == new) {
            return false;
        }
        text.replace_range(grabbed.range.clone(), &new);
        grabbed.range.end = grabbed.range.start + new.len();
        true
    }
}

/// A minus belongs to the number unless it subtracts.
fn with_sign(text: &str, digits: Range<usize>) -> Range<usize> {
    let Some(before) = text[..digits.start].strip_suffix('-') else { return digits };
    let is_operand = |token: &lexer::Token| {
        matches!(token.kind, TokenKind::Name | TokenKind::Number) || matches!(&before[token.range.clone()], ")" | "]")
    };
    let subtracts = lexer::tokens(before).iter().rev().nth(1).is_some_and(is_operand);
    digits.start - usize::from(!subtracts)..digits.end
}

/// It keeps its decimals and its exponent, and so its type.
fn stepped(written: &str, steps: i64) -> Option<String> {
    let (mantissa, exponent) = written.split_at(written.find(['e', 'E', 'j']).unwrap_or(written.len()));
    let value: f64 = mantissa.replace('_', "").parse().ok()?;
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len().max(1));
    // A single small digit would be too coarse a step.
    let decimals = decimals + usize::from(decimals > 0 && value.abs() * 10f64.powi(decimals as i32) < 10.0);
    let moved = value + steps as f64 * 10f64.powi(-(decimals as i32));
    let moved = if moved.abs() < 0.5 * 10f64.powi(-(decimals as i32)) { 0.0 } else { moved };
    Some(if steps == 0 { written.into() } else { format!("{moved:.decimals$}{exponent}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_its_form() {
        let cases =
            [("12", -15, "-3"), ("0.25", 3, "0.28"), ("0.2", 1, "0.21"), ("2.5e-3", 5, "3.0e-3"), ("-0.1", 10, "0.00")];
        cases.iter().for_each(|&(written, steps, moved)| assert_eq!(stepped(written, steps).unwrap(), moved));
        assert_eq!(stepped("0xff", 1), None);
        assert_eq!([with_sign("a = -1", 5..6), with_sign("a[0]-1", 5..6)], [4..6, 5..6]);
    }
}
