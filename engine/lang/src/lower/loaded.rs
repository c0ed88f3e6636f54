//! A field that `--load` fills holds the file's data all through `on start`, whose writes to it are dropped.
//!
//! One with a `from` is no such field: the file takes the place of its own, and `on start` goes on from there.

use std::ops::Range;

use vortica_ir::{EntryKind, FieldId, Role, Span};

use super::scope::Purpose;
use super::{Checked, Lowerer};

impl Lowerer<'_> {
    /// The components of each element that files hold here. A file may fill one member of a struct.
    fn held_components(&self, id: FieldId) -> impl Iterator<Item = Range<usize>> {
        let field = &self.module[id];
        let can_be_held = self.body.purpose == Purpose::Entry(EntryKind::Start)
            && field.role == Role::Declared
            && field.initial.is_none();
        self.options.loads.iter().filter(move |_| can_be_held).filter_map(|(name, _)| {
            let mut path = name.split('.');
            path.next().filter(|&own| own == field.name)?;
            let whole = (&field.element, 0..field.components.len());
            let member = path.try_fold(whole, |(outer, all), name| {
                outer.member(name).map(|(inner, own)| (inner, all.start + own.start..all.start + own.end))
            });
            member.map(|(_, components)| components)
        })
    }

    pub(super) fn is_held(&self, field: FieldId) -> bool {
        self.held_components(field).next().is_some()
    }

    pub(super) fn holds_component(&self, field: FieldId, component: usize) -> bool {
        self.held_components(field).any(|held| held.contains(&component))
    }

    /// Whether freeing cells of a sparse field is dropped. Its tree's cells are those of all the fields in it.
    pub(super) fn holds_cells(&mut self, field: FieldId, span: Span) -> Checked<bool> {
        let Some(path) = self.module[field].path() else { return Ok(self.is_held(field)) };
        let sparse = self.module.fields_in(path.tree).map(|(id, _)| id).filter(|&id| !self.is_dense(id));
        let (held, others): (Vec<FieldId>, _) = sparse.partition(|&id| self.is_held(id));
        let (Some(&held), Some(&other)) = (held.first(), others.first()) else { return Ok(!held.is_empty()) };
        let [held, other] = [held, other].map(|id| &self.module[id].name);
        let message =
            format!("`on start` cannot free cells that `{other}` shares with `{held}`, which is loaded from a file");
        self.error_with_hint(span, message, "assign 0 to the elements")
    }
}
