//! Tells a file's format from its name.

use std::path::Path;

use crate::error::{DataError, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npy,
    Csv,
    Png,
    MatrixMarket,
    Tns,
    Obj,
    Vti,
    Vtp,
}

impl Format {
    /// By the extension, in any letter case.
    pub fn of(path: &Path) -> Result<Format, DataError> {
        let refuse = |message| Err(Problem::new(message).in_file(path));
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"npy" => Ok(Format::Npy),
            b"csv" => Ok(Format::Csv),
            b"png" => Ok(Format::Png),
            b"mtx" => Ok(Format::MatrixMarket),
            b"tns" => Ok(Format::Tns),
            b"obj" => Ok(Format::Obj),
            b"vti" => Ok(Format::Vti),
            b"vtp" => Ok(Format::Vtp),
            // The public collections hand out their matrices and tensors packed.
            b"gz" | b"tgz" | b"bz2" | b"xz" | b"zip" | b"npz" => {
                refuse("packed files are not supported; use the plain `.npy`, `.csv`, `.mtx` or `.tns`")
            }
            _ => refuse("a data file's name ends in `.npy`, `.csv`, `.png`, `.mtx`, `.tns`, `.obj`, `.vti` or `.vtp`"),
        }
    }
}
