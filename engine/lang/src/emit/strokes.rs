//! Gives a stroke to a tool, and a polygon's corners to its kernels.

use vortica_ir::{Access, BrushInput, Drive, Emit, FieldId, Input, Inst, Operand, Role, Span, Stroke, StrokeShape, Ty};

use super::Code;
use crate::values::inputs::scalar;
use crate::values::{F32, FieldType, Origin, Type};

pub fn corners_type() -> FieldType {
    FieldType::plain(Type::vector(2, F32), &[Stroke::MAX_POINTS as u32], Origin::Local)
}

pub fn corners(code: &mut Code) -> FieldId {
    let known = code.module().brush_corners;
    let id = known
        .unwrap_or_else(|| code.unit.add_field("corners".into(), corners_type(), Role::Hidden, Span::default()).id());
    *code.unit.module.brush_corners.insert(id)
}

fn set(input: BrushInput, value: Operand) -> Inst {
    Inst::Drive(Drive::Set(Input::Brush(input), value))
}

/// What every tool begins with. A kernel takes only so many inputs, so the corners go through a field.
pub fn load_corners(code: &mut Code) {
    let (field, count) = (corners(code), scalar(code, Ty::I32, Input::Brush(BrushInput::CornerCount)));
    code.over_range([0.into(), count], &[], |code, corner, _| {
        code.out.push(set(BrushInput::CornerIndex, corner));
        for axis in 0..2 {
            let value = scalar(code, Ty::F32, Input::Brush(BrushInput::Corner(axis)));
            code.out.push(Inst::Store(Access { field, index: [corner][..].into(), component: axis.into() }, value));
        }
        Vec::new()
    });
}

/// Runs a tool for each piece of a test's stroke.
pub fn draw(code: &mut Code, entry: usize, shape: StrokeShape, points: &[&[Operand]], [radius, erases]: [Operand; 2]) {
    let head = [
        (BrushInput::Shape, (shape as i32).into()),
        (BrushInput::HasDepth, (points[0].len() == 3).into()),
        (BrushInput::Radius, radius),
        (BrushInput::Erases, erases),
    ];
    let numbers = points.iter().flat_map(|point| (0..).map(BrushInput::Point).zip(point.iter().copied()));
    let pieces = shape.pieces(points.len()) as i32;
    code.only_if(Operand::TRUE, |code| {
        head.into_iter().chain(numbers).for_each(|(input, value)| code.out.push(set(input, value)));
        code.over_range([0.into(), pieces.into()], &[], |code, piece, _| {
            code.out.extend(vec![set(BrushInput::Piece, piece), Inst::Drive(Drive::Run(entry))]);
            Vec::new()
        })
    });
}
