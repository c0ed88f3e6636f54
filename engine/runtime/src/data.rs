//! Fields to and from data files.

use std::collections::BTreeMap;
use std::path::Path;

use vortica_data::{DataError, Export, Format, Kind, Scalar, Table};
use vortica_files::Replacement;
use vortica_ir::{Const, Field, Small, Ty, UnaryOp};

use crate::contents::{Contents, Entries};
use crate::error::cannot_write;
use crate::room::{check_fits, dense_bytes};
use crate::{Array, Error};

/// Of a pixel's red, green and blue in its grey, by ITU-R BT.709.
const LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];

fn kind(array: &Array) -> Kind {
    match array.ty {
        _ if array.is_complex => Kind::Complex,
        Ty::Bool => Kind::Bool,
        Ty::I32 | Ty::U32 => Kind::Integer,
        Ty::F32 | Ty::F64 => Kind::Real,
    }
}

/// How many times its own size an array takes, together with its numbers as `f64`.
fn growth(array: &Array) -> u64 {
    1 + (8 / array.scalar().bytes()).max(2)
}

fn scalars_an_element(field: &Field, array: &Array) -> usize {
    (array.shape[field.shape.len()..].iter().product::<u64>() as usize) << usize::from(array.is_complex)
}

/// A mesh gives its triangles to a field of integers.
fn triangles(path: &Path, holds_integers: bool) -> Option<Result<Table, DataError>> {
    (holds_integers && Format::of(path) == Ok(Format::Obj)).then(|| vortica_data::read_triangles(path))
}

/// A CSV file is held whole, and each of its numbers, of two bytes or more, takes eight.
fn check_text_fits(path: &Path) -> Result<(), Error> {
    let bytes = path.metadata().ok().filter(|_| Format::of(path) == Ok(Format::Csv)).map_or(0, |file| file.len());
    check_fits(bytes.saturating_mul(5))
}

/// The shape of a data file.
pub fn measure(path: &Path, holds_integers: bool) -> Result<Vec<u64>, String> {
    check_text_fits(path).map_err(|error| error.to_string())?;
    let shape = triangles(path, holds_integers).map_or_else(|| vortica_data::shape(path), |table| Ok(table?.shape));
    shape.map_err(|error| error.to_string())
}

/// Whether a file of that shape suits a field. An axis of size 1 does not count, and an element's numbers may be in one
/// row.
pub(crate) fn check_shape(field: &Field, array: &Array, path: &Path, found: &[u64]) -> Result<(), String> {
    let (own, scalars) = (&array.shape[..field.shape.len()], scalars_an_element(field, array) as u64);
    let squeezed = |shape: &[u64]| shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
    let fits = match Format::of(path).map_err(|error| error.to_string())? {
        Format::Png => own == &found[..2] && matches!(scalars, 1 | 3 | 4),
        // Its shape is only that of its greatest indices.
        Format::Tns => {
            found.len() == array.shape.len() && found.iter().zip(&array.shape).all(|(found, size)| found <= size)
        }
        format => {
            let in_a_row = [own, &[scalars]].concat();
            squeezed(found) == squeezed(&array.shape)
                || (format == Format::Csv && squeezed(found) == squeezed(&in_a_row))
        }
    };
    if fits {
        Ok(())
    } else {
        Err(format!("{}: its shape is {found:?}, and `{}` needs {:?}", path.display(), field.name, array.shape))
    }
}

/// Reads a file for the part of a field that `array` describes. The rest of each element is zero.
pub(crate) fn read(field: &Field, array: &Array, path: &Path) -> Result<Contents, Error> {
    // Each number comes as an `f64`, and then goes into an element. A sparse format takes what the file holds.
    if matches!(Format::of(path), Ok(Format::Npy | Format::Csv | Format::Png)) {
        let pixels = if Format::of(path) == Ok(Format::Png) { 48 * field.element_count() } else { 0 };
        check_fits(dense_bytes(field).saturating_mul(growth(array)).max(pixels))?;
    }
    if matches!(Format::of(path), Ok(Format::Npy | Format::Png)) {
        check_shape(field, array, path, &measure(path, false).map_err(Error::Data)?).map_err(Error::Data)?;
    }
    check_text_fits(path)?;
    let table = triangles(path, array.ty.is_integer()).unwrap_or_else(|| vortica_data::read(path));
    let mut table = table.map_err(|error| Error::Data(error.to_string()))?;
    check_shape(field, array, path, &table.shape).map_err(Error::Data)?;
    let (format, scalars) = (Format::of(path).ok(), scalars_an_element(field, array));
    if format == Some(Format::Png) {
        let grey = |pixel: &[f64]| vec![pixel.iter().zip(LUMA).map(|(channel, weight)| channel * weight).sum()];
        table.numbers = table
            .numbers
            .chunks(4)
            .flat_map(|pixel| if scalars == 1 { grey(pixel) } else { pixel[..scalars].to_vec() })
            .collect();
    }
    let refuse =
        |why: String| Error::Data(format!("{}: {why}, and `{}` holds {}", path.display(), field.name, field.type_name));
    if let Some(number) = (array.ty == Ty::F32).then(|| table.number_beyond_f32()).flatten() {
        return Err(refuse(format!("it holds {number:e}, which needs `f64`")));
    }
    if array.small.is_some() && table.kind != Kind::Complex {
        add_up_repeats(&mut table);
    }
    if let Some(number) = table.largest().filter(|&number| array.small == Some(Small::F16) && is_beyond_f16(number)) {
        return Err(refuse(format!("it holds {number:e}, which needs `f32`")));
    }
    let is_outside = |&&number: &&f64| {
        let value = Const::number(array.ty, number);
        !array.ty.is_float() && (value.as_f64() != number || !array.scalar().can_hold(value))
    };
    match (table.kind, kind(array), table.numbers.iter().find(is_outside)) {
        (Kind::Complex, Kind::Complex, _) => {}
        (Kind::Complex, ..) => return Err(refuse("it holds complex numbers".into())),
        (Kind::Real, Kind::Integer | Kind::Bool, _) => return Err(refuse("it holds real numbers".into())),
        (.., Some(number)) => return Err(refuse(format!("it holds {number}"))),
        // A table of text has real and imaginary parts side by side.
        (_, Kind::Complex, _)
            if table.shape.iter().product::<u64>() == array.shape.iter().product::<u64>()
                || table.indices.is_some() =>
        {
            table.numbers = table.numbers.iter().flat_map(|&re| [re, 0.0]).collect();
        }
        _ => {}
    }
    let mut elements = vec![0; table.numbers.len() / scalars * field.element.bytes() as usize];
    let Some(indices) = table.indices else {
        return array.store(&table.numbers, field, &mut elements).map(|()| Contents::Dense(elements));
    };
    if array.shape.len() > field.shape.len() || field.shape.is_empty() {
        return Err(refuse("it lists single numbers by their indices".into()));
    }
    array.store(&table.numbers, field, &mut elements)?;
    let indices = if table.shape.len() == field.shape.len() {
        indices
    } else {
        without_unit_axes(&indices, &table.shape, &field.shape)
    };
    let entries = Entries { indices, elements };
    // A dense field and a tensor add them up as they are filled.
    Ok(Contents::Sparse(if field.sparse_path().is_some() { entries.added_up(field) } else { entries }))
}

/// Whether it would become infinite, or lose digits for being too small.
fn is_beyond_f16(number: f64) -> bool {
    const LEAST_NORMAL: f64 = 1.0 / 16384.0;
    let stored = UnaryOp::RoundToHalf.eval(Const::number(Ty::F32, number)).as_f64();
    stored.is_infinite() || (stored.abs() < LEAST_NORMAL && stored != number)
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

pub(crate) fn begin(field: &Field, array: &Array, path: &Path) -> Result<(Format, Replacement), Error> {
    let refuse = |why: String| Error::Request(format!("cannot save `{}` to {}: {why}", field.name, path.display()));
    let format = Format::of(path).map_err(|error| refuse(error.message))?;
    vortica_data::check_export(format, &array.shape, field.shape.len(), kind(array)).map_err(refuse)?;
    Ok((format, Replacement::new(path).map_err(cannot_write(path))?))
}

pub(crate) fn write(name: &str, field: &Field, array: Array, contents: Contents, path: &Path) -> Result<(), Error> {
    let (format, mut file) = begin(field, &array, path)?;
    // A copy of the numbers, and another as `f64`.
    check_fits(contents.bytes().saturating_mul(growth(&array)))?;
    let (indices, elements) = match contents {
        Contents::Dense(elements) => (None, elements),
        Contents::Sparse(Entries { indices, elements }) => {
            (Some(with_components(&indices, field.shape.len(), &array.shape)), elements)
        }
    };
    let scalar = match array.small.filter(|_| array.ty != Ty::Bool) {
        Some(small) => [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16, Scalar::F16][small as usize],
        None => [Scalar::Bool, Scalar::I32, Scalar::U32, Scalar::F32, Scalar::F64][array.ty as usize],
    };
    let table = Table {
        shape: array.shape.clone(),
        kind: kind(&array),
        indices,
        numbers: array.filled(field, &elements).to_f64(),
    };
    let export = Export { name, table: &table, scalar, rank: field.shape.len() };
    vortica_data::write(format, &export, &mut file).and_then(|()| file.commit()).map_err(|error| {
        if vortica_files::is_kept(&error) {
            Error::KeptElsewhere { path: path.into(), message: error.to_string() }
        } else {
            cannot_write(path)(error)
        }
    })
}

/// An index for each number of each element, from one for each element.
fn with_components(indices: &[u32], rank: usize, shape: &[u64]) -> Vec<u32> {
    let inner: Vec<u32> = shape[rank..].iter().map(|&size| size as u32).collect();
    let (mut all, mut component) = (Vec::new(), vec![0; inner.len()]);
    for index in indices.chunks(rank) {
        all.extend(index.iter().chain(&component));
        while crate::contents::advance(&mut component, &inner) {
            all.extend(index.iter().chain(&component));
        }
    }
    all
}
