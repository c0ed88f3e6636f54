//! What a scene declares.

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use vortica_ir::{EntryKind, FieldId, Param, Span, Stroke, Ty};

use super::{Binding, Instance, Picture};
use crate::diagnostic::Checked;
use crate::syntax::ast::NodeWord;
use crate::values::{FieldType, Type, Value};

/// Code that has a mistake is left out.
pub struct Scene {
    pub heading: Option<(String, String)>,
    pub has_f64: bool,
    /// Failed if a layout has a mistake. Nothing can be lowered then.
    pub storage: Checked<Storage>,
    pub entries: Vec<EntryPoint>,
    pub calls: Vec<AskedCall>,
    /// A hash of the text and the constants that `on start` uses.
    pub start_text: u64,
    pub picture: Picture,
    pub setup: Vec<(Stroke, Span)>,
    /// Calls of what no entry point reaches, as far as they can be made with no arguments to go by.
    pub uncalled: Vec<Rc<Instance>>,
    pub notes: Notes,
}

pub struct Storage {
    /// By [`FieldId`].
    pub fields: Vec<DeclaredField>,
    pub params: Vec<Param>,
    pub layouts: Vec<LayoutNode>,
}

#[derive(Clone)]
pub struct DeclaredField {
    pub ty: Rc<FieldType>,
    /// The file that it starts from.
    pub source: Option<PathBuf>,
    /// Of a tensor: the axis of each level, and whether it is sparse.
    pub levels: Option<Vec<(usize, bool)>>,
    /// Of a tensor's queue.
    pub capacity: Option<u32>,
    pub span: Span,
}

pub struct LayoutNode {
    pub word: NodeWord,
    pub axes: Vec<(String, u32)>,
    pub capacity: Option<u32>,
    pub children: Vec<LayoutChild>,
    pub span: Span,
}

pub enum LayoutChild {
    Field(FieldId),
    Node(LayoutNode),
}

pub struct EntryPoint {
    pub kind: EntryKind,
    pub label: String,
    pub doc: String,
    pub code: Checked<Rc<Instance>>,
    pub span: Span,
}

/// A call from outside the scene.
pub struct AskedCall {
    pub code: Checked<Rc<Instance>>,
    /// That of the reals in its value that have none. Other calls have no say in it.
    pub width: Ty,
    pub span: Span,
}

/// What the checker found at places in the scene's own file, for an editor.
#[derive(Default)]
pub struct Notes {
    /// By where each is declared, from the first instance that gave it a type.
    pub locals: FxHashMap<Span, (Binding, Option<Type>)>,
    /// The type before the dot, by the name after it.
    pub members: FxHashMap<Span, Type>,
    /// By [`crate::names::GlobalId`]: a constant's value, a parameter's default, or a marker of a field or struct.
    pub globals: Vec<Option<Value>>,
}
