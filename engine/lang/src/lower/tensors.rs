//! Sparse tensors: their arrays, and finding an entry by its index or by its position.

use vortica_ir::{Emit, Field, FieldId, LevelArrays, Operand, Role, Span, Storage, Tensor, TensorLevel, Ty};

use super::elements::Element;
use super::fields::FieldInfo;
use super::{Checked, Lowerer};
use crate::ast::{Format, Levels};
use crate::types::{BOOL, I32, Shape, Type};
use crate::value::Value;

/// The axis of each level, and whether it is sparse.
pub(super) type LevelFormat = Vec<(usize, bool)>;

impl<'a> Lowerer<'a> {
    pub(super) fn level_format(&mut self, format: &'a Format, field: &FieldInfo) -> Checked<LevelFormat> {
        let (rank, name) = (field.shape.len(), &field.name);
        if !matches!(field.element, Type::Number(Shape::Single, scalar) if scalar.kind != BOOL) || rank == 0 {
            return self.error(
                format.span,
                format!(
                    "a tensor has an axis, and holds integers, reals or complex numbers, but `{name}` is {}",
                    field.describe()
                ),
            );
        }
        let (levels, mut order) = match &format.levels {
            Levels::AllSparse => (vec![true; rank], (0..rank).collect::<Vec<_>>()),
            Levels::Listed { is_sparse, is_reversed: true } => (is_sparse.clone(), (0..rank).rev().collect()),
            Levels::Listed { is_sparse, .. } => (is_sparse.clone(), (0..rank).collect()),
        };
        if levels.len() != rank {
            return self
                .error(format.span, format!("this format is for rank {}, and `{name}` has rank {rank}", levels.len()));
        }
        if let Some((axes, span)) = &format.order {
            let axes = self.each(axes, |this, axis| this.constant(axis, Some(&I32.into())))?;
            order = axes.iter().map(|axis| axis.integer().expect("a constant") as usize).collect();
            if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
                return self.error(*span, format!("an order names each axis of `{name}` once, from 0 to {}", rank - 1));
            }
        }
        Ok(order.into_iter().zip(levels).collect())
    }

    /// Makes a field a tensor. An array under dense levels only has a fixed size, and the others grow.
    pub(super) fn make_tensor(&mut self, field: &FieldInfo, format: &[(usize, bool)], span: Span) -> Checked<()> {
        let array = |this: &mut Self, what: String, element: Type, size: Option<u64>| {
            if size.is_some_and(|size| size > Field::MAX_AXIS.into()) {
                return this.error(
                    span,
                    format!("the dense levels of `{}` have more than {} positions", field.name, Field::MAX_AXIS),
                );
            }
            let shape = vec![size.map_or(Field::MAX_AXIS, |size| size as u32)];
            let id = this.add_field(format!("{}.{what}", field.name), element, shape, Role::Hidden, field.span).id;
            this.module.fields[id.index()].storage = if size.is_some() { Storage::Plain } else { Storage::Growing };
            Ok(id)
        };
        let (mut levels, mut positions) = (Vec::new(), Some(1u64));
        for (k, &(axis, is_sparse)) in format.iter().enumerate() {
            let (mut arrays, size) = (None, field.shape[axis]);
            if is_sparse {
                let pos = array(self, format!("pos{k}"), I32.into(), positions.map(|count| count.saturating_add(1)))?;
                arrays = Some(LevelArrays { pos, idx: array(self, format!("idx{k}"), I32.into(), None)? });
            }
            positions = positions.filter(|_| !is_sparse).map(|count| count.saturating_mul(size.into()));
            levels.push(TensorLevel { axis, size, arrays });
        }
        let values = array(self, "values".into(), field.element.clone(), positions)?;
        let version =
            self.hidden(Field::of_scalars(format!("{}.version", field.name), Ty::I32, Vec::new(), Role::Hidden));
        self.module.fields[field.id.index()].storage = Storage::Tensor(Tensor { levels, values, version });
        Ok(())
    }

    pub(super) fn tensor(&self, field: FieldId) -> Tensor {
        self.module[field].tensor().expect("the field is a tensor").clone()
    }

    pub(super) fn is_row_major(&self, field: FieldId) -> bool {
        self.tensor(field).levels.is_sorted_by_key(|level| level.axis)
    }

    /// Of the level before `depth`.
    pub(super) fn position_count(&mut self, tensor: &Tensor, depth: usize) -> Operand {
        tensor.levels[..depth].iter().fold(1.into(), |parents, level| match level.arrays {
            Some(arrays) => self.get(arrays.pos, &[parents]),
            None => self.mul(parents, level.size as i32),
        })
    }

    /// How many elements a field that is in no sparse tree stores.
    pub(super) fn stored_count(&mut self, field: &FieldInfo) -> Value {
        match self.module[field.id].tensor().cloned() {
            Some(tensor) => {
                Value::typed(Ty::I32, self.only_when_live(|this| this.position_count(&tensor, tensor.levels.len())))
            }
            None => Value::int(self.module[field.id].element_count() as i64),
        }
    }

    /// The positions under a parent, or none unless `is_stored`.
    pub(super) fn positions_under(&mut self, level: TensorLevel, parent: Operand, is_stored: Operand) -> [Operand; 2] {
        let range = self.or_else(is_stored, &[0.into(), 0.into()], |this| {
            let parents = [parent, this.add(parent, 1)];
            parents.map(|at| level.arrays.map_or(at, |arrays| this.get(arrays.pos, &[at]))).into()
        });
        [0, 1].map(|end| if level.arrays.is_some() { range[end] } else { self.mul(range[end], level.size as i32) })
    }

    /// The first position in a range of a sorted array whose value is not below `wanted`, or else the range's end.
    pub(super) fn lower_bound(&mut self, array: FieldId, [start, end]: [Operand; 2], wanted: Operand) -> Operand {
        let step_past = |this: &mut Self, first: Operand, count: Operand| {
            let after = this.add(first, count);
            let last = this.sub(after, 1);
            let value = this.get(array, &[last]);
            let is_below = this.less(value, wanted);
            this.out().select(is_below, after, first)
        };
        // The passes depend only on the length, so a processor foresees them, and overlaps one search with the next.
        let halve = |this: &mut Self, _, range: &[Operand]| {
            let half = this.shr(range[1], 1);
            vec![step_past(this, range[0], half), this.sub(range[1], half)]
        };
        let length = self.sub(end, start);
        let (first, has_any) =
            (self.repeat(None, &[start, length], |this, range| this.less(1, range[1]), halve)[0], self.less(0, length));
        self.or_else(has_any, &[start], |this| vec![step_past(this, first, 1.into())])[0]
    }

    /// Takes a position and whether it is stored one level down, to a coordinate that is inside the axis.
    pub(super) fn descend_level(
        &mut self,
        level: TensorLevel,
        (parent, is_stored): (Operand, Operand),
        coordinate: Operand,
    ) -> (Operand, Operand) {
        let Some(arrays) = level.arrays else { return (self.join_digits(parent, level.size, coordinate), is_stored) };
        let range = self.positions_under(level, parent, is_stored);
        let position = self.lower_bound(arrays.idx, range, coordinate);
        let is_inside = self.less(position, range[1]);
        let found = self.or_else(is_inside, &[(-1).into()], |this| vec![this.get(arrays.idx, &[position])]);
        (position, self.equal(found[0], coordinate))
    }

    /// An entry's position, and whether it is stored. The entry that a loop is visiting takes no search.
    pub(super) fn locate_entry(&mut self, field: FieldId, index: &[Operand]) -> (Operand, Operand) {
        if let Some(visited) =
            self.body.entries.iter().rfind(|visited| visited.tensor == field && visited.index == index)
        {
            return (visited.position, Operand::TRUE);
        }
        let levels = self.tensor(field).levels;
        levels
            .into_iter()
            .take(index.len())
            .fold((0.into(), Operand::TRUE), |at, level| self.descend_level(level, at, index[level.axis]))
    }

    /// The positions of the entries that share all but the last index.
    pub(super) fn row_positions(&mut self, row: &Element, span: Span) -> Checked<[Operand; 2]> {
        self.needs_field(&row.field, span)?;
        if !self.is_row_major(row.field.id) {
            let message = format!("`{}` is not stored by rows, so a loop cannot visit one", row.field.name);
            return self.error_with_hint(span, message, "declare it `csr`, or transpose it with a `formula`");
        }
        let last = *self.tensor(row.field.id).levels.last().expect("a tensor has an axis");
        let range = self.only_if(row.readable, |this| {
            let (parent, is_stored) = this.locate_entry(row.field.id, &row.read_index);
            this.positions_under(last, parent, is_stored).into()
        });
        Ok([range[0], range[1]])
    }

    /// The index of the entry at a position, or for a row its last part.
    pub(super) fn entry_index(&mut self, field: FieldId, position: Operand, row: Option<&[Operand]>) -> Vec<Operand> {
        let tensor = self.tensor(field);
        let (mut index, mut at) = (vec![Operand::FALSE; tensor.levels.len()], position);
        for (depth, level) in tensor.levels.iter().enumerate().rev() {
            let size = level.size as i32;
            // Saying that it is inside the axis lets bounds checks go.
            let coordinate = level.arrays.map_or(at, |arrays| self.get(arrays.idx, &[at]));
            let coordinate = self.greatest(coordinate, 0);
            index[level.axis] = if level.arrays.is_some() {
                self.least(coordinate, size - 1)
            } else {
                self.remainder(coordinate, size)
            };
            if let Some(row) = row {
                index[..row.len()].copy_from_slice(row);
                break;
            }
            at = match level.arrays {
                None => self.quotient(coordinate, size),
                Some(arrays) => {
                    let (parents, after) = (self.position_count(&tensor, depth), self.add(at, 1));
                    let next = self.lower_bound(arrays.pos, [0.into(), parents], after);
                    self.sub(next, 1)
                }
            };
        }
        self.body.entries.push(super::scope::VisitedEntry { tensor: field, index: index.clone(), position });
        index.split_off(row.map_or(0, <[Operand]>::len))
    }

    /// A loop over entries holds positions, which a new pattern would leave outside the arrays. With no tensor, any may
    /// change.
    pub(super) fn needs_no_visit(&mut self, tensor: Option<FieldId>, span: Span) -> Checked<()> {
        match self.body.entries.iter().find(|visited| tensor.is_none_or(|tensor| tensor == visited.tensor)) {
            Some(visited) => self.error(
                span,
                format!(
                    "the pattern of `{}` cannot change inside a loop over its entries",
                    self.module[visited.tensor].name
                ),
            ),
            None => Ok(()),
        }
    }
}
