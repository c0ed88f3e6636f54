//! Copies a tensor's entries out of its arrays, and builds the arrays from entries.

use vortica_ir::device::Stop;
use vortica_ir::{Field, FieldId, Tensor};

use super::Fields;
use crate::contents::{Entries, add_element};
use crate::room::stop_unless_fits;

impl Fields<'_> {
    /// In the order in which they are stored.
    pub(super) fn read_tensor(&mut self, field: &Field, tensor: &Tensor) -> Result<Entries, Stop> {
        let rank = field.shape.len();
        // The index of each position of a level, as far as it is known there.
        let mut indices = vec![0; rank];
        for level in &tensor.levels {
            let parents = indices.len() / rank;
            let (pos, idx) = match level.arrays {
                Some(arrays) => {
                    let pos = self.read_words(arrays.pos, parents + 1)?;
                    let idx = self.read_words(arrays.idx, pos[parents] as usize)?;
                    (pos, Some(idx))
                }
                None => ((0..=parents as u32).map(|parent| parent * level.size).collect(), None),
            };
            stop_unless_fits(4 * u64::from(pos[parents]) * rank as u64)?;
            let mut below = Vec::with_capacity(pos[parents] as usize * rank);
            for (index, range) in indices.chunks_mut(rank).zip(pos.windows(2)) {
                for position in range[0]..range[1] {
                    index[level.axis] = idx.as_ref().map_or(position - range[0], |idx| idx[position as usize]);
                    below.extend(&*index);
                }
            }
            indices = below;
        }
        Ok(Entries { elements: self.read_first(tensor.values, indices.len() / rank)?, indices })
    }

    /// Entries with one index are added up.
    pub(super) fn write_tensor(&mut self, field: &Field, tensor: &Tensor, entries: &Entries) -> Result<(), Stop> {
        let mut sorted: Vec<(&[u32], &[u8])> = entries.iter(field).collect();
        sorted.sort_by(|a, b| {
            tensor.levels.iter().map(|level| a.0[level.axis]).cmp(tensor.levels.iter().map(|level| b.0[level.axis]))
        });
        let (mut positions, mut count) = (vec![0u64; sorted.len()], 1u64);
        for level in &tensor.levels {
            let coordinates = positions.iter_mut().zip(sorted.iter().map(|entry| entry.0[level.axis]));
            let Some(arrays) = level.arrays else {
                coordinates.for_each(|(position, at)| *position = *position * u64::from(level.size) + u64::from(at));
                count *= u64::from(level.size);
                if count > Field::MAX_AXIS.into() {
                    return Err(Stop::Device(format!(
                        "`{}` would store more than {} entries",
                        field.name,
                        Field::MAX_AXIS
                    )));
                }
                continue;
            };
            stop_unless_fits(4 * count)?;
            let (mut pos, mut idx, mut last) = (Vec::new(), Vec::new(), None);
            for (position, at) in coordinates {
                pos.resize(*position as usize + 1, idx.len() as u32);
                idx.extend((last.replace((*position, at)) != last).then_some(at));
                *position = idx.len() as u64 - 1;
            }
            pos.resize(count as usize + 1, idx.len() as u32);
            count = idx.len() as u64;
            self.write_words(arrays.pos, &pos)?;
            self.write_words(arrays.idx, &idx)?;
        }
        let size = field.element.bytes() as usize;
        stop_unless_fits(count * size as u64)?;
        let mut values = vec![0; count as usize * size];
        positions
            .iter()
            .zip(sorted)
            .for_each(|(&position, entry)| add_element(field, &mut values[position as usize * size..], entry.1));
        self.write_elements(tensor.values, &values)
    }

    /// Makes the results that were assembled from a tensor stale.
    pub(super) fn count_change(&mut self, version: FieldId) -> Result<(), Stop> {
        let old = self.read_words(version, 1)?[0];
        self.write_words(version, &[old.wrapping_add(1)])
    }
}
