//! Moves numbers between a running simulation and the caller's memory or files.

use std::path::Path;

use vortica_ir::FieldId;
use vortica_ir::device::Stop;

use crate::contents::Contents;
use crate::room::{check_fits, dense_bytes};
use crate::storage::Fields;
use crate::{Array, Error, Simulation, data};

impl Simulation {
    pub(crate) fn with_fields<T>(&mut self, work: impl FnOnce(&mut Fields) -> Result<T, Stop>) -> Result<T, Error> {
        let storage = self.storage.as_mut().ok_or(Error::NotMaterialized)?;
        work(&mut storage.fields(&self.program)).map_err(|stop| self.explain(stop))
    }

    pub(crate) fn contents(&mut self, id: FieldId) -> Result<Contents, Error> {
        self.with_fields(|fields| fields.read(id))
    }

    /// With zeros for what a sparse field does not store.
    pub(crate) fn elements(&mut self, id: FieldId) -> Result<Vec<u8>, Error> {
        let (contents, field) = (self.contents(id)?, &self.program.module()[id]);
        if matches!(contents, Contents::Sparse(_)) {
            check_fits(dense_bytes(field))?;
        }
        Ok(contents.into_dense(field))
    }

    pub(crate) fn replace(&mut self, id: FieldId, contents: Contents) -> Result<(), Error> {
        self.with_fields(|fields| fields.write(id, contents))
    }

    /// For contents from outside, which may be anything.
    pub(crate) fn replace_checked(&mut self, id: FieldId, contents: Contents) -> Result<(), Error> {
        contents.check(&self.program.module()[id]).map_err(Error::Data)?;
        self.replace(id, contents)
    }

    /// A copy of a field, or of a member of its structs, as `grains.x`.
    pub fn read(&mut self, name: &str) -> Result<Array, Error> {
        let (id, empty) = Array::describe(self.program.module(), name)?;
        let elements = self.elements(id)?;
        check_fits(elements.len() as u64).map(|()| empty.filled(&self.program.module()[id], &elements))
    }

    /// Replaces a field, or a member of its structs, with numbers in the order that [`Self::read`] gives. A sparse
    /// field stores those that are not zero.
    pub fn write(&mut self, name: &str, numbers: &[f64]) -> Result<(), Error> {
        let (id, array) = Array::describe(self.program.module(), name)?;
        let mut elements = self.elements(id)?;
        array.store(numbers, &self.program.module()[id], &mut elements)?;
        self.replace(id, Contents::Dense(elements))
    }

    /// Replaces a field, or a member of its structs, with a data file's numbers. The path may end in `#PART`.
    pub fn load(&mut self, name: &str, path: &Path) -> Result<(), Error> {
        let program = self.program.clone();
        if let Some(id) = program.module().field_named(name) {
            return self.replace(id, data::read_whole(&program.module()[id], path)?);
        }
        let (id, array) = Array::describe(program.module(), name)?;
        let field = &program.module()[id];
        let mut contents = data::read(field, &array, path)?;
        if !array.is_whole_element(field) {
            let mut elements = self.elements(id)?;
            array.overlay(field, &contents.into_dense(field), &mut elements);
            contents = Contents::Dense(elements);
        }
        self.replace(id, contents)
    }
}
