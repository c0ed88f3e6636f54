//! Finds the file and the part that a path names, and opens it unpacked.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::error::{DataError, Problem, Result};
use crate::format::is_gzip;
use crate::{Format, no_such_part};

/// A file of a few megabytes can unpack to more than a disk holds.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 2 << 30;

const MAX_DEFLATE_RATIO: u64 = 1032;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub file: PathBuf,
    /// What follows the `#`.
    pub part: Option<String>,
    /// The file's contents, if it is not on a disk.
    pub embedded: Option<&'static [u8]>,
}

impl Source {
    /// A file with the whole name comes first, so that a `#` can be part of a name.
    pub fn of(path: &Path) -> Source {
        let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
        let cuts = || text.match_indices('#').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
        let cut =
            cuts().rfind(|(file, _)| file.is_file()).or_else(|| cuts().find(|(file, _)| Format::of(file).is_ok()));
        Source { file: cut.map_or(path, |cut| cut.0).into(), part: cut.map(|cut| cut.1.into()), embedded: None }
    }

    pub fn with_part(&self, part: &str) -> Source {
        Source { part: Some(part.into()), ..self.clone() }
    }

    pub fn format(&self) -> Result<Format, DataError> {
        Format::of(&self.file)
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(File) -> Result<T>) -> Result<T, DataError> {
        if self.part.is_some() && !self.format()?.has_parts() {
            return Err(no_such_part(self.part.as_deref(), std::iter::empty()).in_file(&self.file));
        }
        self.open().and_then(read).map_err(|problem| problem.in_file(&self.file))
    }

    fn open(&self) -> Result<File> {
        let mut file = match self.embedded {
            Some(bytes) => unpacked(bytes, 0)?,
            // A file is opened once for its shape and again for its numbers, and a pipe would wait forever.
            None if !self.file.metadata()?.is_file() => return Err(Problem::new("it is not a regular file")),
            None => File::open(&self.file)?,
        };
        if !is_gzip(&self.file) {
            return Ok(file);
        }
        // Counting is far quicker than filling a disk up to the limit. Damage is reported by the second pass.
        if file.metadata()?.len() > MAX_UNPACKED_BYTES / MAX_DEFLATE_RATIO {
            let mut contents = MultiGzDecoder::new(BufReader::new(&file)).take(MAX_UNPACKED_BYTES + 1);
            if io::copy(&mut contents, &mut io::sink()).is_ok_and(|bytes| bytes > MAX_UNPACKED_BYTES) {
                return Err(too_much_to_unpack());
            }
            file.rewind()?;
        }
        unpacked(MultiGzDecoder::new(BufReader::new(file)), 0)
    }
}

/// A temporary file, since readers seek and ask for a length. No limit lies below the size of the `packed` file itself.
pub(crate) fn unpacked(contents: impl Read, packed_bytes: u64) -> Result<File> {
    let (mut file, limit) = (tempfile::tempfile()?, MAX_UNPACKED_BYTES.max(packed_bytes));
    let copied = io::copy(&mut BufReader::with_capacity(1 << 20, contents.take(limit + 1)), &mut file);
    if copied.map_err(|error| Problem::new(format!("it cannot be unpacked: {error}")))? > limit {
        return Err(too_much_to_unpack());
    }
    file.rewind()?;
    Ok(file)
}

pub(crate) fn too_much_to_unpack() -> Problem {
    Problem::new(format!("it unpacks to more than the limit of {} GiB; store it unpacked", MAX_UNPACKED_BYTES >> 30))
}
