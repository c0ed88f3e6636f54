//! Reads the lines that declare fields, which the printer does not write.

use vortica_ir::{
    Element, Field, FieldId, Level, Masks, Module, NodeId, NodeKind, Path, Pool, Role, SparseNode, Storage, Tree,
    TreeChild, Ty,
};

use crate::words::Words;

pub const TYPES: [Ty; 5] = [Ty::Bool, Ty::I32, Ty::U32, Ty::F32, Ty::F64];

/// As `field u: f32[8, 8]`, `value v: 3 of f32[8]` or `field g: f32[8] in 2 bitmasked`. Says whether it was one.
pub fn declare(module: &mut Module, words: &mut Words) -> bool {
    let kinds = [("field ", Role::Declared), ("value ", Role::Value), ("team ", Role::Team)];
    let Some((_, role)) = kinds.into_iter().find(|(word, _)| words.take(word)) else { return false };
    let name = words.word().into();
    words.expect(":");
    let mut length = Vec::new();
    if !TYPES.iter().any(|ty| words.is_at(&ty.to_string())) {
        length.push(words.number());
        words.expect("of");
    }
    let ty = words.one_of(&TYPES);
    let element = Element::Numbers { ty, small: None, complex: false, shape: length };
    let field = Field::of_scalars(name, ty, words.list("[]", Words::number), role);
    let id = module.add_field(Field { components: element.components(), element, ..field });
    if words.take("in ") {
        put_in_tree(module, id, words.number(), words.word());
    }
    true
}

/// A node of `cells` cells, each of which holds a dense block of the field's one axis.
fn put_in_tree(module: &mut Module, id: FieldId, cells: u32, node: &str) {
    let axes = [cells, module[id].shape[0] / cells].map(|count| ("i".to_string(), count));
    let mut table = |name: &str, ty, shape| module.add_field(Field::of_scalars(name.into(), ty, shape, Role::Hidden));
    let kind = (node != "dense").then(|| {
        let [active, doomed] = ["active", "doomed"].map(|name| table(name, Ty::U32, vec![1, cells.div_ceil(32)]));
        if node == "bitmasked" {
            return NodeKind::Bitmasked(Masks { active, doomed });
        }
        let (slots, owners) = (table("slots", Ty::I32, vec![cells]), table("owners", Ty::I32, vec![cells + 1]));
        NodeKind::Pointer(Masks { active, doomed }, Pool { capacity: cells, slots, owners })
    });
    let sparse = kind.map(|kind| {
        module.nodes.push(SparseNode { kind, parent: None, containers: 1, span: cells });
        NodeId(module.nodes.len() as u32 - 1)
    });
    let levels = sparse.map(|node| Level { node, digits: 0..1 }).into_iter().collect();
    module.fields[id.index()].storage =
        Storage::Tree(Path { tree: module.trees.len(), digits: Path::digits(&axes), levels });
    let block = Tree { axes: axes[1..].into(), sparse: None, children: vec![TreeChild::Field(id)] };
    module.trees.push(Tree { axes: axes[..1].into(), sparse, children: vec![TreeChild::Node(block)] });
}
