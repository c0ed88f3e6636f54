//! Types as they are written.

use super::{Parsed, Parser};
use crate::ast::{TypeExpr, TypeKind};

/// How many sizes a type takes in angle brackets, before its optional element type.
pub(super) fn size_count(name: &str) -> Option<usize> {
    ["complex", "vec", "mat"].iter().position(|generic| *generic == name)
}

impl Parser<'_> {
    pub(super) fn type_expr(&mut self) -> Parsed<TypeExpr> {
        let start = self.span();
        let kind = match self.word() {
            "(" => {
                let mut parts = self.bracketed("(", ")", Self::type_expr)?;
                if parts.len() == 1 { parts.remove(0).kind } else { TypeKind::Tuple(parts) }
            }
            "[" => self.nested(false, Self::array_type)?,
            _ => {
                let name = self.name("a type")?.text;
                match size_count(&name) {
                    Some(sizes) if self.eat("<") => self.nested(false, |parser| parser.generic_type(sizes))?,
                    _ => TypeKind::Named(name),
                }
            }
        };
        Ok(TypeExpr { kind, span: self.since(start) })
    }

    pub(super) fn type_annotation(&mut self) -> Parsed<Option<TypeExpr>> {
        self.eat(":").then(|| self.type_expr()).transpose()
    }

    fn array_type(&mut self) -> Parsed<TypeKind> {
        self.take();
        let element = self.type_expr()?;
        self.expect(";")?;
        let length = self.expression()?;
        self.expect("]")?;
        Ok(TypeKind::Array(Box::new(element), Box::new(length)))
    }

    fn generic_type(&mut self, count: usize) -> Parsed<TypeKind> {
        let mut sizes = Vec::new();
        for k in 0..count {
            if k > 0 {
                self.expect(",")?;
            }
            sizes.push(self.sum()?);
        }
        let element = (count == 0 || self.eat(",")).then(|| self.type_expr().map(Box::new)).transpose()?;
        match self.word() {
            ">" => drop(self.take()),
            ">>" | ">=" | ">>=" => {
                self.skip_newline();
                self.tokens[self.at].range.start += 1;
                self.taken_end = self.tokens[self.at].range.start;
            }
            _ => return Err(self.unexpected("`>`")),
        }
        Ok(TypeKind::Generic { sizes, element })
    }
}
