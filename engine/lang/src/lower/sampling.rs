//! `sample`: reading a field between its elements.

use vortica_ir::{BinaryOp, Builder, Emit, Operand, Span, Ty, UnaryOp};

use super::edges::EdgeRule;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::{Edge, Operator};
use crate::types::{BOOL, F32, F64, Shape};
use crate::value::Value;

/// The two indices around a real one, and how far it is from the first to the second.
struct Cell {
    low: Operand,
    high: Operand,
    fraction: Operand,
}

fn cell_around(out: &mut Builder, mut at: Operand, size: u32, edge: Edge) -> Cell {
    if edge == Edge::Clamp {
        at = out.binary(BinaryOp::Max, out.number_like(at, 0.0), at);
        at = out.binary(BinaryOp::Min, out.number_like(at, f64::from(size - 1)), at);
    }
    let floor = out.unary(UnaryOp::Floor, at);
    let mut low = out.convert(floor, Ty::I32);
    // Wrapped or clamped first, so that the next index needs no division.
    match edge {
        Edge::Wrap => low = out.binary(BinaryOp::FloorMod, low, (size as i32).into()),
        Edge::Clamp => {
            low = out.binary(BinaryOp::Max, low, 0.into());
            low = out.binary(BinaryOp::Min, low, (size as i32 - 1).into());
        }
        Edge::Fault | Edge::Zero => {}
    }
    Cell { low, high: out.binary(BinaryOp::Add, low, 1.into()), fraction: out.binary(BinaryOp::Sub, at, floor) }
}

impl Lowerer<'_> {
    /// Linear interpolation along every axis of the field that `grid` is, or is a member of.
    pub(super) fn sample(&mut self, grid: Place, position: &Value, span: Span) -> Checked<Value> {
        let Root::Field(field) = grid.root.clone() else {
            return self.error(grid.span, format!("`sample` takes a field with an axis, but this is {}", grid.ty));
        };
        let (shape, scalar) = self.number(position, "sample", span)?;
        if matches!(shape, Shape::Matrix(..))
            || shape.components() != field.shape.len()
            || scalar.is_complex
            || scalar.kind == BOOL
        {
            return self.error(
                span,
                format!("`{}` has rank {}, so it cannot be sampled at {}", field.name, field.shape.len(), position.ty),
            );
        }
        let stored = self.number(&Value::marker(grid.ty.clone()), "sample", span)?.1.kind;
        let kind = match (scalar.kind, stored) {
            (own @ (F32 | F64), _) | (_, own @ (F32 | F64)) => own,
            _ => self.real_kind(),
        };
        let position = self.with_kind(position, kind, false, span)?;
        let edges: Vec<EdgeRule> = field
            .edges
            .iter()
            .map(|&rule| if rule.edge() == Edge::Fault { EdgeRule::Of(Edge::Clamp, field.id) } else { rule })
            .collect();
        self.check_conflicts(&field, &position, span)?;
        self.in_both_widths(&[position], |this, position| {
            let cell = |((at, &size), rule): ((Operand, &u32), &EdgeRule)| {
                cell_around(&mut this.body.out, at, size, rule.edge())
            };
            let cells: Vec<Cell> = position[0].operands().zip(&field.shape).zip(&edges).map(cell).collect();
            this.interpolate(&grid, &cells, &edges, &[], span)
        })
    }

    /// Where the edge rules of a value's operands differ, clamping would choose one in silence.
    fn check_conflicts(&mut self, field: &FieldInfo, position: &Value, span: Span) -> Checked<()> {
        for (axis, &rule) in field.edges.iter().enumerate().filter(|(_, rule)| matches!(rule, EdgeRule::Conflict(_))) {
            let (at, last) = (position.component(axis), Value::int(i64::from(field.shape[axis]) - 1));
            let is_under = self.binary(Operator::Lt, at.clone(), Value::int(0), span)?.operand();
            let is_over = self.binary(Operator::Gt, at, last, span)?.operand();
            let is_outside = self.or(is_under, is_over);
            let (is_inside, why) = (self.not(is_outside), self.why_no_rule(rule));
            self.check_text(
                is_inside,
                &format!("{} is sampled outside its shape {:?}{why}", field.title(), field.shape),
                span,
            );
        }
        Ok(())
    }

    /// Over the axes after those that `corner` fixes.
    fn interpolate(
        &mut self,
        grid: &Place,
        cells: &[Cell],
        edges: &[EdgeRule],
        corner: &[Operand],
        span: Span,
    ) -> Checked<Value> {
        let (Root::Field(field), cell) = (&grid.root, cells.get(corner.len())) else {
            unreachable!("checked by `sample`")
        };
        let Some(cell) = cell else {
            let root = Root::Element(self.element(field.clone(), corner, edges, span)?);
            let value = self.read(Place { root, ..grid.clone() })?;
            let kind = self.number(&value, "sample", span)?.1.kind;
            return self.with_kind(&value, if kind.is_real() { kind } else { self.real_kind() }, true, span);
        };
        let low = self.interpolate(grid, cells, edges, &[corner, &[cell.low]].concat(), span)?;
        let high = self.interpolate(grid, cells, edges, &[corner, &[cell.high]].concat(), span)?;
        let rise = self.binary(Operator::Sub, high, low.clone(), span)?;
        let part =
            self.binary(Operator::Mul, rise, Value::typed(self.body.out.ty(cell.fraction), cell.fraction), span)?;
        self.binary(Operator::Add, low, part, span)
    }
}
