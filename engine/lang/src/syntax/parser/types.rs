//! Types as they are written: those of values, those of fields with their options, and layouts.

use super::{Parsed, Parser};
use crate::Diagnostic;
use crate::syntax::ast::{
    Edge, Expr, ExprKind, FieldsDecl, Format, LayoutChild, LayoutNode, Levels, NodeWord, TypeExpr, TypeKind,
};

/// How many sizes a type takes in angle brackets, before its optional element type.
pub(super) fn size_count(name: &str) -> Option<usize> {
    ["complex", "vec", "mat"].iter().position(|generic| *generic == name)
}

impl Parser<'_> {
    pub(super) fn fields(&mut self) -> Parsed<FieldsDecl> {
        let names = self.commas(|parser| parser.new_name("the field's name"))?;
        self.expect(":").map_err(|error| error.hint("a field has a type, as in `field u: f32[N, N]`"))?;
        let element = self.type_expr()?;
        let shape = if self.word() == "[" { self.bracketed("[", "]", Self::expression)? } else { Vec::new() };
        let mut decl =
            FieldsDecl { names, element, shape, edges: Vec::new(), format: None, capacity: None, source: None };
        let mut order = None;
        while !self.at_line_end() {
            let (start, word) = (self.span(), self.word());
            let is_repeated = match word {
                "from" | "capacity" | "order" => match (self.take(), word).1 {
                    "from" => decl.source.replace(self.string("a path in quotes")?).is_some(),
                    "capacity" => decl.capacity.replace(self.expression()?).is_some(),
                    _ => order.replace((self.bracketed("(", ")", Self::expression)?, self.since(start))).is_some(),
                },
                "format" | "csr" | "csc" | "dcsr" | "csf" => decl.format.replace(self.format()?).is_some(),
                _ => !std::mem::replace(&mut decl.edges, self.commas(|parser| Ok((parser.edge()?, parser.take())))?)
                    .is_empty(),
            };
            if is_repeated {
                let error = Diagnostic::new(start, format!("`{word}` comes after an option of the same kind"));
                return Err(Box::new(error.hint("give each once; edge rules for several axes are parted by commas")));
            }
        }
        match (&mut decl.format, order, &decl.capacity) {
            (None, Some((_, span)), _) | (None, None, &Some(Expr { span, .. })) => Err(Box::new(
                Diagnostic::new(span, "this is an option of a sparse tensor")
                    .hint("give the field a format, such as `csr`"),
            )),
            (format, order, _) => {
                format.iter_mut().zip(order).for_each(|(format, order)| format.order = Some(order));
                Ok(decl)
            }
        }
    }

    fn edge(&self) -> Parsed<Edge> {
        match self.word() {
            "wrap" => Ok(Edge::Wrap),
            "clamp" => Ok(Edge::Clamp),
            "zero" => Ok(Edge::Zero),
            _ => Err(self.unexpected("`wrap`, `clamp`, `zero`, a format, `from` or the end of the line")),
        }
    }

    fn format(&mut self) -> Parsed<Format> {
        let (word, start) = (self.word(), self.take());
        let level = |parser: &mut Self| match parser.word() {
            word @ ("dense" | "sparse") => Ok(parser.eat(word) && word == "sparse"),
            _ => Err(parser.unexpected("`dense` or `sparse`")),
        };
        let levels = match word {
            "csf" => Levels::AllSparse,
            "format" => Levels::Listed { is_sparse: self.bracketed("(", ")", level)?, is_reversed: false },
            _ => Levels::Listed { is_sparse: vec![word == "dcsr", true], is_reversed: word == "csc" },
        };
        Ok(Format { levels, order: None, span: self.since(start) })
    }

    pub(super) fn layout_node(&mut self) -> Parsed<LayoutNode> {
        let word = match self.word() {
            "dense" => NodeWord::Dense,
            "bitmasked" => NodeWord::Bitmasked,
            "pointer" => NodeWord::Pointer,
            "dynamic" => NodeWord::Dynamic,
            _ => return Err(self.unexpected("a node, such as `dense(i: N)`")),
        };
        let start = self.take();
        let axes = self.bracketed("(", ")", |parser| {
            let name = parser.name("an axis, such as `i: N`")?;
            parser.expect(":")?;
            Ok((name, parser.expression()?))
        })?;
        let span = self.since(start);
        let capacity = self.eat("capacity").then(|| self.expression()).transpose()?;
        let children = self.braced(&["field"], |parser| match parser.eat("field") {
            true => parser.fields().map(LayoutChild::Fields),
            false => parser.layout_node().map(LayoutChild::Node),
        })?;
        Ok(LayoutNode { word, capacity, axes, children, span })
    }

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
                    _ if self.word() == "." => self.path_type(Expr { kind: ExprKind::Name(name), span: start })?,
                    _ => TypeKind::Named(name),
                }
            }
        };
        Ok(TypeExpr { kind, span: self.since(start) })
    }

    pub(super) fn type_annotation(&mut self) -> Parsed<Option<TypeExpr>> {
        self.eat(":").then(|| self.type_expr()).transpose()
    }

    fn path_type(&mut self, mut path: Expr) -> Parsed<TypeKind> {
        while self.eat(".") {
            self.deepen()?;
            let member = self.name("a struct's name")?;
            path = Expr { span: path.span.to(member.span), kind: ExprKind::Member(Box::new(path), member) };
        }
        Ok(TypeKind::Path(Box::new(path)))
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
