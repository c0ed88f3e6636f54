//! `sample`: reading a field between its elements.

use vortica_ir::{BinaryOp, Builder, Operand, Span, Ty, UnaryOp};

use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::{Edge, Operator};
use crate::types::{BOOL, F32, Kind, Shape};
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
        let position = self.with_kind(position, Kind::Typed(scalar.kind.real().settled()), false, span)?;
        let edges: Vec<Edge> =
            field.edges.iter().map(|&edge| if edge == Edge::Fault { Edge::Clamp } else { edge }).collect();
        let cell = |((at, &size), &edge): ((Operand, &u32), &Edge)| cell_around(&mut self.body.out, at, size, edge);
        let cells: Vec<Cell> = position.operands().zip(&field.shape).zip(&edges).map(cell).collect();
        self.interpolate(&grid, &cells, &edges, &[], span)
    }

    /// Over the axes after those that `corner` fixes.
    fn interpolate(
        &mut self,
        grid: &Place,
        cells: &[Cell],
        edges: &[Edge],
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
            return self.with_kind(&value, if kind == BOOL { F32 } else { kind.real() }, true, span);
        };
        let low = self.interpolate(grid, cells, edges, &[corner, &[cell.low]].concat(), span)?;
        let high = self.interpolate(grid, cells, edges, &[corner, &[cell.high]].concat(), span)?;
        let rise = self.binary(Operator::Sub, high, low.clone(), span)?;
        let part =
            self.binary(Operator::Mul, rise, Value::typed(self.body.out.ty(cell.fraction), cell.fraction), span)?;
        self.binary(Operator::Add, low, part, span)
    }
}
