//! Copies the active elements of a sparse field out of a device's memory, and into it, by way of the side tables.
//!
//! Invariant: only generated code activates a cell, also for the host.

use std::ops::Range;

use vortica_ir::device::Stop;
use vortica_ir::layout::{Addressing, Layout};
use vortica_ir::{Field, FieldId, Level, Module, Path};

use super::Fields;
use super::activation::{Tables, activate};
use crate::contents::{Entries, advance};

/// A field's path, and how its elements lie.
struct Cells<'a> {
    module: &'a Module,
    field: &'a Field,
    path: &'a Path,
    addressing: &'a Addressing,
    pool_level: Option<usize>,
}

impl Cells<'_> {
    fn set_digits(&self, level: &Level, mut position: u32, digits: &mut [u32]) {
        for k in level.digits.clone().rev() {
            (digits[k], position) = (position % self.path.digits[k].count, position / self.path.digits[k].count);
        }
    }

    /// Where an element's bytes lie, given its slot in the nearest pool.
    fn range(&self, slot: u32, digits: &[u32]) -> Range<usize> {
        let first = self.pool_level.map_or(0, |level| self.path.levels[level].digits.end);
        let start =
            self.addressing.offset(self.pool_level.map(|_| slot).into_iter().chain(digits[first..].iter().copied()));
        start as usize..(start + self.field.element.bytes()) as usize
    }

    /// Visits the slot and the digits of each active element under a container that the first `depth` levels lead to.
    fn each(
        &self,
        tables: &Tables,
        depth: usize,
        container: u32,
        slot: u32,
        digits: &mut [u32],
        visit: &mut impl FnMut(u32, &[u32]),
    ) {
        let Some(level) = self.path.levels.get(depth) else {
            let block = self.path.block();
            let counts: Vec<u32> = self.path.digits[block.clone()].iter().map(|digit| digit.count).collect();
            digits[block.clone()].fill(0);
            visit(slot, digits);
            while advance(&mut digits[block.clone()], &counts) {
                visit(slot, digits);
            }
            return;
        };
        let node = &self.module[level.node];
        let key = |position: u32| container * node.span + position;
        if let Some(lengths) = node.lengths().map(|lengths| &tables[&lengths]) {
            let last = digits.len() - 1;
            for position in 0..node.span {
                self.set_digits(level, position, digits);
                for item in 0..lengths[key(position) as usize].min(self.path.digits[last].count) {
                    digits[last] = item;
                    visit(slot, digits);
                }
            }
            return;
        }
        let (active, count) = (node.masks().expect("only a list has none").active, node.span.div_ceil(32) as usize);
        let slots = node.pool().map(|pool| &tables[&pool.slots]);
        let words = (0..).zip(&tables[&active][container as usize * count..][..count]);
        for position in words
            .filter(|&(_, &bits)| bits != 0)
            .flat_map(|(word, bits)| (0..32).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| word * 32 + bit))
        {
            self.set_digits(level, position, digits);
            let own_slot = slots.map(|slots| slots[key(position) as usize]);
            self.each(tables, depth + 1, own_slot.unwrap_or(key(position)), own_slot.unwrap_or(slot), digits, visit);
        }
    }

    fn each_active(&self, tables: &Tables, mut visit: impl FnMut(u32, &[u32])) {
        self.each(tables, 0, 0, 0, &mut vec![0; self.path.digits.len()], &mut visit);
    }
}

impl<'a> Fields<'a> {
    fn cells(&self, id: FieldId, path: &'a Path) -> Cells<'a> {
        let (module, layout): (&'a Module, &'a Layout) = (self.module, self.layout);
        Cells {
            module,
            field: &module[id],
            path,
            addressing: &layout[id].addressing,
            pool_level: module.pool_level(path),
        }
    }

    /// Those that say which cells are active, and where they lie.
    fn read_tables(&mut self, path: &Path) -> Result<Tables, Stop> {
        let (module, mut tables) = (self.module, Tables::new());
        for node in path.levels.iter().map(|level| &module[level.node]) {
            let doomed = node.masks().map(|masks| masks.doomed);
            for table in node.tables().into_iter().filter(|&table| Some(table) != doomed) {
                tables.insert(table, self.read_words(table, module[table].element_count() as usize)?);
            }
        }
        Ok(tables)
    }

    pub(super) fn read_cells(&mut self, id: FieldId, path: &'a Path) -> Result<Entries, Stop> {
        let (cells, placement) = (self.cells(id, path), self.placement(id));
        let tables = self.read_tables(path)?;
        let (mut entries, mut index) = (Entries::default(), vec![0; cells.field.shape.len()]);
        self.device().read(placement.buffer, placement.range(), &mut |placed| {
            cells.each_active(&tables, |slot, digits| {
                index.fill(0);
                path.digits.iter().zip(digits).for_each(|(digit, value)| index[digit.axis] += value * digit.divisor);
                entries.push(&index, &placed[cells.range(slot, digits)]);
            });
        })?;
        Ok(entries)
    }

    /// Cells that are active stay so, as other fields may share them. Lists end after their last entry.
    pub(super) fn write_cells(&mut self, id: FieldId, path: &'a Path, entries: &Entries) -> Result<(), Stop> {
        let (cells, placement) = (self.cells(id, path), self.placement(id));
        let (module, field, mut tables) = (cells.module, cells.field, self.read_tables(path)?);
        let (mut old, mut starts, mut digits) = (Vec::new(), Vec::new(), vec![0; path.digits.len()]);
        cells.each_active(&tables, |slot, digits| old.push(cells.range(slot, digits).start));
        for lengths in path.levels.iter().filter_map(|level| module[level.node].lengths()) {
            tables.entry(lengths).and_modify(|lengths| lengths.fill(0));
        }
        activate(module, id, &mut tables, &entries.indices, |index, slot| {
            digits.iter_mut().zip(&path.digits).for_each(|(value, digit)| *value = digit.of(index));
            starts.push(cells.range(slot, &digits).start);
        })?;
        let size = field.element.bytes() as usize;
        self.device().modify(placement.buffer, placement.range(), &mut |placed| {
            old.iter().for_each(|&start| placed[start..start + size].fill(0));
            starts
                .iter()
                .zip(entries.iter(field))
                .for_each(|(&start, entry)| placed[start..start + size].copy_from_slice(entry.1));
        })?;
        tables.iter().try_for_each(|(&table, words)| self.write_words(table, words))
    }
}
