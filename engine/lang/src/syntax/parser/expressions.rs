//! Expressions, with Python's precedence.

use super::types::size_count;
use super::{Parsed, Parser, literals};
use crate::Diagnostic;
use crate::syntax::ast::{Arg, Block, Expr, ExprKind, FunctionDecl, Name, Operator, Prefix, Range, Stmt, StmtKind};
use crate::syntax::lexer::TokenKind;

const SUM_LEVEL: u8 = 5;
/// How many tokens ahead `vec<` is followed to see whether it starts a type.
const MAX_TYPE_TOKENS: usize = 64;

/// How tightly an operator between comparisons and prefixes binds.
fn level(op: Operator) -> Option<u8> {
    use Operator::*;
    match op {
        Or => Some(1),
        Xor => Some(2),
        And => Some(3),
        Shl | Shr => Some(4),
        Add | Sub => Some(SUM_LEVEL),
        Mul | Div | FloorDiv | Mod | MatMul => Some(6),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(self.newlines_count, |parser| {
            parser.logical("or", ExprKind::Or, |parser| parser.logical("and", ExprKind::And, Self::negation))
        })
    }

    /// One expression, or several that make a tuple.
    pub(super) fn expressions(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut parts = self.commas(Self::expression)?;
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            Expr { kind: ExprKind::Tuple(parts), span: self.since(start) }
        })
    }

    pub(super) fn range_or_expression(&mut self) -> Parsed<Expr> {
        self.range(false)
    }

    /// A range, or else an expression. One that `is_slice` may leave out its ends.
    fn range(&mut self, is_slice: bool) -> Parsed<Expr> {
        let (first, starts_open) = (self.span(), is_slice && matches!(self.word(), ".." | "..="));
        let start = (!starts_open).then(|| self.expression()).transpose()?;
        let includes_end = self.eat_continuing("..=");
        if !includes_end && !self.eat_continuing("..") {
            return Ok(start.expect("only a range starts with dots"));
        }
        let is_step = self.word() == "by" && !matches!(self.word_at(self.position() + 1), "," | "]" | "by");
        let ends_open = is_slice && !includes_end && (matches!(self.word(), "," | "]") || is_step);
        let end = (!ends_open).then(|| self.expression()).transpose()?;
        let step = self.eat("by").then(|| self.expression()).transpose()?;
        Ok(Expr { span: self.since(first), kind: ExprKind::Range(Box::new(Range { start, end, includes_end, step })) })
    }

    /// An expression with no shift or comparison outside brackets, as `>` would end a type.
    pub(super) fn sum(&mut self) -> Parsed<Expr> {
        self.binary(SUM_LEVEL)
    }

    fn logical(
        &mut self,
        word: &str,
        join: fn(Box<Expr>, Box<Expr>) -> ExprKind,
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let mut left = operand(self)?;
        while self.eat_continuing(word) {
            self.deepen()?;
            let right = operand(self)?;
            left = Expr { span: left.span.to(right.span), kind: join(Box::new(left), Box::new(right)) };
        }
        Ok(left)
    }

    fn prefixed(&mut self, prefix: Prefix, operand: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let start = self.take();
        let operand = self.nested(self.newlines_count, operand)?;
        Ok(Expr { span: self.since(start), kind: ExprKind::Prefix(prefix, Box::new(operand)) })
    }

    fn operator(&self) -> Option<Operator> {
        (self.kind() == TokenKind::Symbol).then(|| Operator::spelled(self.word()))?
    }

    fn negation(&mut self) -> Parsed<Expr> {
        if self.word() == "not" {
            return self.prefixed(Prefix::Not, Self::negation);
        }
        let first = self.binary(0)?;
        let mut rest = Vec::new();
        while let Some(op) = self.operator().filter(|op| op.is_comparison()) {
            self.eat_continuing(op.spelling());
            self.deepen()?;
            rest.push((op, self.binary(0)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expr { span: self.since(first.span), kind: ExprKind::Comparisons(Box::new(first), rest) })
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.span();
        let mut left = self.unary()?;
        while let Some((op, level)) = self.operator().and_then(|op| Some((op, level(op).filter(|&l| l >= lowest)?))) {
            self.eat_continuing(op.spelling());
            self.deepen()?;
            let right = self.nested(self.newlines_count, |parser| parser.binary(level + 1))?;
            left = Expr { span: self.since(start), kind: ExprKind::Binary(op, Box::new(left), Box::new(right)) };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        match self.word() {
            "-" => return self.prefixed(Prefix::Minus, Self::unary),
            "+" => return self.prefixed(Prefix::Plus, Self::unary),
            "~" => return self.prefixed(Prefix::Invert, Self::unary),
            _ => {}
        }
        let start = self.span();
        let base = self.postfix()?;
        if !self.eat_continuing("**") {
            return Ok(base);
        }
        let exponent = self.nested(self.newlines_count, Self::unary)?;
        Ok(Expr { span: self.since(start), kind: ExprKind::Binary(Operator::Pow, Box::new(base), Box::new(exponent)) })
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut expr = Expr { kind: self.primary()?, span: self.since(start) };
        loop {
            let kind = match self.word() {
                "[" => ExprKind::Index(Box::new(expr), self.bracketed("[", "]", |parser| parser.range(true))?),
                "." => {
                    self.take();
                    ExprKind::Member(Box::new(expr), self.name("a member's name")?)
                }
                "(" if matches!(
                    expr.kind,
                    ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Call(..) | ExprKind::Closure(_)
                ) =>
                {
                    ExprKind::Call(Box::new(expr), self.arguments()?)
                }
                _ => return Ok(expr),
            };
            self.deepen()?;
            expr = Expr { kind, span: self.since(start) };
        }
    }

    fn primary(&mut self) -> Parsed<ExprKind> {
        match (self.kind(), self.word()) {
            (TokenKind::Number, written) => literals::number(written, self.take()),
            (TokenKind::Text, _) => Ok(ExprKind::Text(self.string("a string")?.text)),
            (TokenKind::Name, _) if self.is_at_constructor() => {
                Ok(ExprKind::Construct(self.type_expr()?, self.arguments()?))
            }
            (TokenKind::Name, _) => Ok(ExprKind::Name(self.name("a name")?.text)),
            (_, word @ ("fn" | "kernel")) if self.word_at(self.position() + 1) == "(" => {
                let name = Name { text: "closure".into(), span: self.take() };
                Ok(ExprKind::Closure(
                    FunctionDecl { is_closure: true, ..self.function(name, word == "kernel")? }.into(),
                ))
            }
            (_, word @ ("true" | "false")) => Ok(ExprKind::Bool(self.eat(word) && word == "true")),
            (_, "if") => self.conditional(),
            (_, "(") => {
                let mut parts = self.bracketed("(", ")", Self::range_or_expression)?;
                Ok(if parts.len() == 1 { parts.remove(0).kind } else { ExprKind::Tuple(parts) })
            }
            (_, "[") => self.array(),
            _ => Err(self.unexpected("a value")),
        }
    }

    fn array(&mut self) -> Parsed<ExprKind> {
        let (mut head, mut count) = (None, None);
        let mut items = self.bracketed("[", "]", |parser| {
            let item = parser.expression()?;
            if parser.eat("for") {
                head = Some(parser.head()?);
            } else if parser.eat(";") {
                count = Some(parser.expression()?);
            }
            Ok(item)
        })?;
        match head {
            None if let Some(count) = count => match items.len() {
                1 => Ok(ExprKind::Repeat(Box::new(items.remove(0)), Box::new(count))),
                _ => Err(Box::new(Diagnostic::new(count.span, "an array of copies has one item before `;`"))),
            },
            None => Ok(ExprKind::Array(items)),
            Some(head) if items.len() == 1 => Ok(ExprKind::Comprehension(Box::new(items.remove(0)), Box::new(head))),
            Some(head) => Err(Box::new(Diagnostic::new(head.span, "a comprehension has one item before `for`"))),
        }
    }

    /// Whether `vec<` or the like starts a type that `(` follows, and so is no comparison.
    fn is_at_constructor(&self) -> bool {
        let at = self.position();
        if size_count(self.word()).is_none() || self.word_at(at + 1) != "<" {
            return false;
        }
        let (mut angles, mut brackets) = (0, 0);
        for position in (at + 1..).take(MAX_TYPE_TOKENS) {
            match self.word_at(position) {
                "(" | "[" => brackets += 1,
                ")" | "]" if brackets > 0 => brackets -= 1,
                _ if brackets > 0 => {}
                "<" => angles += 1,
                closing @ (">" | ">>") => angles -= closing.len() as i32,
                "" | ")" | "]" | "{" | "}" | ";" | "=" | "\n" | "and" | "or" | "==" | "!=" | "<=" | ">=" => {
                    return false;
                }
                _ => {}
            }
            if angles <= 0 {
                return angles == 0 && self.word_at(position + 1) == "(";
            }
        }
        false
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Arg>> {
        self.bracketed("(", ")", |parser| {
            let after = parser.word_at(parser.position() + 1);
            if parser.kind() == TokenKind::Name && after == "=" {
                let error = Diagnostic::new(parser.span(), "a named argument takes `:`, not `=`");
                return Err(Box::new(error.hint(format!("write `{}: ...`", parser.word()))));
            }
            let name = (after == ":").then(|| parser.name("an argument's name")).transpose()?;
            parser.eat(":");
            Ok(Arg { name, value: parser.range_or_expression()? })
        })
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        self.take();
        let cond = Box::new(self.expression()?);
        let then = self.block()?;
        if self.word_at(self.at + 1) == "else" {
            self.skip_newline();
        }
        let otherwise = match self.eat("else") {
            true if self.word() == "if" => {
                let start = self.span();
                let kind = self.nested(self.newlines_count, Self::conditional)?;
                let span = self.since(start);
                Some(Block { stmts: vec![Stmt { kind: StmtKind::Expr(Expr { kind, span }), span }], span })
            }
            true => Some(self.block()?),
            false if self.word() == "elif" => return Err(Box::new(self.unexpected("`else`").hint("write `else if`"))),
            false => None,
        };
        Ok(ExprKind::If { cond, then, otherwise })
    }
}
