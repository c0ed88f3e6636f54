//! NumPy's file format.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use npyz::half::f16;
use npyz::num_complex::Complex;
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, Order, TypeChar, WriterBuilder};

use crate::error::{Problem, Result, quote};
use crate::table::{Value, check_axis, product};
use crate::{Export, Kind, Numbers, Scalar, Table};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

type Npy = NpyFile<BufReader<File>>;
type ReadNumbers = fn(Npy) -> io::Result<Pieces>;
type Pieces = Box<dyn Iterator<Item = io::Result<Vec<f64>>>>;

/// A dense table's numbers in C order, a piece at a time.
pub struct Stream {
    pub shape: Vec<u64>,
    pub kind: Kind,
    pub pieces: Pieces,
}

pub(crate) fn stream(file: File) -> Result<Option<Stream>> {
    let (npy, kind, read_numbers) = begin(file)?;
    let (shape, is_in_order) = (npy.shape().to_vec(), npy.order() == Order::C);
    Ok(Some(Stream { shape, kind, pieces: read_numbers(npy)? }).filter(|_| is_in_order))
}

pub(crate) fn shape(file: File) -> Result<Vec<u64>> {
    Ok(begin(file)?.0.shape().into())
}

pub(crate) fn read(file: File) -> Result<Table> {
    let (npy, kind, read_numbers) = begin(file)?;
    let (shape, order) = (npy.shape().to_vec(), npy.order());
    let mut numbers = Vec::with_capacity(npy.len() as usize * kind.parts());
    read_numbers(npy)?.try_for_each(|piece| piece.map(|piece| numbers.extend(piece)))?;
    Ok(match order {
        Order::C => Table { shape, kind, indices: None, numbers },
        Order::Fortran => Table::from_fortran_order(shape, kind, numbers),
    })
}

/// Reads the header, and makes sure that the numbers it promises are there.
fn begin(mut file: File) -> Result<(Npy, Kind, ReadNumbers)> {
    let mut start = Vec::new();
    Read::take(&mut file, MAX_HEADER_BYTES as u64 + 12).read_to_end(&mut start)?;
    let held_bytes = file.metadata()?.len().saturating_sub(data_offset(&start)? as u64);
    file.rewind()?;
    // npyz explains a bad header over several lines, in the terms of its grammar.
    let npy = NpyFile::new(BufReader::new(file)).map_err(|_| damaged_header())?;
    npy.shape().iter().try_for_each(|&size| check_axis(size).map(drop)).map_err(Problem::new)?;
    product(npy.shape()).ok_or_else(too_large)?;
    let dtype = npy.dtype();
    let (kind, read_numbers) = reader(&dtype)?;
    let promised_bytes = npy.len().saturating_mul(dtype.num_bytes().expect("numbers have a fixed size") as u64);
    if promised_bytes > held_bytes {
        let shape = npy.shape();
        return Err(Problem::new(format!(
            "the file is cut off: the shape {shape:?} takes {promised_bytes} bytes, but only {held_bytes} are there"
        )));
    }
    Ok((npy, kind, read_numbers))
}

/// Where the numbers start. npyz trusts the header's length and the product of its sizes, so both are checked first.
fn data_offset(start: &[u8]) -> Result<usize> {
    let (header_offset, length) = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ..]) => (10, usize::from(u16::from_le_bytes([a, b]))),
        Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        Some(_) => return Err(damaged_header()),
        None => return Err(Problem::new("it is not a NumPy array file, as `numpy.save` writes")),
    };
    let header = String::from_utf8_lossy(start[header_offset..].get(..length).ok_or_else(damaged_header)?);
    for list in header.split(['(', '[']) {
        let items = list.split([')', ']']).next().unwrap_or_default().split(',');
        let sizes: Vec<u64> = items.filter_map(|size| size.trim().parse().ok()).filter(|&size| size > 0).collect();
        product(&sizes).ok_or_else(too_large)?;
    }
    Ok(header_offset + length)
}

fn too_large() -> Problem {
    Problem::new("the header's shape is too large")
}

fn damaged_header() -> Problem {
    Problem::new("the header is damaged or cut off")
}

fn reader(dtype: &DType) -> Result<(Kind, ReadNumbers)> {
    let DType::Plain(ty) = dtype else {
        return Err(Problem::new("it holds a structured array; save one member at a time"));
    };
    Ok(match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, 1) => (Kind::Bool, |npy| numbers(npy, |x: bool| [x.into()])),
        (TypeChar::Int, 1) => (Kind::Integer, |npy| numbers(npy, |x: i8| [x.into()])),
        (TypeChar::Int, 2) => (Kind::Integer, |npy| numbers(npy, |x: i16| [x.into()])),
        (TypeChar::Int, 4) => (Kind::Integer, |npy| numbers(npy, |x: i32| [x.into()])),
        (TypeChar::Int, 8) => (Kind::Integer, |npy| numbers(npy, |x: i64| [x as f64])),
        (TypeChar::Uint, 1) => (Kind::Integer, |npy| numbers(npy, |x: u8| [x.into()])),
        (TypeChar::Uint, 2) => (Kind::Integer, |npy| numbers(npy, |x: u16| [x.into()])),
        (TypeChar::Uint, 4) => (Kind::Integer, |npy| numbers(npy, |x: u32| [x.into()])),
        (TypeChar::Uint, 8) => (Kind::Integer, |npy| numbers(npy, |x: u64| [x as f64])),
        (TypeChar::Float, 2) => (Kind::Real, |npy| numbers(npy, |x: f16| [x.into()])),
        (TypeChar::Float, 4) => (Kind::Real, |npy| numbers(npy, |x: f32| [x.into()])),
        (TypeChar::Float, 8) => (Kind::Real, |npy| numbers(npy, |x: f64| [x])),
        (TypeChar::Complex, 8) => (Kind::Complex, |npy| numbers(npy, |z: Complex<f32>| [z.re.into(), z.im.into()])),
        (TypeChar::Complex, 16) => (Kind::Complex, |npy| numbers(npy, |z: Complex<f64>| [z.re, z.im])),
        (TypeChar::Float | TypeChar::Complex, _) => {
            return Err(Problem::new("long doubles differ between machines; save them as `float64` or `complex128`"));
        }
        _ => return Err(Problem::new(format!("the dtype {} does not hold numbers", quote(ty.to_string().as_bytes())))),
    })
}

fn numbers<T: Deserialize + 'static, const PARTS: usize>(
    npy: Npy,
    parts: impl Fn(T) -> [f64; PARTS] + 'static,
) -> io::Result<Pieces> {
    const PIECE_ITEMS: usize = 1 << 14;
    let mut items = npy.data().map_err(io::Error::other)?;
    Ok(Box::new(std::iter::from_fn(move || {
        let piece: io::Result<Vec<_>> = items.by_ref().take(PIECE_ITEMS).map(|item| item.map(&parts)).collect();
        Some(piece.map(Vec::into_flattened)).filter(|piece| !piece.as_ref().is_ok_and(Vec::is_empty))
    })))
}

pub(crate) fn write(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let table = export.table;
    match (export.scalar, table.kind) {
        (Scalar::F32, Kind::Complex) => write_as(table, out, |[re, im]| Complex::new(re as f32, im as f32)),
        (Scalar::F64, Kind::Complex) => write_as(table, out, |[re, im]| Complex::new(re, im)),
        (Scalar::Bool, _) => write_as(table, out, |[x, _]| x != 0.0),
        (Scalar::U8, _) => write_as(table, out, |[x, _]| x as u8),
        (Scalar::I8, _) => write_as(table, out, |[x, _]| x as i8),
        (Scalar::U16, _) => write_as(table, out, |[x, _]| x as u16),
        (Scalar::I16, _) => write_as(table, out, |[x, _]| x as i16),
        (Scalar::F16, _) => write_as(table, out, |[x, _]| f16::from_f64(x)),
        (Scalar::I32, _) => write_as(table, out, |[x, _]| x as i32),
        (Scalar::U32, _) => write_as(table, out, |[x, _]| x as u32),
        (Scalar::F32, _) => write_as(table, out, |[x, _]| x as f32),
        (Scalar::F64, _) => write_as(table, out, |[x, _]| x),
    }
}

fn write_as<T: AutoSerialize>(
    table: &Table<dyn Numbers + '_>,
    out: &mut impl Write,
    convert: impl Fn(Value) -> T,
) -> io::Result<()> {
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&table.shape).writer(out).begin_nd()?;
    writer.extend(table.values(0).map(convert))?;
    writer.finish()
}
