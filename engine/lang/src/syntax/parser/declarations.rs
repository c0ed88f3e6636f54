//! What stands at the top level of a file.

use vortica_ir::EntryKind;

use super::docs::doc_above;
use super::{Parsed, Parser};
use crate::diagnostic::suggestion;
use crate::syntax::ast::{Decl, DeclKind, FormulaDecl, FunctionDecl, LayerCall, Name, ParamDecl, Parameter};
use crate::syntax::lexer::{DECLARATION_WORDS, TokenKind};

impl Parser<'_> {
    pub(super) fn declarations(&mut self) -> Vec<Decl> {
        let mut declarations = Vec::new();
        loop {
            self.skip_separators();
            if self.kind() == TokenKind::End {
                return declarations;
            }
            let start = self.span();
            let kind = self.line(Self::declaration).unwrap_or_else(DeclKind::Invalid);
            declarations.push(Decl { kind, doc: doc_above(self.text, start.start as usize), span: self.since(start) });
        }
    }

    fn declaration(&mut self) -> Parsed<DeclKind> {
        let (is_unchecked, is_each) = (self.eat_in_library("unchecked"), self.eat_in_library("each"));
        let word = self.word();
        if !DECLARATION_WORDS.contains(&word) {
            let hint = match word {
                "let" | "var" => "at the top level, write `const`, `param` or `field`".into(),
                "}" => "this `}` closes nothing".into(),
                _ => suggestion(word, DECLARATION_WORDS)
                    .unwrap_or("statements go in `on start { }` or `on frame { }`".into()),
            };
            let error = self.unexpected("a declaration").hint(hint);
            // After a misspelt word, the names were still meant to be declared.
            if self.kind() != TokenKind::End && self.tokens[self.at + 1].kind == TokenKind::Name {
                self.take();
                self.commas(|parser| parser.new_name("a name")).ok();
            }
            return Err(Box::new(error));
        }
        self.take();
        Ok(match word {
            "const" => {
                let (name, ty) = (self.new_name("the constant's name")?, self.type_annotation()?);
                self.equals()?;
                DeclKind::Const { name, ty, value: self.expressions()? }
            }
            "param" => DeclKind::Param(self.param()?),
            "field" => DeclKind::Fields(self.fields()?),
            "layout" => DeclKind::Layout(self.layout_node()?),
            "formula" => DeclKind::Formula(self.formula()?),
            "struct" => self.structure()?,
            "fn" | "kernel" => {
                let name = self.new_name("a name")?;
                DeclKind::Function(
                    FunctionDecl { is_unchecked, is_each, ..self.function(name, word == "kernel")? }.into(),
                )
            }
            "on" => self.handler()?,
            "test" => {
                let label = self.string("the test's name in quotes")?.text;
                DeclKind::Entry { kind: EntryKind::Test, label, body: self.block()? }
            }
            "use" => DeclKind::Use {
                path: self.string("a path in quotes")?,
                alias: self.eat("as").then(|| self.new_name("a name for the module")).transpose()?,
            },
            "draw" => DeclKind::Draw {
                call: self.layer_call()?,
                condition: self.eat("if").then(|| self.expression()).transpose()?,
            },
            "layer" => DeclKind::Layer {
                name: self.name("the layer's name")?,
                parts: self.braced(&["draw"], |parser| parser.expect("draw").and_then(|_| parser.layer_call()))?,
            },
            "plot" => self.plot()?,
            "light" => DeclKind::Light(self.arguments()?),
            "panel" => DeclKind::Panel(self.arguments()?),
            "setup" => DeclKind::Setup(self.block()?),
            "camera" => DeclKind::Camera(self.arguments()?),
            "view" => DeclKind::View(self.commas(Self::range_or_expression)?),
            _ => DeclKind::Background(self.expression()?),
        })
    }

    fn layer_call(&mut self) -> Parsed<LayerCall> {
        Ok(LayerCall { layer: self.name("a layer, such as `image`")?, args: self.arguments()? })
    }

    fn plot(&mut self) -> Parsed<DeclKind> {
        let (name, series) = (self.string("the plot's name in quotes")?, self.commas(Self::expression)?);
        let is_y_logarithmic = self.eat("log");
        let against = self.eat("against").then(|| self.expression()).transpose()?;
        let is_logarithmic = [against.is_some() && self.eat("log"), is_y_logarithmic];
        Ok(DeclKind::Plot { name, series, against, is_logarithmic })
    }

    fn equals(&mut self) -> Parsed<()> {
        self.expect("=").map(|_| self.skip_newline())
    }

    fn param(&mut self) -> Parsed<ParamDecl> {
        let (name, ty) = (self.new_name("the parameter's name")?, self.type_annotation()?);
        self.equals()?;
        let value = self.expression()?;
        let is_handle = self.eat("handle");
        let domain = self.eat("in").then(|| self.range_or_expression()).transpose()?;
        let logarithmic = domain.is_some() && self.eat("log");
        Ok(ParamDecl { name, ty, value, logarithmic, domain, is_handle: is_handle || self.eat("handle") })
    }

    fn formula(&mut self) -> Parsed<FormulaDecl> {
        let name = self.new_name("the formula's name")?;
        self.expect(":")
            .map_err(|error| error.hint("a formula is written as `formula apply: y[i] = A[i, j] * x[j]`"))?;
        self.skip_newline();
        let (target, adds) = (self.expression()?, self.eat_continuing("+="));
        if !adds && !self.eat_continuing("=") {
            return Err(self.unexpected("`=` or `+=`"));
        }
        Ok(FormulaDecl { name, target, adds, value: self.expression()? })
    }

    fn structure(&mut self) -> Parsed<DeclKind> {
        let name = self.new_name("the struct's name")?;
        let members = self.braced(&["field"], |parser| {
            let name = parser.name("a member's name")?;
            parser.expect(":")?;
            let ty = parser.type_expr()?;
            if parser.eat(",") || parser.at_line_end() { Ok((name, ty)) } else { Err(parser.unexpected("`,` or `}`")) }
        })?;
        Ok(DeclKind::Struct { name, members })
    }

    /// What follows the name of a function, or the first word of a closure.
    pub(super) fn function(&mut self, name: Name, is_kernel: bool) -> Parsed<FunctionDecl> {
        let params = self.bracketed("(", ")", |parser| {
            let is_const = parser.eat_in_library("const");
            let (name, ty) = (parser.name("a parameter's name")?, parser.type_annotation()?);
            Ok(Parameter { name, ty, is_const, default: parser.eat("=").then(|| parser.expression()).transpose()? })
        })?;
        let returns = self.eat("->").then(|| self.type_expr()).transpose()?;
        let (is_closure, is_each, is_unchecked) = (false, false, false);
        Ok(FunctionDecl { name, is_kernel, is_closure, is_each, is_unchecked, params, returns, body: self.block()? })
    }

    fn handler(&mut self) -> Parsed<DeclKind> {
        let (kind, label) = if self.eat("start") {
            (EntryKind::Start, "on start".into())
        } else if self.eat("frame") {
            (EntryKind::Frame, "on frame".into())
        } else if self.eat("change") {
            (EntryKind::Change, "on change".into())
        } else if self.eat("button") {
            (EntryKind::Button, self.string("the button's label in quotes")?.text)
        } else if self.eat("tool") {
            (EntryKind::Tool, self.string("the tool's name in quotes")?.text)
        } else {
            return Err(self.unexpected("`start`, `frame`, `change`, `button` or `tool`"));
        };
        Ok(DeclKind::Entry { kind, label, body: self.block()? })
    }
}
