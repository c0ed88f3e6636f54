//! Reads and writes data files: arrays, tables of text, pictures, sparse matrices and meshes.
//!
//! A file comes in as a [`Table`] of plain numbers, and tables go out as bytes. Nothing here knows of scenes, layouts or
//! devices.
//!
//! Invariant: memory follows what a file holds, never what its header claims.

mod csv;
mod error;
mod export;
mod format;
mod mesh;
mod mtx;
mod npy;
mod npz;
mod number;
mod picture;
mod scanner;
mod source;
mod table;
mod text;
mod tns;
mod vtk;
mod want;

use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use error::DataError;
use error::{Problem, Result};
pub use export::{Export, Outline, Scalar, check_export};
pub use format::Format;
pub use npy::Stream;
pub use source::Source;
pub use table::{Kind, Numbers, Table};
pub use vtk::write_collection;
pub use want::Want;

/// The shape that [`read`] would give. It reads only the header where that is enough, so `read` may still fail.
pub fn shape(source: &Source, want: &Want) -> Result<Vec<u64>, DataError> {
    let part = source.part.as_deref();
    match source.format()? {
        Format::Npy => source.read(npy::shape),
        Format::Png | Format::Jpeg => source.read(|file| picture::shape(file, part)),
        Format::MatrixMarket => source.read(mtx::shape),
        Format::Tns => source.read(tns::shape),
        _ => Ok(read(source, want)?.shape),
    }
}

pub fn read(source: &Source, want: &Want) -> Result<Table, DataError> {
    let (format, part) = (source.format()?, source.part.as_deref());
    source.read(|file| match format {
        Format::Npy => npy::read(file),
        Format::Npz => npz::read(file, part),
        Format::Csv | Format::Text => csv::read(file, format, part),
        Format::Png | Format::Jpeg => picture::read(file, part),
        Format::MatrixMarket => mtx::read(file),
        Format::Tns => tns::read(file),
        _ => mesh::read(file, format)?.table(part, want),
    })
}

/// What [`read`] would give, a piece at a time, if the file holds it in that order.
pub fn stream(source: &Source) -> Result<Option<Stream>, DataError> {
    if source.format()? == Format::Npy { source.read(npy::stream) } else { Ok(None) }
}

/// The names of the arrays in a file that may hold several.
pub fn arrays(source: &Source) -> Result<Vec<String>, DataError> {
    match source.format()? {
        Format::Npz => source.read(npz::names),
        format if format.is_mesh() => source.read(|file| Ok(mesh::read(file, format)?.array_names())),
        _ => Ok(Vec::new()),
    }
}

/// Writes a whole file, buffered. What [`check_export`] refuses is `InvalidInput`, before any byte is written.
pub fn write(format: Format, exports: &[Export], out: &mut dyn Write) -> io::Result<()> {
    export::check(format, exports).map_err(invalid_input)?;
    let (first, mut out) = (&exports[0], BufWriter::with_capacity(1 << 16, out));
    match format {
        Format::Npy => npy::write(first, &mut out),
        Format::Npz => npz::write(exports, &mut out),
        Format::Csv => csv::write(exports, &mut out),
        Format::MatrixMarket => mtx::write(first, &mut out),
        Format::Tns => tns::write(first, &mut out),
        Format::Vti => vtk::write_image(exports, &mut out),
        _ => mesh::write(format, exports, &mut out),
    }?;
    out.flush()
}

/// In the format that the path names, and packed if that ends in `.gz`.
pub fn write_as(path: &Path, exports: &[Export], out: &mut dyn Write) -> io::Result<()> {
    let format = Format::of(path).map_err(|error| invalid_input(error.message))?;
    if !format::is_gzip(path) {
        return write(format, exports, out);
    }
    let mut packer = flate2::write::GzEncoder::new(out, flate2::Compression::default());
    write(format, exports, &mut packer).and_then(|()| packer.try_finish())
}

fn invalid_input(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}

/// Where a name stands among those of a file's parts. Letter case counts only where it tells two apart.
fn find_part<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let mut alike = names.enumerate().filter(|(_, name)| name.to_lowercase() == wanted.to_lowercase());
        alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at)
    })
}

fn no_such_part<'a>(wanted: Option<&str>, names: impl Iterator<Item = &'a str>) -> Problem {
    const MOST_LISTED: usize = 60;
    let mut listed: Vec<String> = names.take(MOST_LISTED + 1).map(|name| error::quote(name.as_bytes())).collect();
    listed.iter_mut().skip(MOST_LISTED).for_each(|last| *last = "and more".into());
    Problem::new(match (wanted.map(|wanted| error::quote(wanted.as_bytes())), listed.join(", ")) {
        (Some(wanted), listed) if listed.is_empty() => format!("it has no part {wanted}, and no other with a name"),
        (Some(wanted), listed) => format!("it has no part {wanted}; its parts are {listed}"),
        (None, listed) if listed.is_empty() => "it holds no array of values".into(),
        (None, listed) => format!("name one of its parts after a `#`: {listed}"),
    })
}
