//! The oracle's sparse fields: sets of active cells and maps of elements, with no pool, mask or table.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use vortica_ir::device::Stop;
use vortica_ir::{FieldId, Module, NodeId, Path, SparseOp};

use crate::contents::{Entries, advance};
use crate::storage::full_pool;

/// A cell or list is named by the digits down to it.
type Digits = Vec<u32>;

#[derive(Default)]
pub(crate) struct Cells {
    active: HashMap<NodeId, BTreeSet<Digits>>,
    lengths: HashMap<NodeId, BTreeMap<Digits, u32>>,
    /// The elements that have been written, by all their digits.
    elements: HashMap<FieldId, BTreeMap<Digits, Vec<u8>>>,
}

fn path_of(module: &Module, field: FieldId) -> &Path {
    module[field].path().expect("the field is sparse")
}

fn digits(path: &Path, index: &[u32]) -> Digits {
    path.digits.iter().take_while(|digit| digit.axis < index.len()).map(|digit| digit.of(index)).collect()
}

fn remove_under<T>(map: &mut BTreeMap<Digits, T>, cell: &[u32]) {
    let under: Vec<Digits> =
        map.range(cell.to_vec()..).map(|entry| entry.0).take_while(|key| key.starts_with(cell)).cloned().collect();
    under.iter().for_each(|key| drop(map.remove(key)));
}

impl Cells {
    pub fn element(&self, module: &Module, field: FieldId, index: &[u32]) -> Option<&[u8]> {
        Some(self.elements.get(&field)?.get(&digits(path_of(module, field), index))?)
    }

    pub fn element_mut(&mut self, module: &Module, field: FieldId, index: &[u32]) -> &mut [u8] {
        assert!(
            self.operate(module, SparseOp::IsActive, field, index) == 1,
            "lowering wrote `{}` without activating it",
            module[field].name
        );
        let element = self.elements.entry(field).or_default().entry(digits(path_of(module, field), index));
        element.or_insert_with(|| vec![0; module[field].element.bytes() as usize])
    }

    pub fn swap(&mut self, a: FieldId, b: FieldId) {
        let (of_a, of_b) = (self.elements.remove(&a), self.elements.remove(&b));
        self.elements
            .extend([(b, of_a), (a, of_b)].into_iter().filter_map(|(field, elements)| Some((field, elements?))));
    }

    pub fn operate(&mut self, module: &Module, op: SparseOp, field: FieldId, index: &[u32]) -> i32 {
        let path = path_of(module, field);
        if op == SparseOp::Clear {
            self.clear(module, path.tree);
            return 0;
        }
        let (digits, last) = (digits(path, index), path.levels.last().expect("the field is sparse"));
        let cell = &digits[..last.digits.end];
        let length = self.lengths.get(&last.node).and_then(|lengths| lengths.get(cell)).copied().unwrap_or(0);
        match op {
            SparseOp::Activate => return self.activate(module, path, &digits).map_or(-1, |level| level as i32),
            SparseOp::IsActive if module[last.node].lengths().is_some() => return (digits[cell.len()] < length).into(),
            SparseOp::IsActive => return self.active.get(&last.node).is_some_and(|cells| cells.contains(cell)).into(),
            SparseOp::Extend => drop(
                self.lengths
                    .entry(last.node)
                    .or_default()
                    .insert(cell.into(), path.digits[cell.len()].count.min(length + 1)),
            ),
            SparseOp::Deactivate | SparseOp::Empty => self.free(module, path.tree, last.node, cell),
            SparseOp::Length | SparseOp::Clear => {}
        }
        length as i32
    }

    /// Gives the level whose pool is full, if one is.
    fn activate(&mut self, module: &Module, path: &Path, digits: &[u32]) -> Option<usize> {
        path.levels.iter().position(|level| {
            let (node, cells, cell) =
                (&module[level.node], self.active.entry(level.node).or_default(), &digits[..level.digits.end]);
            let is_full =
                !cells.contains(cell) && node.pool().is_some_and(|pool| cells.len() == pool.capacity as usize);
            cells.extend((!is_full && node.lengths().is_none()).then(|| cell.to_vec()));
            is_full
        })
    }

    fn free(&mut self, module: &Module, tree: usize, node: NodeId, cell: &[u32]) {
        for (field, path) in module.fields_in(tree) {
            for level in path.levels.iter().skip_while(|level| level.node != node) {
                remove_under(self.elements.entry(field).or_default(), cell);
                remove_under(self.lengths.entry(level.node).or_default(), cell);
                let cells = self.active.entry(level.node).or_default();
                let under: Vec<Digits> =
                    cells.range(cell.to_vec()..).take_while(|key| key.starts_with(cell)).cloned().collect();
                under.iter().for_each(|key| _ = cells.remove(key));
            }
        }
    }

    pub fn clear(&mut self, module: &Module, tree: usize) {
        module
            .fields_in(tree)
            .filter_map(|(_, path)| path.levels.first())
            .for_each(|top| self.free(module, tree, top.node, &[]));
    }

    /// The index of each active element, one after the other.
    pub fn active_indices(&self, module: &Module, field: FieldId) -> Vec<u32> {
        let (path, mut indices) = (path_of(module, field), Vec::new());
        let node = path.levels.last().expect("the field is sparse").node;
        let block: Vec<u32> = path.digits[path.block()].iter().map(|digit| digit.count).collect();
        let cells = self.active.get(&node).into_iter().flatten().map(|cell| (cell, block.clone()));
        for (cell, counts) in
            cells.chain(self.lengths.get(&node).into_iter().flatten().map(|(list, &length)| (list, vec![length])))
        {
            let (mut inside, mut has_more) = (vec![0; counts.len()], true);
            while has_more {
                let mut index = vec![0; module[field].shape.len()];
                path.digits
                    .iter()
                    .zip(cell.iter().chain(&inside))
                    .for_each(|(digit, value)| index[digit.axis] += value * digit.divisor);
                indices.extend(index);
                has_more = advance(&mut inside, &counts);
            }
        }
        indices
    }

    pub fn entries(&self, module: &Module, field: FieldId) -> Entries {
        let (mut entries, zero) = (Entries::default(), vec![0; module[field].element.bytes() as usize]);
        for index in self.active_indices(module, field).chunks(module[field].shape.len()) {
            entries.push(index, self.element(module, field, index).unwrap_or(&zero));
        }
        entries
    }

    pub fn replace(&mut self, module: &Module, field: FieldId, entries: &Entries) -> Result<(), Stop> {
        let path = path_of(module, field);
        let last = path.levels.last().expect("the field is sparse");
        self.elements.remove(&field);
        self.lengths.remove(&last.node);
        for (index, element) in entries.iter(&module[field]) {
            let digits = digits(path, index);
            if self.activate(module, path, &digits).is_some() {
                return Err(full_pool(&module[field]));
            } else if module[last.node].lengths().is_some() {
                let length =
                    self.lengths.entry(last.node).or_default().entry(digits[..last.digits.end].into()).or_default();
                *length = (index[index.len() - 1] + 1).max(*length);
            }
            self.element_mut(module, field, index).copy_from_slice(element);
        }
        Ok(())
    }
}
