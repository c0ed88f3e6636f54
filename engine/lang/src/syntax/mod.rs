//! Text in, a syntax tree out. Nothing here knows what a name means.

pub mod ast;
pub mod format;
pub mod lexer;
pub mod parser;
