//! What is wrong with a file, and where.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct DataError {
    pub path: PathBuf,
    /// Counted from 1.
    pub line: Option<u64>,
    pub message: String,
}

/// A [`DataError`] that does not know its path yet.
pub(crate) struct Problem {
    line: Option<u64>,
    pub message: String,
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub fn new(message: impl Into<String>) -> Problem {
        Problem { line: None, message: message.into() }
    }

    pub fn at(line: u64, message: impl Into<String>) -> Problem {
        Problem { line: Some(line), message: message.into() }
    }

    pub fn in_file(self, path: &Path) -> DataError {
        DataError { path: path.into(), line: self.line, message: self.message }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Problem {
        Problem::new(error.to_string())
    }
}

/// A piece of a file in backticks: short, and safe to print whatever the file holds.
pub(crate) fn quote(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut chars = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let start: String = chars.by_ref().take(40).collect();
    format!("`{start}{}`", if chars.next().is_some() { "..." } else { "" })
}
