//! Copies the active elements of a sparse field out of a device's memory, and into it, by way of the side tables.

use vortica_ir::device::Stop;
use vortica_ir::layout::Addressing;
use vortica_ir::{Field, FieldId, Level, Module, Path, SparseNode};

use super::Fields;
use crate::contents::{Entries, advance};

/// A copy of one node's side tables. Those that it lacks are empty.
struct Tables<'a> {
    node: &'a SparseNode,
    active: Vec<u32>,
    slots: Vec<u32>,
    owners: Vec<u32>,
    lengths: Vec<u32>,
    /// No slot before this one is free.
    next_slot: usize,
}

impl Tables<'_> {
    fn ids(node: &SparseNode) -> [Option<FieldId>; 4] {
        [
            node.masks().map(|masks| masks.active),
            node.pool().map(|pool| pool.slots),
            node.pool().map(|pool| pool.owners),
            node.lengths(),
        ]
    }

    fn key(&self, container: u32, position: u32) -> usize {
        (container * self.node.span + position) as usize
    }

    fn words(&self, container: u32) -> std::ops::Range<usize> {
        let count = self.node.span.div_ceil(32) as usize;
        container as usize * count..(container as usize + 1) * count
    }

    /// Gives the container that the cell is, or none if the pool is full.
    fn activate(&mut self, container: u32, position: u32) -> Option<u32> {
        let (key, word) = (self.key(container, position), self.words(container).start + position as usize / 32);
        if let Some(pool) = self.node.pool().filter(|_| self.slots[key] == 0) {
            // Kernels count on a pool that has room for every key to give each its own slot.
            let is_direct = self.slots.len() <= pool.capacity as usize;
            self.next_slot = if is_direct {
                key + 1
            } else {
                (self.next_slot..self.owners.len()).find(|&slot| self.owners[slot] == 0)?
            };
            (self.slots[key], self.owners[self.next_slot]) = (self.next_slot as u32, key as u32 + 1);
        }
        self.active[word] |= 1 << (position % 32);
        Some(self.slots.get(key).copied().unwrap_or(key as u32))
    }
}

/// A field's path, with the tables on it.
struct Cells<'a> {
    field: &'a Field,
    path: &'a Path,
    tables: Vec<Tables<'a>>,
    addressing: &'a Addressing,
    pool_level: Option<usize>,
}

impl Cells<'_> {
    fn set_digits(&self, level: &Level, mut position: u32, digits: &mut [u32]) {
        for k in level.digits.clone().rev() {
            (digits[k], position) = (position % self.path.digits[k].count, position / self.path.digits[k].count);
        }
    }

    /// Where an element's bytes lie, given the container that each level leads to.
    fn range(&self, containers: &[u32], digits: &[u32]) -> std::ops::Range<usize> {
        let first = self.pool_level.map_or(0, |level| self.path.levels[level].digits.end);
        let start = self
            .addressing
            .offset(self.pool_level.map(|level| containers[level]).into_iter().chain(digits[first..].iter().copied()));
        start as usize..(start + self.field.element.bytes()) as usize
    }

    /// Visits the active elements under the cells that `containers` names.
    fn each(&self, containers: &mut Vec<u32>, digits: &mut [u32], visit: &mut impl FnMut(&[u32], &[u32])) {
        let container = containers.last().copied().unwrap_or(0);
        let Some((level, tables)) = self.path.levels.get(containers.len()).zip(self.tables.get(containers.len()))
        else {
            let block = self.path.block();
            let counts: Vec<u32> = self.path.digits[block.clone()].iter().map(|digit| digit.count).collect();
            digits[block.clone()].fill(0);
            visit(containers, digits);
            while advance(&mut digits[block.clone()], &counts) {
                visit(containers, digits);
            }
            return;
        };
        if tables.node.lengths().is_some() {
            for position in 0..tables.node.span {
                self.set_digits(level, position, digits);
                for slot in
                    0..tables.lengths[tables.key(container, position)].min(self.path.digits[digits.len() - 1].count)
                {
                    digits[digits.len() - 1] = slot;
                    visit(containers, digits);
                }
            }
            return;
        }
        let words = (0..).zip(&tables.active[tables.words(container)]).filter(|&(_, &bits)| bits != 0);
        for position in words
            .flat_map(|(word, bits)| (0..32).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| word * 32 + bit))
        {
            let key = tables.key(container, position);
            self.set_digits(level, position, digits);
            containers.push(tables.slots.get(key).copied().unwrap_or(key as u32));
            self.each(containers, digits, visit);
            containers.pop();
        }
    }

    fn each_active(&self, mut visit: impl FnMut(&[u32], &[u32])) {
        self.each(&mut Vec::new(), &mut vec![0; self.path.digits.len()], &mut visit);
    }

    /// Gives where the element lies, or none if a pool is full.
    fn activate(&mut self, index: &[u32]) -> Option<std::ops::Range<usize>> {
        let (digits, mut containers): (Vec<u32>, Vec<u32>) =
            (self.path.digits.iter().map(|digit| digit.of(index)).collect(), Vec::new());
        for (level, tables) in self.path.levels.iter().zip(&mut self.tables) {
            let position = level.digits.clone().fold(0, |high, k| high * self.path.digits[k].count + digits[k]);
            let container = containers.last().copied().unwrap_or(0);
            if tables.node.lengths().is_some() {
                let list = tables.key(container, position);
                tables.lengths[list] = tables.lengths[list].max(index[index.len() - 1] + 1);
            } else {
                containers.push(tables.activate(container, position)?);
            }
        }
        Some(self.range(&containers, &digits))
    }
}

pub(crate) fn full_pool(field: &Field) -> Stop {
    Stop::Device(format!(
        "the pool of `{}` is too small for the elements that it must hold; give it a greater `capacity`",
        field.name
    ))
}

impl<'a> Fields<'a> {
    fn cells(&mut self, id: FieldId, path: &'a Path) -> Result<Cells<'a>, Stop> {
        let (module, layout): (&'a Module, _) = (self.module, self.layout);
        let tables = path.levels.iter().map(|level| {
            let node = &module[level.node];
            let [active, slots, owners, lengths] = Tables::ids(node)
                .map(|id| id.map_or(Ok(Vec::new()), |id| self.read_words(id, module[id].element_count() as usize)));
            Ok(Tables { node, active: active?, slots: slots?, owners: owners?, lengths: lengths?, next_slot: 1 })
        });
        let tables = tables.collect::<Result<_, Stop>>()?;
        Ok(Cells {
            field: &module[id],
            path,
            tables,
            addressing: &layout[id].addressing,
            pool_level: module.pool_level(path),
        })
    }

    pub(super) fn read_cells(&mut self, id: FieldId, path: &'a Path) -> Result<Entries, Stop> {
        let (cells, placement) = (self.cells(id, path)?, &self.layout[self.storage.homes[id.index()]]);
        let (mut entries, mut index) = (Entries::default(), vec![0; cells.field.shape.len()]);
        self.device().read(placement.buffer, placement.range(), &mut |placed| {
            cells.each_active(|containers, digits| {
                index.fill(0);
                path.digits.iter().zip(digits).for_each(|(digit, value)| index[digit.axis] += value * digit.divisor);
                entries.push(&index, &placed[cells.range(containers, digits)]);
            });
        })?;
        Ok(entries)
    }

    /// Cells that are active stay so, as other fields may share them. Lists end after their last entry.
    pub(super) fn write_cells(&mut self, id: FieldId, path: &'a Path, entries: &Entries) -> Result<(), Stop> {
        let (mut cells, placement) = (self.cells(id, path)?, &self.layout[self.storage.homes[id.index()]]);
        let mut old = Vec::new();
        cells.each_active(|containers, digits| old.push(cells.range(containers, digits).start));
        cells.tables.iter_mut().for_each(|tables| tables.lengths.fill(0));
        let field = cells.field;
        let starts: Option<Vec<usize>> =
            entries.iter(field).map(|(index, _)| Some(cells.activate(index)?.start)).collect();
        let (starts, size) = (starts.ok_or_else(|| full_pool(field))?, field.element.bytes() as usize);
        self.device().modify(placement.buffer, placement.range(), &mut |placed| {
            old.iter().for_each(|&start| placed[start..start + size].fill(0));
            starts
                .iter()
                .zip(entries.iter(field))
                .for_each(|(&start, entry)| placed[start..start + size].copy_from_slice(entry.1));
        })?;
        let tables = cells.tables.iter().flat_map(|tables| {
            Tables::ids(tables.node).into_iter().zip([&tables.active, &tables.slots, &tables.owners, &tables.lengths])
        });
        tables.filter_map(|(id, words)| Some((id?, words))).try_for_each(|(id, words)| self.write_words(id, words))
    }
}
