//! Which fields make up a simulation's state, and moving them into another program's memory by name.

use serde::{Deserialize, Serialize};
use vortica_ir::device::Stop;
use vortica_ir::{Element, Field, FieldId, Module, Role, SparseNode, Tensor, Ty};

use crate::contents::Contents;
use crate::storage::Fields;

/// What a field is known by outside its program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FieldKey {
    pub name: String,
    /// With the members of a struct spelled out.
    #[serde(rename = "type")]
    pub element: String,
    pub shape: Vec<u32>,
    /// Of a tensor: the axis of each level, and whether it is sparse.
    pub format: Option<Vec<(usize, bool)>>,
    /// Whether it is the compiler's own: a queue, a stamp or a transposed copy.
    pub is_hidden: bool,
}

fn spell(element: &Element) -> String {
    match element {
        Element::Numbers { ty, small, complex, shape } => {
            let scalar = match small {
                Some(small) if *ty != Ty::Bool => small.to_string(),
                _ if *complex => format!("complex<{ty}>"),
                _ => ty.to_string(),
            };
            if shape.is_empty() { scalar } else { format!("{scalar}{shape:?}") }
        }
        Element::Record(members) => {
            let members: Vec<String> = members.iter().map(|(name, ty)| format!("{name}: {}", spell(ty))).collect();
            format!("{{{}}}", members.join(", "))
        }
    }
}

impl FieldKey {
    pub fn of(field: &Field) -> FieldKey {
        FieldKey {
            name: field.name.clone(),
            element: spell(&field.element),
            shape: field.shape.clone(),
            format: field.tensor().map(Tensor::format),
            is_hidden: field.role != Role::Declared,
        }
    }

    /// Whether the contents suit the field, in whatever layout or format.
    pub fn fits(&self, field: &Field) -> bool {
        let is_hidden = field.role != Role::Declared;
        self.name == field.name
            && self.shape == field.shape
            && self.is_hidden == is_hidden
            && self.element == spell(&field.element)
    }
}

/// In the order in which they must be written: writing a tensor changes its version, so versions come last.
pub(crate) fn state_fields(module: &Module) -> Vec<FieldId> {
    let tables = module.nodes.iter().flat_map(SparseNode::tables);
    let arrays = module.fields.iter().filter_map(Field::tensor).flat_map(Tensor::arrays);
    let plotted = module.drawing.plots.iter().flat_map(|plot| &plot.series).map(|&(_, id)| id);
    let derived: Vec<FieldId> = tables
        .chain(arrays)
        .chain(plotted)
        .chain(
            module
                .drawing
                .drawn_fields()
                .into_iter()
                .filter(|&id| module.drawing.remembered_fields().all(|it| it != id)),
        )
        .chain(module.host_calls.iter().flat_map(|call| call.arrays.iter().chain(call.outcome.fields())).copied())
        .chain(module.stop_flag)
        .chain(module.brush_corners)
        .collect();
    let is_state =
        |&id: &FieldId| module[id].role == Role::Hidden && module[id].initial.is_none() && !derived.contains(&id);
    let (copies, others): (Vec<_>, Vec<_>) =
        module.field_ids().filter(is_state).partition(|&id| module[id].tensor().is_some());
    module.declared_fields().chain(copies).chain(others).collect()
}

/// Gives each field that `is_kept` the contents of the key that fits it, and then does so for the hidden fields.
pub(crate) fn carry_over(
    keys: &[FieldKey],
    mut read: impl FnMut(usize) -> Result<Contents, Stop>,
    to: &mut Fields,
    module: &Module,
    is_kept: impl Fn(FieldId) -> bool,
) -> Result<(), Stop> {
    let source = |id: FieldId| {
        keys.iter().position(|key| key.fits(&module[id])).filter(|_| module[id].role != Role::Declared || is_kept(id))
    };
    // Cells may be active that the old fields did not have.
    (0..module.trees.len())
        .filter(|&tree| module.fields_in(tree).all(|(id, _)| source(id).is_some()))
        .try_for_each(|tree| to.clear_tree(tree))?;
    // After a change of format, positions mean something else. Stamps are then left behind, so patterns count as stale.
    let has_same_tensors = module.declared_fields().all(|id| match source(id) {
        Some(key) => keys[key].format == module[id].tensor().map(Tensor::format),
        None => module[id].tensor().is_none() || keys.iter().all(|key| key.name != module[id].name),
    });
    let wanted = state_fields(module).into_iter().filter(|&id| has_same_tensors || module[id].role == Role::Declared);
    wanted.filter_map(|id| Some((id, source(id)?))).try_for_each(|(id, key)| to.write(id, read(key)?))
}
