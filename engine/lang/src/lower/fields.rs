//! Fields: those that the scene declares, and those that the compiler adds.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use vortica_ir::{Field, FieldId, Initial, Role, Span};

use super::edges::EdgeRule;
use super::{Checked, Lowerer};
use crate::ast::{Expr, ExprKind, FieldsDecl, LayoutNode};
use crate::types::Type;
use crate::value::Value;

const MAX_RANK: usize = 8;
/// So that sums of sizes, padding and all, stay far from overflowing.
const MAX_FIELD_BYTES: u64 = 1 << 48;

#[derive(Clone)]
pub(super) struct FieldInfo {
    pub id: FieldId,
    pub name: String,
    pub element: Type,
    pub shape: Vec<u32>,
    /// Of each axis.
    pub edges: Vec<EdgeRule>,
    /// A copy of the field that a branch chose. A write would not reach that one.
    pub is_chosen: bool,
    pub span: Span,
}

impl FieldInfo {
    fn to_field(&self) -> Field {
        let (element, name, type_name) = (self.element.element(), self.name.clone(), self.element.to_string());
        let (shape, span) = (self.shape.clone(), self.span);
        Field { name, type_name, components: element.components(), element, shape, span, ..Field::default() }
    }

    /// For a message.
    pub fn title(&self) -> String {
        if self.name.starts_with('_') { "this value".into() } else { format!("`{}`", self.name) }
    }

    /// An element for a fault's message, with a hole for each index: `f[{}, {}]`.
    pub fn template(&self, indices: usize) -> String {
        if indices == 0 { self.name.clone() } else { format!("{}[{}]", self.name, vec!["{}"; indices].join(", ")) }
    }

    /// As `f32[17, 3]`.
    pub fn describe(&self) -> String {
        if self.shape.is_empty() { self.element.to_string() } else { format!("{}{:?}", self.element, self.shape) }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn field(&self, id: FieldId) -> Rc<FieldInfo> {
        self.fields[id.index()].clone().expect("a field is resolved before it is a value")
    }

    pub(super) fn resolve_field(
        &mut self,
        name: &str,
        span: Span,
        decl: &'a FieldsDecl,
        id: FieldId,
        nodes: &[&'a LayoutNode],
    ) -> Checked<Value> {
        let (element, source) = (self.resolve_type(&decl.element), self.source_of(name, decl));
        let shape = match decl.shape.first() {
            Some(size) if !nodes.is_empty() => {
                self.error(size.span, "in a layout, a field's shape comes from the nodes above it")
            }
            Some(_) => {
                let holds_integers = element.as_ref().is_ok_and(|ty| ty.kinds().iter().all(|kind| kind.is_integer()));
                self.written_shape(decl, source.as_deref(), holds_integers)
            }
            None => self.shape_under(nodes, span),
        };
        let (element, shape) = (element?, shape?);
        if shape.len() > MAX_RANK {
            return self
                .error(span, format!("`{name}` has {} axes, and a field can have at most {MAX_RANK}", shape.len()));
        }
        if decl.format.is_none() {
            self.check_bytes(name, &element, &shape, span)?;
        }
        let edges = match decl.edges[..] {
            [] => vec![EdgeRule::None; shape.len()],
            [(edge, _)] if !shape.is_empty() => vec![EdgeRule::Of(edge, id); shape.len()],
            _ if decl.edges.len() == shape.len() => {
                decl.edges.iter().map(|&(edge, _)| EdgeRule::Of(edge, id)).collect()
            }
            [(_, first), ..] => {
                let message =
                    format!("`{name}` has rank {}, and its edge rules are for rank {}", shape.len(), decl.edges.len());
                return self.error_with_hint(first, message, "give one rule for all axes, or one for each");
            }
        };
        let field = FieldInfo { id, name: name.into(), element, shape, edges, is_chosen: false, span };
        self.module.fields[id.index()] = Field { initial: source.map(Initial::File), ..field.to_field() };
        match &decl.format {
            Some(format) if !nodes.is_empty() => {
                return self.error(format.span, "a tensor has a layout of its own, so it cannot be in a tree");
            }
            Some(format) => {
                let levels = self.level_format(format, &field)?;
                decl.capacity.as_ref().map(|capacity| self.queue_capacity(capacity)).transpose()?;
                self.make_tensor(&field, &levels, span)?;
            }
            None => {}
        }
        self.fields[id.index()] = Some(Rc::new(field));
        Ok(Value::field(id))
    }

    fn check_bytes(&mut self, name: &str, element: &Type, shape: &[u32], span: Span) -> Checked<()> {
        match shape.iter().fold(element.element().bytes(), |bytes, &size| bytes.saturating_mul(size.into())) {
            ..=MAX_FIELD_BYTES => Ok(()),
            _ => self.error(span, format!("`{name}` is larger than {} TiB", MAX_FIELD_BYTES >> 40)),
        }
    }

    /// The file after `from`, which is looked for beside the scene, or the one that `--load` puts in its place.
    fn source_of(&self, name: &str, decl: &FieldsDecl) -> Option<PathBuf> {
        let written = decl.source.as_ref()?;
        let replacement = self.options.loads.iter().rfind(|load| load.0 == name).map(|load| load.1.clone());
        replacement.or_else(|| Some(self.sources.file(written.span).path.with_file_name("").join(&written.text)))
    }

    fn written_shape(
        &mut self,
        decl: &'a FieldsDecl,
        source: Option<&Path>,
        holds_integers: bool,
    ) -> Checked<Vec<u32>> {
        let is_open = |size: &Expr| matches!(&size.kind, ExprKind::Name(name) if name == "_");
        let measured = match (
            source.filter(|_| decl.shape.iter().any(is_open)).map(|path| (self.measurer)(path, holds_integers)),
            &decl.source,
        ) {
            (Some(Err(problem)), Some(written)) => return self.error(written.span, problem),
            (measured, _) => measured.and_then(Result::ok),
        };
        self.each(decl.shape.iter().enumerate(), |this, (axis, size)| {
            match measured.as_ref().map(|shape| shape.get(axis)) {
                _ if !is_open(size) => this.axis_size(size),
                Some(Some(&found)) if (1..=Field::MAX_AXIS.into()).contains(&found) => Ok(found as u32),
                Some(_) => this.error(
                    size.span,
                    format!(
                        "the file has the shape {:?}, which gives no size for this axis",
                        measured.as_deref().unwrap_or_default()
                    ),
                ),
                None => this.error_with_hint(
                    size.span,
                    "`_` takes a size from a file, and this field has none",
                    r#"add `from "data.npy"`"#,
                ),
            }
        })
    }

    pub(super) fn axis_size(&mut self, size: &'a Expr) -> Checked<u32> {
        self.size(size, "the size of an axis", Field::MAX_AXIS.into()).map(|size| size as u32)
    }

    /// A field that only the compiler's own code uses.
    pub(super) fn hidden(&mut self, field: Field) -> FieldId {
        self.fields.push(None);
        self.module.add_field(field)
    }

    pub(super) fn add_field(
        &mut self,
        name: String,
        element: Type,
        shape: Vec<u32>,
        role: Role,
        span: Span,
    ) -> Rc<FieldInfo> {
        let (id, edges) = (FieldId(self.fields.len() as u32), vec![EdgeRule::None; shape.len()]);
        let field = Rc::new(FieldInfo { id, name, element, shape, edges, is_chosen: false, span });
        self.module.add_field(Field { role, ..field.to_field() });
        self.fields.push(Some(field.clone()));
        field
    }

    /// It is numbered within its entry point, whose printed code then stays the same when others change.
    pub(super) fn temporary(
        &mut self,
        element: Type,
        shape: &[u32],
        edges: &[EdgeRule],
        role: Role,
        span: Span,
    ) -> Checked<Rc<FieldInfo>> {
        let span = self.scene_span(span);
        if shape.len() > MAX_RANK || shape.iter().any(|&size| size > Field::MAX_AXIS) {
            return self.error(
                span,
                format!("a field has at most {MAX_RANK} axes of {}, and this would be {shape:?}", Field::MAX_AXIS),
            );
        }
        self.check_bytes("this value", &element, shape, span)?;
        self.body.temporaries += 1;
        let field = self.add_field(format!("_{}", self.body.temporaries), element, shape.into(), role, span);
        Ok(self.replace_info(FieldInfo { edges: edges.into(), ..(*field).clone() }))
    }

    /// Gives a temporary the name that a `let` or `var` has for it, unless it has one.
    pub(super) fn name_field(&mut self, value: &Value, name: &str) {
        if let Some(field) =
            self.as_field(value).filter(|field| field.name.starts_with('_') && self.module[field.id].is_temporary())
        {
            self.module.fields[field.id.index()].name = format!("{name}{}", field.name);
            // Messages use only the scene's names.
            if !self.in_library() {
                self.replace_info(FieldInfo { name: name.into(), ..(*field).clone() });
            }
        }
    }

    pub(super) fn replace_info(&mut self, field: FieldInfo) -> Rc<FieldInfo> {
        let id = field.id;
        self.fields[id.index()].insert(Rc::new(field)).clone()
    }
}
