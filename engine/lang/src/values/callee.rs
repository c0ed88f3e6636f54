//! The type of a function that is passed as a value. Which function it is, is always known when compiling.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use super::Type;
use crate::library::LIBRARY;
use crate::syntax::ast::FunctionDecl;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub target: Target,
    /// The types of the locals that a closure has taken.
    pub captures: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A function of the scene, or a closure.
    Written(Declaration),
    /// Anything that can be called with no declaration.
    Library(Rc<str>),
}

/// Two are equal if they stand at one place.
#[derive(Clone, Debug)]
pub struct Declaration(pub Arc<FunctionDecl>);

impl PartialEq for Declaration {
    fn eq(&self, other: &Declaration) -> bool {
        self.0.name.span == other.0.name.span
    }
}

impl Eq for Declaration {}

impl Hash for Declaration {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.span.hash(state);
    }
}

impl Callee {
    pub fn name(&self) -> &str {
        match &self.target {
            Target::Written(Declaration(decl)) => &decl.name.text,
            Target::Library(name) => name,
        }
    }

    pub fn is_closure(&self) -> bool {
        self.decl().is_some_and(|decl| decl.is_closure)
    }

    /// None for what the compiler itself provides.
    pub fn decl(&self) -> Option<&FunctionDecl> {
        match &self.target {
            Target::Written(Declaration(decl)) => Some(decl),
            Target::Library(name) => LIBRARY.get(name).map(|function| &*function.decl),
        }
    }
}
