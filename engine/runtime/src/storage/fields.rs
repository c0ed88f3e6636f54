//! Reads and writes the contents of fields, whatever their storage and the back end.

use vortica_ir::device::{Device, Stop};
use vortica_ir::layout::{Layout, Placement};
use vortica_ir::{FieldId, Module, Storage as Stored};

use crate::contents::{Contents, Entries};
use crate::host::reserve;
use crate::reference::Arrays;
use crate::room::stop_unless_fits;

pub(crate) struct Fields<'a> {
    pub memory: Place<'a>,
    /// After swaps, field `f` lives where the layout put `homes[f]`.
    pub homes: &'a [FieldId],
    pub module: &'a Module,
    pub layout: &'a Layout,
}

pub(crate) enum Place<'a> {
    Device(&'a mut dyn Device),
    /// The interpreter's.
    Arrays(&'a mut Arrays),
}

impl Place<'_> {
    fn device(&mut self) -> Result<&mut dyn Device, &mut Arrays> {
        match self {
            Place::Device(device) => Ok(&mut **device),
            Place::Arrays(arrays) => Err(arrays),
        }
    }
}

impl<'a> Fields<'a> {
    pub fn placement(&self, id: FieldId) -> &'a Placement {
        &self.layout[self.homes[id.index()]]
    }
    pub(super) fn device(&mut self) -> &mut dyn Device {
        self.memory.device().ok().expect("the interpreter keeps sparse fields its own way")
    }

    pub fn read(&mut self, id: FieldId) -> Result<Contents, Stop> {
        let field = &self.module[id];
        Ok(match (field.tensor(), field.sparse_path(), &self.memory) {
            (Some(tensor), ..) => Contents::Sparse(self.read_tensor(field, tensor)?),
            (_, Some(_), Place::Arrays(arrays)) => Contents::Sparse(arrays.cells.entries(self.module, id)),
            (_, Some(path), _) => Contents::Sparse(self.read_cells(id, path)?),
            _ => Contents::Dense(self.read_first(id, field.element_count() as usize)?),
        })
    }

    pub fn write(&mut self, id: FieldId, contents: Contents) -> Result<(), Stop> {
        let field = &self.module[id];
        match (field.tensor(), field.sparse_path(), &mut self.memory) {
            (Some(tensor), ..) => {
                self.write_tensor(field, tensor, &contents.into_entries(field))?;
                self.count_change(tensor.version)
            }
            (_, Some(_), Place::Arrays(arrays)) => arrays.cells.replace(self.module, id, &contents.into_entries(field)),
            (_, Some(path), _) => self.write_cells(id, path, &contents.into_entries(field)),
            _ => {
                stop_unless_fits(if matches!(contents, Contents::Sparse(_)) { field.bytes() } else { 0 })?;
                self.write_elements(id, &contents.into_dense(field))
            }
        }
    }

    /// Of a field that is in no pool and is no tensor.
    pub fn read_element(&mut self, id: FieldId, index: &[u32]) -> Result<Vec<u8>, Stop> {
        let (field, placement) = (&self.module[id], self.placement(id));
        let size = field.element.bytes() as usize;
        let Ok(device) = self.memory.device() else {
            let flat = field.flat_index(index);
            return Ok(self.read(id)?.into_dense(field)[flat * size..][..size].to_vec());
        };
        let digits = placement.addressing.digits.iter().map(|digit| index[digit.axis] / digit.divisor % digit.count);
        let (start, mut element) = (placement.offset + placement.addressing.offset(digits), vec![0; size]);
        for (placed, logical) in placement.addressing.components.iter().zip(&field.components) {
            let (at, scalar) = (start + placed.offset, &mut element[logical.range()]);
            device.read(placement.buffer, at..at + placed.bytes(), &mut |bytes| scalar.copy_from_slice(bytes))?;
        }
        Ok(element)
    }

    /// Shows `reader` the bytes of a field, as the layout places them.
    pub fn read_placed(&mut self, id: FieldId, reader: &mut dyn FnMut(&[u8])) -> Result<(), Stop> {
        let (field, placement) = (&self.module[id], self.placement(id));
        if let Ok(device) = self.memory.device() {
            return device.read(placement.buffer, placement.range(), reader);
        }
        let mut placed = vec![0; placement.addressing.extent() as usize];
        placement.addressing.pack(field, &self.read(id)?.into_dense(field), &mut placed);
        reader(&placed);
        Ok(())
    }

    /// Zeroes the sparse fields of a tree, and frees all its cells.
    pub fn clear_tree(&mut self, tree: usize) -> Result<(), Stop> {
        let module = self.module;
        let sparse = || module.fields_in(tree).filter(|(_, path)| !path.levels.is_empty());
        sparse().try_for_each(|(id, _)| self.write(id, Contents::Sparse(Entries::default())))?;
        if let Place::Arrays(arrays) = &mut self.memory {
            arrays.cells.clear(module, tree);
            return Ok(());
        }
        let mut tables = sparse().flat_map(|(_, path)| &path.levels).flat_map(|level| module[level.node].tables());
        tables.try_for_each(|table| self.write_elements(table, &vec![0; module[table].bytes() as usize]))
    }

    /// The first elements of a field that grows, or all of any other dense one, in C order.
    pub(super) fn read_first(&mut self, id: FieldId, count: usize) -> Result<Vec<u8>, Stop> {
        let bytes = count as u64 * self.module[id].element.bytes();
        stop_unless_fits(bytes)?;
        let mut elements = vec![0; bytes as usize];
        self.read_first_into(id, &mut elements).map(|()| elements)
    }

    /// As many as fill `elements`, which must be zero.
    pub fn read_first_into(&mut self, id: FieldId, elements: &mut [u8]) -> Result<(), Stop> {
        let (field, placement) = (&self.module[id], self.placement(id));
        match self.memory.device() {
            _ if elements.is_empty() => {}
            Err(arrays) => {
                elements.iter_mut().zip(&arrays.fields[id.index()]).for_each(|(byte, &stored)| *byte = stored)
            }
            Ok(device) if field.storage == Stored::Growing => {
                device
                    .read(placement.buffer, 0..elements.len() as u64, &mut |placed| elements.copy_from_slice(placed))?
            }
            Ok(device) => device.read(placement.buffer, placement.range(), &mut |placed| {
                placement.addressing.unpack(field, placed, elements)
            })?,
        }
        Ok(())
    }

    pub(super) fn write_elements(&mut self, id: FieldId, elements: &[u8]) -> Result<(), Stop> {
        let (field, placement) = (&self.module[id], self.placement(id));
        match self.memory.device() {
            _ if elements.is_empty() => Ok(()),
            Err(arrays) => {
                arrays.fields[id.index()] = elements.into();
                Ok(())
            }
            Ok(device) if field.storage == Stored::Growing => {
                reserve(device, placement.buffer, elements.len() as u64)?;
                device
                    .modify(placement.buffer, 0..elements.len() as u64, &mut |placed| placed.copy_from_slice(elements))
            }
            Ok(device) => device.modify(placement.buffer, placement.range(), &mut |placed| {
                placement.addressing.pack(field, elements, placed)
            }),
        }
    }

    pub(super) fn read_words(&mut self, id: FieldId, count: usize) -> Result<Vec<u32>, Stop> {
        self.read_first(id, count).map(|bytes| bytemuck::pod_collect_to_vec(&bytes))
    }

    pub(super) fn write_words(&mut self, id: FieldId, words: &[u32]) -> Result<(), Stop> {
        self.write_elements(id, bytemuck::cast_slice(words))
    }
}
