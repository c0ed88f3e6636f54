//! Finding a tensor's entry by its index or by its position.

use vortica_ir::{Emit, FieldId, Located, Operand, Span, Tensor, TensorLevel};

use super::Code;
use crate::diagnostic::{Checked, Report};
use crate::values::FieldType;

pub struct VisitedEntry {
    tensor: FieldId,
    index: Vec<Operand>,
    position: Operand,
}

pub fn is_row_major(code: &Code, field: FieldId) -> bool {
    code.unit.tensor(field).levels.is_sorted_by_key(|level| level.axis)
}

/// Of the level before `depth`.
pub fn position_count(code: &mut Code, tensor: &Tensor, depth: usize) -> Operand {
    tensor.levels[..depth].iter().fold(1.into(), |parents, level| match level.arrays {
        Some(arrays) => code.get(arrays.pos, &[parents]),
        None => code.mul(parents, level.size as i32),
    })
}

pub fn stored_count(code: &mut Code, field: FieldId) -> Operand {
    let tensor = code.unit.tensor(field);
    code.only_when_live(|code| position_count(code, &tensor, tensor.levels.len()))
}

/// The positions under a parent, or none unless `is_stored`.
pub fn positions_under(code: &mut Code, level: TensorLevel, parent: Operand, is_stored: Operand) -> [Operand; 2] {
    let range = code.or_else(is_stored, &[0.into(), 0.into()], |code| {
        let parents = [parent, code.add(parent, 1)];
        parents.map(|at| level.arrays.map_or(at, |arrays| code.get(arrays.pos, &[at]))).into()
    });
    [0, 1].map(|end| if level.arrays.is_some() { range[end] } else { code.mul(range[end], level.size as i32) })
}

/// The first position in a range of a sorted array whose value is not below `wanted`, or else the range's end.
pub fn lower_bound(code: &mut Code, array: FieldId, [start, end]: [Operand; 2], wanted: Operand) -> Operand {
    let step_past = |code: &mut Code, first: Operand, count: Operand| {
        let after = code.add(first, count);
        let last = code.sub(after, 1);
        let value = code.get(array, &[last]);
        let is_below = code.less(value, wanted);
        code.out().select(is_below, after, first)
    };
    // The passes depend only on the length, so a processor foresees them, and overlaps one search with the next.
    let halve = |code: &mut Code, _, range: &[Operand]| {
        let half = code.shr(range[1], 1);
        vec![step_past(code, range[0], half), code.sub(range[1], half)]
    };
    let length = code.sub(end, start);
    let (first, has_any) =
        (code.repeat(None, &[start, length], |code, range| code.less(1, range[1]), halve)[0], code.less(0, length));
    code.or_else(has_any, &[start], |code| vec![step_past(code, first, 1.into())])[0]
}

/// Takes a position and whether it is stored one level down, to a coordinate that is inside the axis.
pub fn descend_level(
    code: &mut Code,
    level: TensorLevel,
    (parent, is_stored): (Operand, Operand),
    coordinate: Operand,
) -> (Operand, Operand) {
    let Some(arrays) = level.arrays else { return (code.join_digits(parent, level.size, coordinate), is_stored) };
    let range = positions_under(code, level, parent, is_stored);
    let position = lower_bound(code, arrays.idx, range, coordinate);
    let is_inside = code.less(position, range[1]);
    let found = code.or_else(is_inside, &[(-1).into()], |code| vec![code.get(arrays.idx, &[position])]);
    (position, code.equal(found[0], coordinate))
}

/// An entry's position, and whether it is stored. The entry that a loop is visiting takes no search.
pub fn locate_entry(code: &mut Code, field: FieldId, index: &[Operand]) -> (Operand, Operand) {
    if let Some(visited) = code.entries.iter().rfind(|visited| visited.tensor == field && visited.index == index) {
        return (visited.position, Operand::TRUE);
    }
    let levels = code.unit.tensor(field).levels;
    levels
        .into_iter()
        .take(index.len())
        .fold((0.into(), Operand::TRUE), |at, level| descend_level(code, level, at, index[level.axis]))
}

/// The positions of the entries that share all but the last index.
pub fn row_positions(code: &mut Code, field: &FieldType, row: &Located, span: Span) -> Checked<[Operand; 2]> {
    if !is_row_major(code, field.id()) {
        let message = format!("`{}` is not stored by rows, so a loop cannot visit one", field.name);
        return code.error_with_hint(span, message, "declare it `csr`, or transpose it with a `formula`");
    }
    let last = *code.unit.tensor(field.id()).levels.last().expect("a tensor has an axis");
    let range = code.only_if(row.readable, |code| {
        let (parent, is_stored) = locate_entry(code, field.id(), &row.read_index);
        positions_under(code, last, parent, is_stored).into()
    });
    Ok([range[0], range[1]])
}

/// The index of the entry at a position, or for a row its last part.
pub fn entry_index(code: &mut Code, field: FieldId, position: Operand, row: Option<&[Operand]>) -> Vec<Operand> {
    let tensor = code.unit.tensor(field);
    let (mut index, mut at) = (vec![Operand::FALSE; tensor.levels.len()], position);
    for (depth, level) in tensor.levels.iter().enumerate().rev() {
        let size = level.size as i32;
        // Saying that it is inside the axis lets bounds checks go.
        let coordinate = level.arrays.map_or(at, |arrays| code.get(arrays.idx, &[at]));
        let coordinate = code.greatest(coordinate, 0);
        index[level.axis] =
            if level.arrays.is_some() { code.least(coordinate, size - 1) } else { code.remainder(coordinate, size) };
        if let Some(row) = row {
            index[..row.len()].copy_from_slice(row);
            break;
        }
        at = match level.arrays {
            None => code.quotient(coordinate, size),
            Some(arrays) => {
                let (parents, after) = (position_count(code, &tensor, depth), code.add(at, 1));
                let next = lower_bound(code, arrays.pos, [0.into(), parents], after);
                code.sub(next, 1)
            }
        };
    }
    code.entries.push(VisitedEntry { tensor: field, index: index.clone(), position });
    index.split_off(row.map_or(0, <[Operand]>::len))
}

/// A loop over entries holds positions, which a new pattern would leave outside the arrays. With no tensor, any may
/// change.
pub fn needs_no_visit(code: &mut Code, tensor: Option<FieldId>, span: Span) -> Checked<()> {
    match code.entries.iter().find(|visited| tensor.is_none_or(|tensor| tensor == visited.tensor)) {
        Some(visited) => code.error(
            span,
            format!(
                "the pattern of `{}` cannot change inside a loop over its entries",
                code.unit.module[visited.tensor].name
            ),
        ),
        None => Ok(()),
    }
}
