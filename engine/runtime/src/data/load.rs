//! Turns a file's numbers into a field's elements, unless they would be spoilt on the way.

use std::collections::BTreeMap;
use std::path::Path;

use vortica_data::{Format, Kind, Source, Stream, Table};
use vortica_ir::{Const, Field, Small, Ty, UnaryOp};

use super::fitting::{check_file_fits, check_found, check_part, of_member, want_of};
use super::{block_of, kind, members};
use crate::contents::{Contents, Entries};
use crate::room::{check_fits, dense_bytes};
use crate::{Array, Error};

/// Of a pixel's red, green and blue in its grey, by ITU-R BT.709.
const LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// What to read for a whole field: itself, or each member of its structs from the part with that name.
pub(super) fn parts(field: &Field, source: &Source) -> Result<Vec<(Array, Source)>, String> {
    let array = |member: &str| Array::of_member(field, member).map_err(|error| error.to_string());
    match &members(&field.element)[..] {
        [] => Ok(vec![(array("")?, source.clone())]),
        all => all.iter().map(|member| Ok((array(member)?, of_member(source, member)?))).collect(),
    }
}

pub(crate) fn read_whole(field: &Field, path: &Path) -> Result<Contents, Error> {
    let parts = super::source(path).and_then(|source| parts(field, &source)).map_err(Error::Data)?;
    let first = read_part(field, &parts[0].0, &parts[0].1)?;
    parts[1..].iter().try_fold(first, |so_far, (array, source)| {
        let mut elements = so_far.into_dense(field);
        array.overlay(field, &read_part(field, array, source)?.into_dense(field), &mut elements);
        Ok(Contents::Dense(elements))
    })
}

/// Reads a file for the part of a field that `array` describes. The rest of each element is zero.
pub(crate) fn read(field: &Field, array: &Array, path: &Path) -> Result<Contents, Error> {
    read_part(field, array, &super::source(path).map_err(Error::Data)?)
}

fn read_part(field: &Field, array: &Array, source: &Source) -> Result<Contents, Error> {
    let unreadable = |error: vortica_data::DataError| Error::Data(error.to_string());
    let format = source.format().map_err(unreadable)?;
    let mut filling = Filling { field, array, source, elements: Vec::new(), pending: Vec::new(), largest: 0.0 };
    if let Some(Stream { shape, kind, pieces }) = vortica_data::stream(source).map_err(unreadable)? {
        check_found(field, array, source, &shape).map_err(Error::Data)?;
        check_fits(dense_bytes(field))?;
        filling.elements.reserve_exact(dense_bytes(field) as usize);
        for piece in pieces {
            filling.add(
                kind,
                true,
                &piece.map_err(|error| Error::Data(format!("{}: {error}", source.file.display())))?,
            )?;
        }
        return filling.finish().map(Contents::Dense);
    }
    // Each number comes as an `f64`, and then goes into an element. A sparse format takes what the file holds.
    if format == Format::Npy || format.is_picture() {
        let pixels = if format.is_picture() { 48 * field.element_count() } else { 0 };
        check_fits(dense_bytes(field).saturating_mul(1 + (8 / array.scalar().bytes()).max(2)).max(pixels))?;
        check_part(field, array, source).map_err(Error::Data)?;
    }
    check_file_fits(source)?;
    let mut table = vortica_data::read(source, &want_of(field, array)).map_err(unreadable)?;
    check_found(field, array, source, &table.shape).map_err(Error::Data)?;
    let (scalars, block) = (array.scalars_an_element(), block_of(field, array, format));
    if format.is_picture() && table.shape[2] == 4 {
        let grey = |pixel: &[f64]| vec![pixel.iter().zip(LUMA).map(|(channel, weight)| channel * weight).sum()];
        let pixels = table.numbers.chunks(4);
        table.numbers =
            pixels.flat_map(|pixel| if scalars == 1 { grey(pixel) } else { pixel[..scalars].to_vec() }).collect();
    } else if let Some(block) = block.filter(|_| table.kind != Kind::Complex) {
        gather_blocks(&mut table, block.map(|size| size as u32));
    } else if table.indices.is_some() && (array.shape.len() > field.shape.len() || field.shape.is_empty()) {
        return Err(filling.refuse("it lists single numbers by their indices"));
    } else if array.small.is_some() && table.kind != Kind::Complex {
        add_up_repeats(&mut table);
    }
    // A table of text has real and imaginary parts side by side.
    let lacks_parts =
        table.indices.is_some() || table.shape.iter().product::<u64>() == array.shape.iter().product::<u64>();
    table.numbers.chunks(1 << 16).try_for_each(|piece| filling.add(table.kind, lacks_parts, piece))?;
    let elements = filling.finish()?;
    let indices = match table.indices {
        None => return Ok(Contents::Dense(elements)),
        Some(indices) if table.shape.len() == field.shape.len() => indices,
        Some(indices) => without_unit_axes(&indices, &table.shape, &field.shape),
    };
    let entries = Entries { indices, elements };
    // A dense field and a tensor add them up as they are filled.
    Ok(Contents::Sparse(if field.sparse_path().is_some() { entries.added_up(field) } else { entries }))
}

struct Filling<'a> {
    field: &'a Field,
    array: &'a Array,
    source: &'a Source,
    elements: Vec<u8>,
    /// The numbers of an element that is not yet whole.
    pending: Vec<f64>,
    /// The finite number of the greatest size.
    largest: f64,
}

impl Filling<'_> {
    fn refuse(&self, why: &str) -> Error {
        let Field { name, type_name, .. } = self.field;
        Error::Data(format!("{}: {why}, and `{name}` holds {type_name}", self.source.file.display()))
    }

    /// With `lacks_parts`, a real number is a whole value of a complex field.
    fn add(&mut self, found: Kind, lacks_parts: bool, numbers: &[f64]) -> Result<(), Error> {
        let array = self.array;
        let is_outside = |&&number: &&f64| {
            let value = Const::number(array.ty, number);
            !array.ty.is_float() && (value.as_f64() != number || !array.scalar().can_hold(value))
        };
        match (found, kind(array.ty, array.is_complex), numbers.iter().find(is_outside)) {
            (Kind::Complex, Kind::Complex, _) => self.pending.extend(numbers),
            (Kind::Complex, ..) => return Err(self.refuse("it holds complex numbers")),
            (Kind::Real, Kind::Integer | Kind::Bool, _) => return Err(self.refuse("it holds real numbers")),
            (.., Some(number)) => return Err(self.refuse(&format!("it holds {number}"))),
            (_, Kind::Complex, _) if lacks_parts => self.pending.extend(numbers.iter().flat_map(|&re| [re, 0.0])),
            _ => self.pending.extend(numbers),
        }
        let finite = numbers.iter().copied().filter(|number| number.is_finite());
        self.largest = finite.fold(self.largest, |a, b| if b.abs() > a.abs() { b } else { a });
        let (scalars, start) = (array.scalars_an_element(), self.elements.len());
        let count = self.pending.len() / scalars;
        self.elements.resize(start + count * self.field.element.bytes() as usize, 0);
        array.store(self.pending.drain(..count * scalars).as_slice(), self.field, &mut self.elements[start..])
    }

    /// The largest number must neither become infinite nor lose its digits. A tail that fades to zero beside it is only
    /// rounding.
    fn finish(self) -> Result<Vec<u8>, Error> {
        const LEAST_NORMAL_F16: f64 = 1.0 / 16384.0;
        let (largest, narrow) = (self.largest, Const::number(Ty::F32, self.largest));
        let is_spoilt = |stored: f64, least: f64| stored.is_infinite() || (stored.abs() < least && stored != largest);
        if self.array.ty == Ty::F32 && is_spoilt(narrow.as_f64(), f32::MIN_POSITIVE.into()) {
            Err(self.refuse(&format!("it holds {largest:e}, which needs `f64`")))
        } else if self.array.small == Some(Small::F16)
            && is_spoilt(UnaryOp::RoundToHalf.eval(narrow).as_f64(), LEAST_NORMAL_F16)
        {
            Err(self.refuse(&format!("it holds {largest:e}, which needs `f32`")))
        } else {
            Ok(self.elements)
        }
    }
}

/// Makes a matrix of scalars one that lists each block in which it has an entry.
fn gather_blocks(table: &mut Table, [tall, wide]: [u32; 2]) {
    let (mut blocks, columns) = (BTreeMap::<[u32; 2], Vec<f64>>::new(), table.shape[1] as usize);
    for (entry, &number) in table.numbers.iter().enumerate().filter(|it| table.indices.is_some() || *it.1 != 0.0) {
        let of_dense = || [entry / columns, entry % columns].map(|at| at as u32);
        let [i, j] = table.indices.as_ref().map_or_else(of_dense, |indices| indices.as_chunks().0[entry]);
        let block = blocks.entry([i / tall, j / wide]).or_insert_with(|| vec![0.0; (tall * wide) as usize]);
        block[(i % tall * wide + j % wide) as usize] += number;
    }
    table.indices = Some(blocks.keys().flatten().copied().collect());
    table.numbers = blocks.into_values().flatten().collect();
}

/// Before they are stored, since only the sum must fit a small scalar.
fn add_up_repeats(table: &mut Table) {
    let Some(indices) = table.indices.take() else { return };
    let mut sums: BTreeMap<&[u32], f64> = BTreeMap::new();
    indices
        .chunks(table.shape.len())
        .zip(&table.numbers)
        .for_each(|(index, number)| *sums.entry(index).or_default() += number);
    (table.indices, table.numbers) =
        (Some(sums.keys().copied().flatten().copied().collect()), sums.into_values().collect());
}

/// Moves indices to a shape that differs only in its axes of size 1.
fn without_unit_axes(indices: &[u32], from: &[u64], to: &[u32]) -> Vec<u32> {
    let moved = indices.chunks(from.len()).flat_map(|index| {
        let mut kept = index.iter().zip(from).filter(|&(_, &size)| size != 1).map(|(&at, _)| at);
        to.iter().map(move |&size| if size == 1 { 0 } else { kept.next().expect("the shapes were checked") })
    });
    moved.collect()
}
