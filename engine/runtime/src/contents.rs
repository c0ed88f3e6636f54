//! What a field holds, apart from any layout or back end.

use vortica_ir::{Field, Indexes, Ty};

#[derive(Clone)]
pub enum Contents {
    /// Every element, in C order.
    Dense(Vec<u8>),
    Sparse(Entries),
}

/// Some elements of a field. The others are zero.
#[derive(Clone, Default)]
pub struct Entries {
    /// The index of each, one after the other.
    pub indices: Vec<u32>,
    pub elements: Vec<u8>,
}

impl Entries {
    pub fn push(&mut self, index: &[u32], element: &[u8]) {
        self.indices.extend(index);
        self.elements.extend(element);
    }

    /// With each index once, and the sum of its entries.
    pub fn added_up(&self, field: &Field) -> Entries {
        let mut entries: Vec<_> = self.iter(field).collect();
        entries.sort_by_key(|&(index, _)| index);
        let mut sums = Entries::default();
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            let start = sums.elements.len();
            sums.push(alike[0].0, alike[0].1);
            alike[1..].iter().for_each(|(_, element)| add_element(field, &mut sums.elements[start..], element));
        }
        sums
    }

    pub fn iter<'a>(&'a self, field: &Field) -> impl Iterator<Item = (&'a [u32], &'a [u8])> + use<'a> {
        self.indices.chunks(field.shape.len()).zip(self.elements.chunks(field.element.bytes() as usize))
    }
}

/// Steps to the next index in C order, and says whether there is one.
pub(crate) fn advance(index: &mut [u32], shape: &[u32]) -> bool {
    index.iter_mut().zip(shape).rev().any(|(at, &size)| {
        *at = (*at + 1) % size;
        *at > 0
    })
}

pub fn scalars_of<'a>(field: &'a Field, element: &'a [u8]) -> impl Iterator<Item = f64> {
    field.components.iter().map(|component| component.read(element).as_f64())
}

pub(crate) fn add_element(field: &Field, total: &mut [u8], element: &[u8]) {
    for component in &field.components {
        component.write(vortica_ir::BinaryOp::Add.eval(component.read(total), component.read(element)), total);
    }
}

impl Contents {
    /// The bytes of the indices, and of the elements.
    pub fn parts(&self) -> [&[u8]; 2] {
        match self {
            Contents::Dense(elements) => [&[], elements],
            Contents::Sparse(entries) => [bytemuck::cast_slice(&entries.indices), &entries.elements],
        }
    }

    pub fn bytes(&self) -> u64 {
        self.parts().iter().map(|part| part.len() as u64).sum()
    }

    /// Every scalar that is stored.
    pub fn scalars<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = f64> {
        self.parts()[1].chunks(field.element.bytes() as usize).flat_map(|element| scalars_of(field, element))
    }

    /// Whether contents from a file are such as the field could hold.
    pub fn check(&self, field: &Field) -> Result<(), String> {
        let (rank, size, elements) = (field.shape.len(), field.element.bytes(), self.parts()[1]);
        let is_inside = |index: &[u32]| index.iter().zip(&field.shape).all(|(at, size)| at < size);
        let is_whole = match self {
            Contents::Dense(_) => {
                Some(elements.len() as u64)
                    == field.shape.iter().try_fold(size, |bytes, &size| bytes.checked_mul(size.into()))
            }
            Contents::Sparse(Entries { indices, .. }) => {
                rank > 0
                    && indices.len() as u64 * size == (elements.len() * rank) as u64
                    && indices.len() % rank == 0
                    && indices.chunks(rank).all(is_inside)
            }
        };
        let mut flags = field.components.iter().filter(|component| component.ty == Ty::Bool);

        let are_indices_inside = || match &field.indexes {
            Some(Indexes::Below(bounds)) => {
                self.scalars(field).zip(bounds.iter().cycle()).all(|(at, &bound)| (0.0..bound.into()).contains(&at))
            }
            _ => true,
        };
        if is_whole
            && are_indices_inside()
            && flags.all(|flag| elements.chunks(size as usize).all(|element| flag.read(element).bits <= 1))
        {
            Ok(())
        } else {
            Err(format!("the contents of `{}` are damaged", field.name))
        }
    }

    /// Entries with one index are added up.
    pub fn into_dense(self, field: &Field) -> Vec<u8> {
        let entries = match self {
            Contents::Dense(elements) => return elements,
            Contents::Sparse(entries) => entries,
        };
        let mut elements = vec![0; field.bytes() as usize];
        for (index, element) in entries.iter(field) {
            let flat = field.flat_index(index);
            let place = &mut elements[flat * element.len()..][..element.len()];
            if place.iter().all(|&byte| byte == 0) {
                place.copy_from_slice(element)
            } else {
                add_element(field, place, element)
            }
        }
        elements
    }

    /// Of dense contents, the elements that are not zero.
    pub fn into_entries(self, field: &Field) -> Entries {
        let elements = match self {
            Contents::Dense(elements) => elements,
            Contents::Sparse(entries) => return entries,
        };
        let (mut entries, mut index) = (Entries::default(), vec![0; field.shape.len()]);
        for element in elements.chunks(field.element.bytes() as usize) {
            if element.iter().any(|&byte| byte != 0) {
                entries.push(&index, element);
            }
            advance(&mut index, &field.shape);
        }
        entries
    }
}
