//! A whole compiled scene: fields, parameters, entry points, and the texts of its faults and prints.

use std::fmt::Write;
use std::sync::Arc;

use crate::{
    Callee, CalleeId, Component, Const, Drawing, Element, Function, HostCall, Indexes, Initial, Inst, NodeId, Operand,
    Path, Role, SparseNode, Storage, Stroke, Tensor, Tree, Ty,
};

/// A range of bytes in one of the scene's source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldId(pub u32);

impl FieldId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub title: Option<String>,
    pub description: String,
    pub fields: Vec<Field>,
    /// The explicit layouts. A field in none of them is the compiler's to place.
    pub trees: Vec<Tree>,
    /// Of all the trees, each after those above it.
    pub nodes: Vec<SparseNode>,
    /// Whether an access to a field in a tree gives the digits of its place, as after the passes, and not its index.
    pub has_digit_indices: bool,
    pub params: Vec<Param>,
    pub sites: Vec<Site>,
    /// [`Module::START`], [`Module::FRAME`], [`Module::DRAW`], [`Module::PLOT`], [`Module::CHANGE`], then the others.
    pub entries: Vec<Entry>,
    /// What the entry points call, each after all that it calls. Expansion leaves none.
    pub callees: Vec<Callee>,
    pub drawing: Drawing,
    /// A hash of the text and the constants that `on start` uses. Layouts have no part in it.
    pub start_text: u64,
    /// The hidden `bool` that `stop()` sets.
    pub stop_flag: Option<FieldId>,
    /// The hidden field that holds a polygon's corners while a tool runs.
    pub brush_corners: Option<FieldId>,
    /// What is drawn after `on start`, each with where it is written. No code depends on it.
    pub setup: Arc<[(Stroke, Span)]>,
    /// Their parameters come after the scene's own.
    pub host_calls: Vec<HostCall>,
}

impl Module {
    pub const START: usize = 0;
    pub const FRAME: usize = 1;
    pub const DRAW: usize = 2;
    pub const PLOT: usize = 3;
    pub const CHANGE: usize = 4;

    pub fn has_on_change(&self) -> bool {
        self.entries[Module::CHANGE].span != Span::default()
    }

    /// Those that the scene declares.
    pub fn own_params(&self) -> &[Param] {
        &self.params[..self.host_calls.first().map_or(self.params.len(), |call| call.params.start)]
    }

    pub fn field_ids(&self) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.fields.len() as u32).map(FieldId)
    }

    /// A copy whose entry points are empty.
    pub fn without_code(&self) -> Module {
        let entry = |entry: &Entry| Entry {
            name: entry.name.clone(),
            doc: entry.doc.clone(),
            function: Function::default(),
            ..*entry
        };
        Module {
            title: self.title.clone(),
            description: self.description.clone(),
            fields: self.fields.clone(),
            trees: self.trees.clone(),
            nodes: self.nodes.clone(),
            has_digit_indices: self.has_digit_indices,
            params: self.params.clone(),
            sites: self.sites.clone(),
            entries: self.entries.iter().map(entry).collect(),
            callees: Vec::new(),
            drawing: self.drawing.clone(),
            start_text: self.start_text,
            stop_flag: self.stop_flag,
            brush_corners: self.brush_corners,
            setup: self.setup.clone(),
            host_calls: self.host_calls.clone(),
        }
    }

    /// Whether `test` holds for the instruction, for one inside it, or for one in a function that those call.
    pub fn reaches(&self, inst: &Inst, test: &mut impl FnMut(&Inst) -> bool) -> bool {
        let mut pending = vec![inst];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(inst) = pending.pop() {
            let found = inst.any(&mut |inst| {
                if let Inst::Call(call) = inst
                    && seen.insert(call.callee)
                {
                    pending.extend(&self[call.callee].definition.body.insts);
                }
                test(inst)
            });
            if found {
                return true;
            }
        }
        false
    }

    /// Those that the scene declares.
    pub fn declared_fields(&self) -> impl Iterator<Item = FieldId> {
        self.field_ids().filter(|&id| self[id].role == Role::Declared)
    }

    pub fn field_named(&self, name: &str) -> Option<FieldId> {
        self.declared_fields().find(|&id| self[id].name == name)
    }

    pub fn add_field(&mut self, field: Field) -> FieldId {
        self.fields.push(field);
        FieldId(self.fields.len() as u32 - 1)
    }

    pub fn add_callee(&mut self, callee: Callee) -> CalleeId {
        self.callees.push(callee);
        CalleeId(self.callees.len() as u32 - 1)
    }

    /// The last level of a path that is a pointer's, whose pool then holds the field.
    pub fn pool_level(&self, path: &Path) -> Option<usize> {
        path.levels.iter().rposition(|level| self[level.node].pool().is_some())
    }

    /// The fields of a tree, with their paths.
    pub fn fields_in(&self, tree: usize) -> impl Iterator<Item = (FieldId, &Path)> {
        self.field_ids().filter_map(move |id| Some((id, self[id].path().filter(|path| path.tree == tree)?)))
    }
}

impl std::ops::Index<NodeId> for Module {
    type Output = SparseNode;
    fn index(&self, id: NodeId) -> &SparseNode {
        &self.nodes[id.0 as usize]
    }
}

impl std::ops::Index<FieldId> for Module {
    type Output = Field;
    fn index(&self, id: FieldId) -> &Field {
        &self.fields[id.index()]
    }
}

impl std::ops::Index<CalleeId> for Module {
    type Output = Callee;

    fn index(&self, id: CalleeId) -> &Callee {
        &self.callees[id.0 as usize]
    }
}

impl std::ops::Index<SiteId> for Module {
    type Output = Site;
    fn index(&self, id: SiteId) -> &Site {
        &self.sites[id.0 as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub name: String,
    /// The element's type as a scene writes it.
    pub type_name: String,
    pub element: Element,
    /// `element.components()`.
    pub components: Vec<Component>,
    pub shape: Vec<u32>,
    pub span: Span,
    pub role: Role,
    pub storage: Storage,
    pub initial: Option<Initial>,
    /// Of a hidden field whose numbers generated code uses as indices without a check.
    pub indexes: Option<Indexes>,
    /// Whether code that reads it first makes sure that it is up to date, so that any state of it is as good.
    pub is_cache: bool,
}

impl Field {
    /// No axis is longer, so that an index plus a small offset cannot wrap around.
    pub const MAX_AXIS: u32 = 2_000_000_000;
    pub const MAX_RANK: usize = 8;

    /// A plain field of scalars, for the compiler's own use.
    pub fn of_scalars(name: String, ty: Ty, shape: Vec<u32>, role: Role) -> Field {
        let element = Element::scalar(ty);
        let (type_name, components) = (ty.to_string(), element.components());
        Field { name, type_name, element, components, shape, role, ..Field::default() }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Storage::Tree(path) = &self.storage { Some(path) } else { None }
    }

    /// Its path, if a sparse node is on it.
    pub fn sparse_path(&self) -> Option<&Path> {
        self.path().filter(|path| !path.levels.is_empty())
    }

    pub fn tensor(&self) -> Option<&Tensor> {
        if let Storage::Tensor(tensor) = &self.storage { Some(tensor) } else { None }
    }

    pub fn is_temporary(&self) -> bool {
        matches!(self.role, Role::Scratch | Role::Value)
    }

    /// As `f32[17, 3]`.
    pub fn describe(&self) -> String {
        match self.storage {
            Storage::Growing => format!("{}[_]", self.type_name),
            _ if self.shape.is_empty() => self.type_name.clone(),
            _ => format!("{}{:?}", self.type_name, self.shape),
        }
    }

    /// The counts of a loop over it.
    pub fn counts(&self) -> Vec<Operand> {
        self.shape.iter().map(|&size| (size as i32).into()).collect()
    }

    /// In row-major order.
    pub fn flat_index(&self, index: &[u32]) -> usize {
        index.iter().zip(&self.shape).fold(0, |outer, (&at, &size)| outer * size as usize + at as usize)
    }

    pub fn element_count(&self) -> u64 {
        self.shape.iter().map(|&size| u64::from(size)).product()
    }

    /// The size with the elements in a row.
    pub fn bytes(&self) -> u64 {
        self.element_count() * self.element.bytes()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub doc: String,
    /// One scalar, or a vector's.
    pub default: Vec<Const>,
    pub control: Control,
    /// Where the default is written.
    pub span: Span,
    /// Whether it is real and names no width. It is then kept as an `f64` if the scene has any, and else as an `f32`.
    pub is_widthless: bool,
}

impl Param {
    /// A number in its type. An `f32` stands for its shortest decimal if it has no width, so that 0.1 stays 0.1.
    pub fn converted(&self, number: Const) -> Const {
        let is_decimal = self.is_widthless && number.ty == Ty::F32;
        let value = if is_decimal { number.to_string().parse().expect("a float reads back") } else { number.as_f64() };
        Const::number(self.default[0].ty, value)
    }

    /// Whether these were its default too, in a version of the scene that may have kept it in the other width.
    pub fn had_default(&self, earlier: &[Const]) -> bool {
        let is_same = |(&old, &new): (&Const, &Const)| match (old.ty, new.ty) {
            (Ty::F32, Ty::F64) if self.is_widthless => old == Const::number(Ty::F32, new.as_f64()),
            (Ty::F64, Ty::F32) if self.is_widthless => new == Const::number(Ty::F32, old.as_f64()),
            _ => old == new,
        };
        earlier.len() == self.default.len() && earlier.iter().zip(&self.default).all(is_same)
    }

    /// The value that it had in such a version. A component that was at its default gets all the digits of the new one.
    pub fn carried_over(&self, earlier: &[Const]) -> Vec<Const> {
        let carried = |(&old, &default): (&Const, &Const)| {
            if old == Const::number(old.ty, default.as_f64()) { default } else { self.converted(old) }
        };
        earlier.iter().zip(&self.default).map(carried).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Free,
    Range {
        low: f64,
        high: f64,
        logarithmic: bool,
    },
    Choice(Vec<String>),
    /// An sRGB `vec3`.
    Color,
    /// A point to drag in the picture, with a range for its sliders if it has one.
    Handle(Option<[f64; 2]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: EntryKind,
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Start,
    Frame,
    Change,
    /// Computes the field expressions that layers or plots show.
    Draw,
    Button,
    Tool,
    Test,
    /// A kernel or formula on its own, to list its code.
    Listed,
    HostCall,
}

/// A place in the source with a text to show: a fault's message, a `print`, or a launch's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub span: Span,
    pub pieces: Vec<Piece>,
    pub kind: SiteKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    Plain,
    /// A launch that is a step of a computation such as `fft`, which takes every element of its operand. The label
    /// is only shown.
    Step {
        label: String,
    },
    /// A fault that can come while a tensor is half rebuilt.
    TearsTensor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    /// The next of the instruction's values.
    Value(Ty),
}

impl Site {
    /// The most values that a check reports: an index of the highest rank.
    pub const MAX_FAULT_VALUES: usize = 8;

    /// The computation that a launch is a step of, to show.
    pub fn label(&self) -> Option<String> {
        if let SiteKind::Step { label } = &self.kind { Some(label.clone()) } else { None }
    }

    /// The text, given the bits of each value.
    pub fn format(&self, values: &[u64]) -> String {
        let mut values = values.iter();
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(part) => text.push_str(part),
                Piece::Value(ty) => match values.next() {
                    Some(&bits) => write!(text, "{}", Const { ty: *ty, bits }).expect("a string takes any text"),
                    None => text.push('_'),
                },
            }
        }
        text
    }
}
