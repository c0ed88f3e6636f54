//! `print`.

use vortica_ir::{Inst, Operand, Piece, SiteKind, Span, Ty};

use super::Code;
use crate::diagnostic::{Checked, Report};
use crate::values::convert::settle;
use crate::values::width::{closed, is_wide};
use crate::values::{Atom, Shape, Type, Value};

/// The most numbers in one printed line.
const MAX_PRINTED_VALUES: usize = 256;

pub fn print(code: &mut Code, values: &[Value], span: Span) -> Checked<Value> {
    let values =
        code.each(
            values,
            |code, value| if value.has_choice() { settle(code, value.clone(), span) } else { Ok(value.clone()) },
        )?;
    if values.iter().any(|value| value.ty.is_open()) {
        let is_wide = is_wide(code, &values);
        let [wide, narrow] =
            [Ty::F64, Ty::F32].map(|ty| values.iter().map(|value| closed(code, value, ty)).collect::<Vec<_>>());
        return code.branch(is_wide, span, |code| print(code, &wide, span), |code| print(code, &narrow, span));
    }
    let mut line = Line::default();
    for (k, value) in values.iter().enumerate() {
        line.text(if k > 0 { " " } else { "" });
        line.value(value);
    }
    if line.values.len() > MAX_PRINTED_VALUES {
        return code.error(span, format!("one `print` shows at most {MAX_PRINTED_VALUES} numbers"));
    }
    let site = code.site(span, line.pieces, SiteKind::Plain);
    code.when_reached(Inst::Print { site, values: line.values });
    Ok(Value::nothing())
}

/// A printed line. Values look as a scene would write them.
#[derive(Default)]
struct Line {
    pieces: Vec<Piece>,
    values: Vec<Operand>,
}

impl Line {
    fn text(&mut self, text: &str) {
        self.pieces.push(Piece::Text(text.into()));
    }

    fn list(&mut self, open: &str, items: impl IntoIterator<Item = (String, Value)>, close: &str) {
        self.text(open);
        for (k, (label, item)) in items.into_iter().enumerate() {
            self.text(&format!("{}{label}", if k > 0 { ", " } else { "" }));
            self.value(&item);
        }
        self.text(close);
    }

    fn value(&mut self, value: &Value) {
        let plain = |items: Vec<Value>| items.into_iter().map(|item| (String::new(), item));
        let constructor = format!("{}(", value.ty);
        match (&value.ty, value.atoms.first()) {
            (Type::Text(text), _) => self.text(text),
            (Type::Number(Shape::Single, scalar), _) if scalar.is_complex => {
                let (re, im) = value.re_im();
                self.list(&constructor, plain([re].into_iter().chain(im).collect()), ")");
            }
            (Type::Number(Shape::Single, _), Some(Atom::Int(number))) => self.text(&number.to_string()),
            (Type::Number(Shape::Single, _), Some(Atom::Real(number))) => self.text(&format!("{number:?}")),
            (Type::Number(Shape::Single, scalar), _) => {
                self.pieces.push(Piece::Value(scalar.kind.settled()));
                self.values.push(value.operand());
            }
            (Type::Number(..), _) => self.list(&constructor, plain(value.components()), ")"),
            (Type::Struct(structure), _) => {
                self.list(
                    &constructor,
                    structure.members.iter().map(|(name, _)| format!("{name}: ")).zip(value.parts()),
                    ")",
                );
            }
            (Type::Array(..), _) => self.list("[", plain(value.parts()), "]"),
            _ => self.list("(", plain(value.parts()), ")"),
        }
    }
}
