//! The edge rule of a field value: the one that its operands share.

use vortica_ir::FieldId;

use super::Lowerer;
use super::fields::FieldInfo;
use crate::ast::Edge;

/// Along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EdgeRule {
    None,
    /// With the field that declares it.
    Of(Edge, FieldId),
    /// None, because those of these fields differ.
    Conflict([FieldId; 2]),
}

impl EdgeRule {
    pub fn edge(self) -> Edge {
        if let EdgeRule::Of(edge, _) = self { edge } else { Edge::Fault }
    }

    /// A conflict stays one, so that it does not matter how the operands are grouped either.
    fn shared_with(self, other: EdgeRule) -> EdgeRule {
        match (self, other) {
            (EdgeRule::Of(a, first), EdgeRule::Of(b, second)) if a != b => EdgeRule::Conflict([first, second]),
            (EdgeRule::None, _) | (EdgeRule::Of(..), EdgeRule::Conflict(_)) => other,
            _ => self,
        }
    }
}

/// Of a value that is made from fields of one rank.
pub(super) fn shared_rules<'f>(fields: impl IntoIterator<Item = &'f FieldInfo>) -> Vec<EdgeRule> {
    let share =
        |so_far: Vec<EdgeRule>, own: Vec<EdgeRule>| so_far.iter().zip(own).map(|(a, b)| a.shared_with(b)).collect();
    fields.into_iter().map(|field| field.edges.clone()).reduce(share).expect("at least one field")
}

impl Lowerer<'_> {
    /// What a fault for a read outside adds, if a conflict is why there is no rule.
    pub(super) fn why_no_rule(&self, rule: EdgeRule) -> String {
        let EdgeRule::Conflict(fields) = rule else { return String::new() };
        let [a, b] = fields.map(|field| &self.module[field].name);
        format!("; it has no edge rule, as those of `{a}` and `{b}` differ")
    }
}
