//! Reads and writes data files: NumPy, CSV, PNG, Matrix Market, FROSTT, Wavefront and VTK.
//!
//! A file comes in as a [`Table`] of plain numbers, and a table goes out as bytes. Nothing here knows of scenes,
//! layouts or devices.
//!
//! Invariant: memory follows what a file holds, never what its header claims.

mod csv;
mod error;
mod export;
mod format;
mod mtx;
mod npy;
mod number;
mod obj;
mod png;
mod polygon;
mod table;
mod text;
mod tns;
mod vtk;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use error::DataError;
use error::{Problem, Result};
pub use export::{Export, Scalar, check_export};
pub use format::Format;
pub use table::{Kind, Table};

/// The shape that [`read`] would give. It reads only the header where that is enough, so `read` may still fail.
pub fn shape(path: &Path) -> Result<Vec<u64>, DataError> {
    open(path, |format, file| match format {
        Format::Npy => npy::shape(file),
        Format::Csv => Ok(csv::read(file)?.shape),
        Format::Png => png::shape(file),
        Format::MatrixMarket => mtx::shape(file),
        Format::Tns => tns::shape(file),
        Format::Obj => Ok(obj::read(file)?.vertices().shape),
        Format::Vti | Format::Vtp => Err(vtk::unreadable()),
    })
}

pub fn read(path: &Path) -> Result<Table, DataError> {
    open(path, |format, file| match format {
        Format::Npy => npy::read(file),
        Format::Csv => csv::read(file),
        Format::Png => png::read(file),
        Format::MatrixMarket => mtx::read(file),
        Format::Tns => tns::read(file),
        Format::Obj => Ok(obj::read(file)?.vertices()),
        Format::Vti | Format::Vtp => Err(vtk::unreadable()),
    })
}

/// Of a mesh, for which [`read`] gives the vertices.
pub fn read_triangles(path: &Path) -> Result<Table, DataError> {
    open(path, |_, file| obj::read(file)?.triangles())
}

/// Writes a whole file, buffered. What [`check_export`] refuses is `InvalidInput`, before any byte is written.
pub fn write(format: Format, export: &Export, out: &mut dyn Write) -> io::Result<()> {
    export.check(format).map_err(|reason| io::Error::new(io::ErrorKind::InvalidInput, reason))?;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match format {
        Format::Npy => npy::write(export, &mut out),
        Format::Csv => csv::write(export, &mut out),
        Format::Png | Format::Obj => unreachable!("the check refuses these"),
        Format::MatrixMarket => mtx::write(export, &mut out),
        Format::Tns => tns::write(export, &mut out),
        Format::Vti => vtk::write_image(export, &mut out),
        Format::Vtp => vtk::write_points(export, &mut out),
    }?;
    out.flush()
}

fn open<T>(path: &Path, read: impl FnOnce(Format, File) -> Result<T>) -> Result<T, DataError> {
    let format = Format::of(path)?;
    let attempt = || {
        // A file is opened once for its shape and again for its numbers, and a pipe would wait forever.
        if !path.metadata()?.is_file() {
            return Err(Problem::new("it is not a regular file"));
        }
        read(format, File::open(path)?)
    };
    attempt().map_err(|problem| problem.in_file(path))
}
