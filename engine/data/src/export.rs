//! A field on its way to a file, and which formats can hold it.

use crate::table::{check_axis, product};
use crate::{Format, Kind, Table};

/// A modest sparse matrix has more zeros than any disk has room for.
const MAX_DENSE_ENTRIES: u64 = 10_000_000_000;

/// How numbers are stored or printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    U8,
    I8,
    U16,
    I16,
    I32,
    U32,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    pub name: &'a str,
    pub table: &'a Table,
    /// Of a complex table, the type of each part.
    pub scalar: Scalar,
    /// How many of the shape's axes are the field's; the rest are the element's.
    pub rank: usize,
}

impl Export<'_> {
    pub(crate) fn field_shape(&self) -> &[u64] {
        &self.table.shape[..self.rank]
    }

    pub(crate) fn element_shape(&self) -> &[u64] {
        &self.table.shape[self.rank..]
    }

    pub(crate) fn check(&self, format: Format) -> Result<(), String> {
        check_export(format, &self.table.shape, self.rank, self.table.kind)?;
        if !self.table.is_consistent() {
            return Err("the table's indices and numbers do not fit its shape".into());
        }
        if self.table.kind == Kind::Complex && !self.scalar.is_float() {
            return Err("the parts of a complex number are `f32` or `f64`".into());
        }
        Ok(())
    }
}

/// Whether the format can hold such a field, and if not, why. The first `rank` axes of `shape` are the field's.
pub fn check_export(format: Format, shape: &[u64], rank: usize, kind: Kind) -> Result<(), String> {
    let Some(element) = shape.get(rank..) else {
        return Err(format!("a field of rank {rank} cannot have the shape {shape:?}"));
    };
    shape.iter().try_for_each(|&size| check_axis(size).map(drop))?;
    let is_real_scalar = element.is_empty() && kind != Kind::Complex;
    let (fits, holds) = match format {
        Format::Npy => (true, ""),
        Format::Csv => (
            rank < 2 || (rank == 2 && is_real_scalar),
            "a `.csv` holds a field of rank 0 or 1, or real scalars of rank 2",
        ),
        Format::Obj => (false, "an `.obj` can be loaded but not saved"),
        Format::Png => (false, "a `.png` can be loaded but not saved"),
        Format::MatrixMarket => (matches!(rank, 1 | 2) && element.is_empty(), "an `.mtx` holds scalars of rank 1 or 2"),
        Format::Tns => (rank > 0 && is_real_scalar, "a `.tns` holds real scalars of rank 1 or more"),
        Format::Vti => (matches!(rank, 1..=3), "a `.vti` holds a field of rank 1, 2 or 3"),
        Format::Vtp => (
            rank == 1 && matches!(element, [2 | 3]) && matches!(kind, Kind::Integer | Kind::Real),
            "a `.vtp` holds points, which are `vec2` or `vec3` of rank 1",
        ),
    };
    if !fits {
        return Err(format!("{holds}, and this field has {}; `.npy` holds any field", describe(rank, element, kind)));
    }
    let writes_zeros = !matches!(format, Format::MatrixMarket | Format::Tns);
    if writes_zeros && product(shape).is_none_or(|count| count > MAX_DENSE_ENTRIES) {
        return Err(format!(
            "the shape {shape:?} is too large for a format that stores every zero; use `.mtx` or `.tns`"
        ));
    }
    Ok(())
}

fn describe(rank: usize, element: &[u64], kind: Kind) -> String {
    let kind = match kind {
        Kind::Bool => "boolean ",
        Kind::Complex => "complex ",
        Kind::Integer | Kind::Real => "",
    };
    match element {
        [] => format!("{kind}scalars of rank {rank}"),
        [size] => format!("{kind}{size}-vectors of rank {rank}"),
        _ => format!("{kind}matrices of rank {rank}"),
    }
}
