//! A field that `--load` fills holds the file's data all through `on start`, whose writes to it are dropped.
//!
//! One with a `from` is no such field: the file takes the place of its own, and `on start` goes on from there.

use std::ops::Range;

use vortica_ir::{FieldId, Role, Span};

use super::Code;
use crate::diagnostic::{Checked, Report};

/// The components of each element that files hold here. A file may fill one member of a struct.
fn held_components<'c>(code: &'c Code, id: FieldId) -> impl Iterator<Item = Range<usize>> + 'c {
    let field = &code.unit.module[id];
    let can_be_held = code.frame.is_in_start && field.role == Role::Declared && field.initial.is_none();
    code.unit.options.loads.iter().filter(move |_| can_be_held).filter_map(|(name, _)| {
        let mut path = name.strip_prefix(&field.name)?.split('.');
        path.next().filter(|rest| rest.is_empty())?;
        let whole = (&field.element, 0..field.components.len());
        let member = path.try_fold(whole, |(outer, all), name| {
            outer.member(name).map(|(inner, own)| (inner, all.start + own.start..all.start + own.end))
        });
        member.map(|(_, components)| components)
    })
}

pub fn is_held(code: &Code, field: FieldId) -> bool {
    held_components(code, field).next().is_some()
}

pub fn holds_component(code: &Code, field: FieldId, component: usize) -> bool {
    held_components(code, field).any(|held| held.contains(&component))
}

/// Whether freeing cells of a sparse field is dropped. Its tree's cells are those of all the fields in it.
pub fn holds_cells(code: &mut Code, field: FieldId, span: Span) -> Checked<bool> {
    let module = &code.unit.module;
    let Some(path) = module[field].path() else { return Ok(is_held(code, field)) };
    let sparse = module.fields_in(path.tree).map(|(id, _)| id).filter(|&id| module[id].sparse_path().is_some());
    let (held, others): (Vec<FieldId>, _) = sparse.partition(|&id| is_held(code, id));
    let (Some(&held), Some(&other)) = (held.first(), others.first()) else { return Ok(!held.is_empty()) };
    let [held, other] = [held, other].map(|id| &module[id].name);
    let message =
        format!("`on start` cannot free cells that `{other}` shares with `{held}`, which is loaded from a file");
    code.error_with_hint(span, message, "assign 0 to the elements")
}
