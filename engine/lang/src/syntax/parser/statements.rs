//! Blocks and statements.

use super::{Parsed, Parser};
use crate::Diagnostic;
use crate::syntax::ast::{Binder, Block, Head, LoopWord, Name, Operator, Stmt, StmtKind, TypeExpr, TypeKind};
use crate::syntax::lexer::TokenKind;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let start = self.span();
        let stmts = self.braced(if self.is_balanced { &["const", "field"] } else { &[] }, |parser| {
            let start = parser.span();
            let kind = parser.line(Self::statement).unwrap_or_else(StmtKind::Invalid);
            Ok(Stmt { kind, span: parser.since(start) })
        })?;
        Ok(Block { stmts, span: self.since(start) })
    }

    /// Items on lines of their own between braces. A declaration at the margin is a sign of a missing brace, unless it
    /// begins with one of `own_words`.
    pub(super) fn braced<T>(
        &mut self,
        own_words: &[&str],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.expect("{")?;
        self.nested(true, |parser| {
            let mut items = Vec::new();
            loop {
                parser.skip_separators();
                if parser.eat("}") {
                    return Ok(items);
                }

                if parser.kind() == TokenKind::End
                    || (parser.starts_declaration(parser.at) && !own_words.contains(&parser.word()))
                {
                    // Back to the end of the last line, where the enclosing blocks end too.
                    parser.at -= usize::from(parser.word_at(parser.at - 1) == "\n");
                    let error = Diagnostic::new(opening, "this `{` is never closed");
                    parser.diagnostics.push(error.note(parser.span(), "a `}` is missing by here"));
                    return Ok(items);
                }
                items.push(item(parser)?);
            }
        })
    }

    fn statement(&mut self) -> Parsed<StmtKind> {
        let word = self.word();
        let has_name = self.tokens[self.at + 1].kind == TokenKind::Name;
        if has_name && matches!(word, "fn" | "kernel" | "param") {
            let error =
                Diagnostic::new(self.take(), format!("a `{word}` is declared at the top level, not in a block"));
            let hint =
                format!("in a block, write a closure: `let {} = {word}(...) {{ ... }}`", self.new_name("a name")?.text);
            return Err(Box::new(if word == "param" { error } else { error.hint(hint) }));
        } else if has_name && self.eat("field") {
            return self.fields().map(StmtKind::Fields);
        }
        if !["let", "var", "const", "for", "forall", "while", "break", "continue", "return", "assert"].contains(&word) {
            return self.assignment_or_expression();
        }
        self.take();
        Ok(match word {
            "let" => self.binding(word, Binder::Let)?,
            "var" => self.binding(word, Binder::Var)?,
            "const" => self.binding(word, Binder::Const)?,
            "for" | "forall" => {
                let serial = if self.eat_in_library("const") { LoopWord::ForConst } else { LoopWord::For };
                let word = if word == "for" { serial } else { LoopWord::Forall };
                StmtKind::For { word, head: self.head()?, body: self.block()? }
            }
            "while" => StmtKind::While { cond: self.expression()?, body: self.block()? },
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "return" => StmtKind::Return((!self.at_line_end()).then(|| self.expressions()).transpose()?),
            _ => {
                let cond = self.expression()?;
                StmtKind::Assert { cond, message: self.eat_continuing(",").then(|| self.expression()).transpose()? }
            }
        })
    }

    fn binding(&mut self, keyword: &str, binder: Binder) -> Parsed<StmtKind> {
        let typed_name = |parser: &mut Self| -> Parsed<(Name, Option<TypeExpr>)> {
            Ok((parser.new_name("a name")?, parser.type_annotation()?))
        };
        let mut names =
            if self.word() == "(" { self.bracketed("(", ")", typed_name)? } else { self.commas(typed_name)? };
        if let Some(TypeExpr { kind, span }) = self.type_annotation()? {
            match kind {
                TypeKind::Tuple(parts) if parts.len() == names.len() => {
                    names.iter_mut().zip(parts).for_each(|(name, ty)| name.1 = Some(ty));
                }
                _ => {
                    return Err(Box::new(Diagnostic::new(span, format!("expected {} types in brackets", names.len()))));
                }
            }
        }
        if !self.eat_continuing("=") {
            return Err(Box::new(self.unexpected("`=`").hint(format!("a `{keyword}` starts with a value"))));
        }
        Ok(StmtKind::Let { binder, names, value: self.expressions()? })
    }

    pub(super) fn head(&mut self) -> Parsed<Head> {
        let start = self.span();
        let names = self.commas(|parser| parser.name("a name for the index"))?;
        self.expect("in")?;
        Ok(Head { names, domains: self.commas(Self::range_or_expression)?, span: self.since(start) })
    }

    fn assignment_or_expression(&mut self) -> Parsed<StmtKind> {
        let target = self.expressions()?;
        let word = self.word();
        let op = match word.strip_suffix('=').filter(|_| self.kind() == TokenKind::Symbol) {
            Some("") => None,
            Some(op) if Operator::spelled(op).is_some() => Operator::spelled(op),
            _ => return Ok(StmtKind::Expr(target)),
        };
        self.eat_continuing(word);
        Ok(StmtKind::Assign { target, op, value: self.expressions()? })
    }
}
