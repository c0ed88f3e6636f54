//! Fields on their way to a file, and which formats can hold them.

use std::io::{self, Write};

use crate::table::{check_axis, product};
use crate::{Format, Kind, Numbers, Table, mesh};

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

    /// In the formats of meshes, which have no float narrower than `f32`.
    pub(crate) fn written_bytes(self) -> usize {
        match self {
            Scalar::Bool | Scalar::U8 | Scalar::I8 => 1,
            Scalar::U16 | Scalar::I16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F16 | Scalar::F32 => 4,
            Scalar::F64 => 8,
        }
    }

    /// So many, the lowest first.
    pub(crate) fn write_bytes(self, number: f64, out: &mut impl Write) -> io::Result<()> {
        let bits = match self {
            Scalar::Bool => u64::from(number != 0.0),
            Scalar::F16 | Scalar::F32 => (number as f32).to_bits().into(),
            Scalar::F64 => number.to_bits(),
            _ => number as i64 as u64,
        };
        out.write_all(&bits.to_le_bytes()[..self.written_bytes()])
    }
}

#[derive(Clone, Copy)]
pub struct Export<'a> {
    pub name: &'a str,
    pub table: &'a Table<dyn Numbers + 'a>,
    /// Of a complex table, the type of each part.
    pub scalar: Scalar,
    /// How many of the shape's axes are the field's; the rest are the element's.
    pub rank: usize,
}

/// What is known of an [`Export`] before it has numbers.
#[derive(Clone, Copy, Debug)]
pub struct Outline<'a> {
    pub name: &'a str,
    pub shape: &'a [u64],
    pub rank: usize,
    pub kind: Kind,
}

impl<'a> Export<'a> {
    pub(crate) fn field_shape(&self) -> &[u64] {
        &self.table.shape[..self.rank]
    }

    pub(crate) fn element_shape(&self) -> &[u64] {
        &self.table.shape[self.rank..]
    }

    /// The numbers that share a first index.
    pub(crate) fn row_length(&self) -> usize {
        self.table.shape[self.rank.min(1)..].iter().product::<u64>() as usize * self.table.kind.parts()
    }

    /// In the order of [`Table::values`], and two for a complex value.
    pub(crate) fn numbers(&self, reversed: usize) -> impl Iterator<Item = f64> + use<'a> {
        let parts = self.table.kind.parts();
        self.table.values(reversed).flat_map(move |value| value.into_iter().take(parts))
    }

    pub(crate) fn outline(&self) -> Outline<'a> {
        Outline { name: self.name, shape: &self.table.shape, rank: self.rank, kind: self.table.kind }
    }
}

pub(crate) fn check(format: Format, exports: &[Export]) -> Result<(), String> {
    check_export(format, &exports.iter().map(Export::outline).collect::<Vec<_>>())?;
    if !exports.iter().all(|export| export.table.is_consistent()) {
        return Err("the table's indices and numbers do not fit its shape".into());
    }
    if exports.iter().any(|export| export.table.kind == Kind::Complex && !export.scalar.is_float()) {
        return Err("the parts of a complex number are `f32` or `f64`".into());
    }
    Ok(())
}

/// Whether one file of the format can hold such fields, and if not, why.
pub fn check_export(format: Format, fields: &[Outline]) -> Result<(), String> {
    let [first, others @ ..] = fields else { return Err("no field is named".into()) };
    fields.iter().try_for_each(|field| field.check(format))?;
    if let Some(at) = (0..fields.len()).find(|&at| fields[..at].iter().any(|it| it.name == fields[at].name)) {
        return Err(format!("`{}` is named twice", fields[at].name));
    }
    let differing =
        |axes: usize| others.iter().find(|it| it.shape[..it.rank.min(axes)] != first.shape[..first.rank.min(axes)]);
    let misfit = match format {
        Format::Obj | Format::Stl | Format::Ply | Format::Vtp | Format::Vtu => {
            return mesh::check_outline(format, fields);
        }
        Format::Csv => differing(1),
        Format::Vti => differing(3),
        Format::Npz => None,
        _ if others.is_empty() => None,
        _ => return Err("this format holds one field; `.npz` holds several".into()),
    };
    misfit.map_or(Ok(()), |it| {
        Err(format!("`{}` and `{}` differ in shape; `.npz` holds any fields", first.name, it.name))
    })
}

impl Outline<'_> {
    fn check(&self, format: Format) -> Result<(), String> {
        let Outline { shape, rank, kind, .. } = *self;
        let Some(element) = shape.get(rank..) else {
            return Err(format!("a field of rank {rank} cannot have the shape {shape:?}"));
        };
        shape.iter().try_for_each(|&size| check_axis(size).map(drop))?;
        let is_real_scalar = element.is_empty() && kind != Kind::Complex;
        let (fits, holds) = match format {
            Format::Npy | Format::Npz | Format::Obj | Format::Stl | Format::Ply | Format::Vtp | Format::Vtu => {
                (true, "")
            }
            Format::Csv => (
                rank < 2 || (rank == 2 && is_real_scalar),
                "a `.csv` holds a field of rank 0 or 1, or real scalars of rank 2",
            ),
            Format::MatrixMarket => {
                (matches!(rank, 1 | 2) && element.is_empty(), "an `.mtx` holds scalars of rank 1 or 2")
            }
            Format::Tns => (rank > 0 && is_real_scalar, "a `.tns` holds real scalars of rank 1 or more"),
            Format::Vti => (matches!(rank, 1..=3), "a `.vti` holds a field of rank 1, 2 or 3"),
            Format::Text | Format::Png | Format::Jpeg | Format::Gmsh | Format::Vtk | Format::VtkGrid => {
                let others = "`.npy` holds any field, `.csv` a table, and `.vtu` a mesh";
                return Err(format!("such a file can be loaded but not saved; {others}"));
            }
        };
        if !fits {
            return Err(format!("{holds}, and {}; `.npy` holds any field", self.describe()));
        }
        let writes_zeros = !matches!(format, Format::MatrixMarket | Format::Tns);
        if writes_zeros && product(shape).is_none_or(|count| count > MAX_DENSE_ENTRIES) {
            return Err(format!(
                "the shape {shape:?} is too large for a format that stores every zero; use `.mtx` or `.tns`"
            ));
        }
        Ok(())
    }

    pub(crate) fn describe(&self) -> String {
        let kind = match self.kind {
            Kind::Bool => "boolean ",
            Kind::Complex => "complex ",
            Kind::Integer | Kind::Real => "",
        };
        let elements = match self.shape[self.rank..] {
            [] => "scalars".into(),
            [size] => format!("{size}-vectors"),
            _ => "matrices".to_owned(),
        };
        format!("`{}` has {kind}{elements} of rank {}", self.name, self.rank)
    }
}
