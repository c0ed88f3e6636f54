//! `sample`: reading a field between its elements.

use vortica_ir::{BinaryOp, Builder, Emit, Operand, Span, Ty, UnaryOp};

use super::Code;
use super::elements::Element;
use super::location::{Location, Root};
use crate::diagnostic::Checked;
use crate::syntax::ast::{Edge, Operator};
use crate::values::convert::with_kind;
use crate::values::operators::binary;
use crate::values::width::in_both_widths;
use crate::values::{Context, EdgeRule, FieldType, Value};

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

/// Linear interpolation along every axis of the field that `grid` is, or is a part of.
pub fn sample(code: &mut Code, grid: &Location, position: Value, span: Span) -> Checked<Value> {
    let field = grid.field().expect("a field");
    let clamped = |rule: &EdgeRule| {
        if rule.edge() == Edge::Fault { EdgeRule::Of(Edge::Clamp, field.name.clone()) } else { rule.clone() }
    };
    let edges: Vec<EdgeRule> = field.edges.iter().map(clamped).collect();
    check_conflicts(code, field, &position, span)?;
    in_both_widths(code, &[position], |code, position| {
        let cell =
            |((at, &size), rule): ((Operand, &u32), &EdgeRule)| cell_around(&mut code.out, at, size, rule.edge());
        let cells: Vec<Cell> = position[0].operands().zip(&field.shape).zip(&edges).map(cell).collect();
        interpolate(code, grid, &cells, &edges, &[], span)
    })
}

/// Where the edge rules of a value's operands differ, clamping would choose one in silence.
fn check_conflicts(code: &mut Code, field: &FieldType, position: &Value, span: Span) -> Checked<()> {
    for (axis, rule) in field.edges.iter().enumerate().filter(|(_, rule)| matches!(rule, EdgeRule::Conflict(_))) {
        let (at, last) = (position.component(axis), Value::int(i64::from(field.shape[axis]) - 1));
        let is_under = binary(code, Operator::Lt, at.clone(), Value::int(0), span)?.operand();
        let is_over = binary(code, Operator::Gt, at, last, span)?.operand();
        let is_outside = code.or(is_under, is_over);
        let is_inside = code.not(is_outside);
        code.check(
            is_inside,
            &format!("{} is sampled outside its shape {:?}{}", field.title(), field.shape, rule.why_none()),
            &[],
            span,
        );
    }
    Ok(())
}

/// Over the axes after those that `corner` fixes.
fn interpolate(
    code: &mut Code,
    grid: &Location,
    cells: &[Cell],
    edges: &[EdgeRule],
    corner: &[Operand],
    span: Span,
) -> Checked<Value> {
    let Some(cell) = cells.get(corner.len()) else {
        let root = Root::Element(Element::new(code, grid.field().expect("a field"), corner, edges, span));
        let value = Location { root, ..grid.clone() }.read(code)?;
        let kind = Some(value.ty.kinds()[0]).filter(|kind| kind.is_real()).unwrap_or(code.mode().real_kind());
        return with_kind(code, &value, kind, true, span);
    };
    let low = interpolate(code, grid, cells, edges, &[corner, &[cell.low]].concat(), span)?;
    let high = interpolate(code, grid, cells, edges, &[corner, &[cell.high]].concat(), span)?;
    let rise = binary(code, Operator::Sub, high, low.clone(), span)?;
    let part = binary(code, Operator::Mul, rise, Value::typed(code.out.ty(cell.fraction), cell.fraction), span)?;
    binary(code, Operator::Add, low, part, span)
}
