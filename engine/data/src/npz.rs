//! NumPy's archives of named arrays, and the sparse matrices that SciPy keeps in them.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::{Problem, Result};
use crate::source::{MAX_UNPACKED_BYTES, too_much_to_unpack, unpacked};
use crate::table::check_axis;
use crate::{Export, Table, find_part, no_such_part, npy, number};

struct Archive {
    zip: ZipArchive<File>,
    bytes: u64,
    /// Without `.npy`, each with its place in the archive.
    arrays: Vec<(String, usize)>,
}

fn damaged(error: zip::result::ZipError) -> Problem {
    Problem::new(format!("it cannot be read as an archive of `numpy.savez`: {error}"))
}

impl Archive {
    fn open(file: File) -> Result<Archive> {
        let (bytes, zip) = (file.metadata()?.len(), ZipArchive::new(file).map_err(damaged)?);
        let named = |at: usize| Some((zip.name_for_index(at)?.ok()?.strip_suffix(".npy")?.to_owned(), at));
        Ok(Archive { arrays: (0..zip.len()).filter_map(named).collect(), zip, bytes })
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.arrays.iter().map(|(name, _)| name.as_str())
    }

    fn unpack(&mut self, name: &str) -> Result<File> {
        let found = find_part(name, self.names()).ok_or_else(|| no_such_part(Some(name), self.names()))?;
        let entry = self.zip.by_index(self.arrays[found].1).map_err(damaged)?;
        if entry.size() > MAX_UNPACKED_BYTES.max(self.bytes) {
            return Err(too_much_to_unpack());
        }
        unpacked(entry, self.bytes)
    }

    fn array(&mut self, name: &str) -> Result<Table> {
        npy::read(self.unpack(name)?)
    }

    fn is_sparse_matrix(&self) -> bool {
        ["format", "shape", "data"].iter().all(|wanted| self.names().any(|name| name == *wanted))
    }

    /// As `scipy.sparse.save_npz` writes one.
    fn sparse_matrix(&mut self) -> Result<Table> {
        let damaged = || Problem::new("the arrays of its sparse matrix do not agree");
        let mut format = Vec::new();
        self.unpack("format")?.take(1000).read_to_end(&mut format)?;
        format.retain(|&byte| byte != 0);
        let (Table { kind, numbers, .. }, sizes) = (self.array("data")?, self.array("shape")?.numbers);
        let count = numbers.len() / kind.parts();
        let pairs = match format.last_chunk() {
            Some(b"coo") => [self.array("row")?.numbers, self.array("col")?.numbers],
            Some(format @ (b"csr" | b"csc")) => {
                let starts = self.array("indptr")?.numbers;
                let line = |entry: usize| starts.partition_point(|&start| start <= entry as f64) as f64 - 1.0;
                let mut pairs = [(0..count).map(line).collect(), self.array("indices")?.numbers];
                pairs.rotate_left(usize::from(format == b"csc"));
                pairs
            }
            _ => return Err(Problem::new("save its sparse matrix as `csr`, `csc` or `coo`")),
        };
        let is_index = |&at: &f64| at >= 0.0 && number::is_whole(at);
        if sizes.len() != 2 || pairs.iter().any(|all| all.len() != count || !all.iter().all(is_index)) {
            return Err(damaged());
        }
        let shape =
            sizes.iter().map(|&size| check_axis(size as u64)).collect::<Result<_, _>>().map_err(Problem::new)?;
        let indices = pairs[0].iter().zip(&pairs[1]).flat_map(|(&row, &column)| [row as u32, column as u32]).collect();
        Some(Table { shape, kind, indices: Some(indices), numbers }).filter(Table::is_consistent).ok_or_else(damaged)
    }
}

pub(crate) fn names(file: File) -> Result<Vec<String>> {
    let archive = Archive::open(file)?;
    Ok(archive.names().filter(|_| !archive.is_sparse_matrix()).map(String::from).collect())
}

pub(crate) fn read(file: File, part: Option<&str>) -> Result<Table> {
    let mut archive = Archive::open(file)?;
    match (part, &archive.arrays[..]) {
        (Some(name), _) => archive.array(name),
        (None, [(only, _)]) => archive.array(&only.clone()),
        (None, _) if archive.is_sparse_matrix() => archive.sparse_matrix(),
        (None, _) => Err(no_such_part(None, archive.names())),
    }
}

/// Not compressed, as by `numpy.savez`.
pub(crate) fn write(exports: &[Export], out: &mut impl Write) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for export in exports {
        zip.start_file(format!("{}.npy", export.name), options)?;
        let mut buffered = BufWriter::with_capacity(1 << 16, &mut zip);
        npy::write(export, &mut buffered).and_then(|()| buffered.flush())?;
    }
    Ok(zip.finish().map(drop)?)
}
