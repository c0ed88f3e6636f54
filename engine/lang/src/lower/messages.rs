//! What a running scene says: faults and `print`.

use vortica_ir::{BinaryOp, Inst, Operand, Piece, Site, SiteId, Span, Ty, UnaryOp};

use super::{Checked, Lowerer};
use crate::ast::Expr;
use crate::types::{Shape, Type};
use crate::value::{Atom, Value};

/// The most numbers in one printed line.
const MAX_PRINTED_VALUES: usize = 256;

impl<'a> Lowerer<'a> {
    pub(super) fn site(&mut self, span: Span, pieces: Vec<Piece>) -> SiteId {
        self.intern(Site { span: self.scene_span(span), pieces, kind: vortica_ir::SiteKind::Plain })
    }

    /// Names a launch by its kernel and, if the library starts it, by the computation that the scene called.
    pub(super) fn launch_site(&mut self, span: Span) -> SiteId {
        let own = self.body.frames.iter().rposition(|frame| !frame.is_library).expect("the entry point is the scene's");
        let word = |name: &str| name.trim_start_matches('_').to_string();
        let operation = self.body.frames.get(own + 1).map(|frame| word(frame.name));
        self.intern(Site {
            span: self.scene_span(span),
            pieces: vec![Piece::Text(self.body.frames[own].name.into())],
            kind: operation.map_or(vortica_ir::SiteKind::Plain, |label| vortica_ir::SiteKind::Step { label }),
        })
    }

    pub(super) fn intern(&mut self, site: Site) -> SiteId {
        *self.sites.entry(site).or_insert_with_key(|site| {
            self.module.sites.push(site.clone());
            SiteId(self.module.sites.len() as u32 - 1)
        })
    }

    /// A fault unless `holds`. Each `{}` in the template shows one of the values.
    pub(super) fn check_template(&mut self, holds: Operand, template: &str, values: &[Operand], span: Span) {
        if holds == Operand::TRUE || self.body.flow.live == Operand::FALSE {
            return;
        }
        let site = self.site(span, self.pieces(template, values));
        let out = &mut self.body.out;
        let holds = match out.unary(UnaryOp::Not, self.body.flow.live) {
            Operand::FALSE => holds,
            is_skipped => out.binary(BinaryOp::Or, holds, is_skipped),
        };
        out.push(Inst::Check { holds, site, values: values.to_vec() });
    }

    pub(super) fn pieces(&self, template: &str, values: &[Operand]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (k, text) in template.splitn(values.len() + 1, "{}").enumerate() {
            pieces.push(Piece::Text(text.into()));
            pieces.extend(values.get(k).map(|&value| Piece::Value(self.body.out.ty(value))));
        }
        pieces
    }

    pub(super) fn check_text(&mut self, holds: Operand, text: &str, span: Span) {
        self.check_template(holds, text, &[], span);
    }

    pub(super) fn assertion(&mut self, cond: &'a Expr, reason: Option<&'a Expr>, span: Span) -> Checked<()> {
        let holds = self.condition(cond);
        let reason = reason.map(|reason| self.text(reason, "an assertion's reason")).transpose()?;
        let text = reason.map_or("assertion failed".into(), |reason| format!("assertion failed: {reason}"));
        self.check_text(holds?, &text, span);
        Ok(())
    }

    pub(super) fn print(&mut self, values: &[Value], span: Span) -> Checked<Value> {
        self.needs_kernel("`print`", span)?;
        let values =
            self.each(values, |this, value| match value.atoms.iter().any(|atom| matches!(atom, Atom::Choice(_))) {
                true => this.settle(value.clone(), span),
                false => Ok(value.clone()),
            })?;
        if values.iter().any(|value| value.ty.is_open()) {
            let is_wide = self.is_wide(&values);
            let [wide, narrow] =
                [Ty::F64, Ty::F32].map(|ty| values.iter().map(|value| self.closed(value, ty)).collect::<Vec<_>>());
            return self.branch(is_wide, span, |this| this.print(&wide, span), |this| this.print(&narrow, span));
        }
        let mut line = Line::default();
        for (k, value) in values.iter().enumerate() {
            line.text(if k > 0 { " " } else { "" });
            line.value(value);
        }
        if line.values.len() > MAX_PRINTED_VALUES {
            return self.error(span, format!("one `print` shows at most {MAX_PRINTED_VALUES} numbers"));
        }
        let site = self.site(span, line.pieces);
        self.when_reached(Inst::Print { site, values: line.values });
        Ok(Value::nothing())
    }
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
