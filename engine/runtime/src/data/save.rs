//! Writes fields to a data file, straight from their bytes.

use std::path::Path;

use vortica_data::{Export, Format, Numbers, Outline, Scalar, Table};
use vortica_files::Replacement;
use vortica_ir::layout::Addressing;
use vortica_ir::{Field, FieldId, Module, Ty};

use super::{block_of, kind, members};
use crate::contents::{Contents, advance};
use crate::error::cannot_write;
use crate::room::check_fits;
use crate::{Array, Error, Simulation};

/// A field, or a member of its structs, as it goes into a file.
struct Item<'m> {
    name: String,
    id: FieldId,
    field: &'m Field,
    array: Array,
    block: Option<[u64; 2]>,
    shape: Vec<u64>,
}

/// An item's numbers, among a field's bytes.
struct Scalars<'a> {
    item: &'a Item<'a>,
    bytes: &'a [u8],
    /// Without it, the bytes are whole elements in C order.
    addressing: Option<&'a Addressing>,
    elements: usize,
}

impl Numbers for Scalars<'_> {
    fn count(&self) -> usize {
        self.elements * self.item.array.components.len()
    }

    fn at(&self, position: usize) -> f64 {
        let Item { field, array, .. } = self.item;
        let (element, own) = (position / array.components.len(), position % array.components.len());
        let Some(addressing) = self.addressing else {
            let size = self.bytes.len() / self.elements;
            return field.components[array.components.start + own].read(&self.bytes[element * size..]).as_f64();
        };
        let (mut index, mut rest) = ([0; Field::MAX_RANK], element);
        for (at, &size) in index.iter_mut().zip(&field.shape).rev() {
            (*at, rest) = ((rest % size as usize) as u32, rest / size as usize);
        }
        let offset = addressing.offset(addressing.digits.iter().map(|it| index[it.axis] / it.divisor % it.count));
        addressing.components[array.components.start + own].read(&self.bytes[offset as usize..]).as_f64()
    }
}

/// Those that `names` lists between commas. A field of structs stands for its members, where a file can name them.
fn items<'m>(module: &'m Module, names: &str, format: Option<Format>) -> Result<Vec<Item<'m>>, Error> {
    let mut items = Vec::new();
    for name in names.split(',').map(str::trim) {
        let whole = module.field_named(name).filter(|_| format.is_some_and(Format::names_fields));
        let listed = match &whole.map(|id| members(&module[id].element)).unwrap_or_default()[..] {
            [] => vec![(name.to_owned(), name.to_owned())],
            all => all.iter().map(|member| (member.clone(), format!("{name}.{member}"))).collect(),
        };
        for (name, path) in listed {
            let (id, array) = Array::describe(module, &path)?;
            let block = format.and_then(|format| block_of(&module[id], &array, format));
            let shape =
                block.map_or(array.shape.clone(), |block| vec![array.shape[0] * block[0], array.shape[1] * block[1]]);
            items.push(Item { name, id, field: &module[id], array, block, shape });
        }
    }
    Ok(items)
}

fn begin<'m>(module: &'m Module, names: &str, path: &Path) -> Result<(Vec<Item<'m>>, Replacement), Error> {
    let refuse = |why: String| Error::Request(format!("cannot save `{names}` to {}: {why}", path.display()));
    let (format, items) = (Format::of(path), items(module, names, Format::of(path).ok())?);
    let outlines: Vec<Outline> = items.iter().map(Item::outline).collect();
    vortica_data::check_export(format.map_err(|error| refuse(error.message))?, &outlines).map_err(refuse)?;
    Ok((items, Replacement::new(path).map_err(cannot_write(path))?))
}

impl Item<'_> {
    fn outline(&self) -> Outline<'_> {
        let kind = kind(self.array.ty, self.array.is_complex);
        Outline { name: &self.name, shape: &self.shape, rank: self.field.shape.len(), kind }
    }

    fn table<'a>(
        &'a self,
        bytes: &'a [u8],
        indices: Option<&[u32]>,
        addressing: Option<&'a Addressing>,
    ) -> Table<Scalars<'a>> {
        let elements = indices.map_or(self.field.element_count() as usize, |it| it.len() / self.field.shape.len());
        let (numbers, indices) =
            (Scalars { item: self, bytes, addressing, elements }, indices.map(|it| self.with_components(it)));
        Table { shape: self.shape.clone(), kind: self.outline().kind, indices, numbers }
    }

    /// An index for each number of each element, from one for each element.
    fn with_components(&self, indices: &[u32]) -> Vec<u32> {
        let rank = self.field.shape.len();
        let inner: Vec<u32> = self.array.shape[rank..].iter().map(|&size| size as u32).collect();
        let (mut all, mut component) = (Vec::new(), vec![0; inner.len()]);
        for index in indices.chunks(rank) {
            loop {
                match self.block {
                    Some(_) => all.extend([0, 1].map(|axis| index[axis] * inner[axis] + component[axis])),
                    None => all.extend(index.iter().chain(&component)),
                }
                if !advance(&mut component, &inner) {
                    break;
                }
            }
        }
        all
    }

    fn export<'a>(&'a self, table: &'a Table<Scalars<'a>>) -> Export<'a> {
        let scalar = match self.array.small.filter(|_| self.array.ty != Ty::Bool) {
            Some(small) => [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16, Scalar::F16][small as usize],
            None => [Scalar::Bool, Scalar::I32, Scalar::U32, Scalar::F32, Scalar::F64][self.array.ty as usize],
        };
        Export { name: &self.name, table, scalar, rank: self.field.shape.len() }
    }
}

impl Simulation {
    /// Writes a field, or a member of its structs, in the format that the file's extension names. `names` may list
    /// several with commas between them, as `x,triangles`.
    pub fn save(&mut self, names: &str, path: &Path) -> Result<(), Error> {
        let program = self.program.clone();
        let (items, mut file) = begin(program.module(), names, path)?;
        let written = match &items[..] {
            [only] if only.field.tensor().is_none() && only.field.sparse_path().is_none() && only.block.is_none() => {
                let mut written = Ok(());
                self.with_fields(|fields| {
                    let addressing = &fields.placement(only.id).addressing;
                    fields.read_placed(only.id, &mut |bytes| {
                        let table = only.table(bytes, None, Some(addressing));
                        written = vortica_data::write_as(path, &[only.export(&table)], &mut file);
                    })
                })?;
                written
            }
            _ => {
                let copies: Vec<Contents> =
                    items.iter().map(|item| self.copy_to_save(item)).collect::<Result<_, _>>()?;
                let tables = items.iter().zip(&copies).map(|(item, copy)| match copy {
                    Contents::Dense(elements) => item.table(elements, None, None),
                    Contents::Sparse(entries) => item.table(&entries.elements, Some(&entries.indices), None),
                });
                let tables: Vec<_> = tables.collect();
                let exports: Vec<Export> = items.iter().zip(&tables).map(|(item, table)| item.export(table)).collect();
                vortica_data::write_as(path, &exports, &mut file)
            }
        };
        written.and_then(|()| file.commit()).map_err(|error| {
            if vortica_files::is_kept(&error) {
                Error::KeptElsewhere { path: path.into(), message: error.to_string() }
            } else {
                cannot_write(path)(error)
            }
        })
    }

    fn copy_to_save(&mut self, item: &Item) -> Result<Contents, Error> {
        let contents = self.contents(item.id)?;
        if matches!(contents, Contents::Dense(_)) && item.block.is_none() {
            return Ok(contents);
        }
        // Each number gets an index of its own, and a place in their order.
        check_fits(contents.bytes().saturating_mul(8)).map(|()| Contents::Sparse(contents.into_entries(item.field)))
    }

    /// Fails as [`Self::save`] would for the names or the path, so that a long run need not be lost to a slip.
    pub fn check_save(&self, names: &str, path: &Path) -> Result<(), Error> {
        begin(self.program.module(), names, path).map(drop)
    }
}
