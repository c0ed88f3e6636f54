//! Tells a file's format from its name.

use std::path::Path;

use crate::error::{DataError, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npy,
    Npz,
    Csv,
    /// A table whose columns more likely part at spaces.
    Text,
    Png,
    Jpeg,
    MatrixMarket,
    Tns,
    Obj,
    Stl,
    Ply,
    Gmsh,
    /// The legacy format.
    Vtk,
    Vti,
    Vtp,
    Vtu,
    /// A `.vts` or a `.vtr`.
    VtkGrid,
}

const EXTENSIONS: [(&str, Format); 22] = [
    ("npy", Format::Npy),
    ("npz", Format::Npz),
    ("csv", Format::Csv),
    ("tsv", Format::Text),
    ("txt", Format::Text),
    ("dat", Format::Text),
    ("png", Format::Png),
    ("jpg", Format::Jpeg),
    ("jpeg", Format::Jpeg),
    ("mtx", Format::MatrixMarket),
    ("ttx", Format::MatrixMarket),
    ("tns", Format::Tns),
    ("obj", Format::Obj),
    ("stl", Format::Stl),
    ("ply", Format::Ply),
    ("msh", Format::Gmsh),
    ("vtk", Format::Vtk),
    ("vti", Format::Vti),
    ("vtp", Format::Vtp),
    ("vtu", Format::Vtu),
    ("vts", Format::VtkGrid),
    ("vtr", Format::VtkGrid),
];

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

impl Format {
    /// By the extension, in any letter case, or by the one before `.gz`.
    pub fn of(path: &Path) -> Result<Format, DataError> {
        let plain = if is_gzip(path) { &path.with_extension("") } else { path };
        let extension = plain.extension().unwrap_or_default().to_ascii_lowercase();
        if let Some(&(_, format)) = EXTENSIONS.iter().find(|(known, _)| extension == *known) {
            return Ok(format);
        }
        let message = if ["tar", "tgz", "bz2", "xz", "zip"].iter().any(|packed| extension == *packed) {
            "of packed files, only a `.gz` of one file and an `.npz` are read; unpack this one first".into()
        } else {
            format!("a data file's name ends in one of {}", EXTENSIONS.map(|(it, _)| format!("`.{it}`")).join(", "))
        };
        Err(Problem::new(message).in_file(path))
    }

    pub fn is_picture(self) -> bool {
        matches!(self, Format::Png | Format::Jpeg)
    }

    pub fn is_text_table(self) -> bool {
        matches!(self, Format::Csv | Format::Text)
    }

    /// Whether it holds points, cells and values at them. A VTK image is such a thing too.
    pub fn is_mesh(self) -> bool {
        use Format::*;
        matches!(self, Obj | Stl | Ply | Gmsh | Vtk | Vti | Vtp | Vtu | VtkGrid)
    }

    /// Whether several fields can be saved in one file, each under its name.
    pub fn names_fields(self) -> bool {
        use Format::*;
        matches!(self, Npz | Csv | Ply | Vti | Vtp | Vtu)
    }

    pub(crate) fn has_parts(self) -> bool {
        !matches!(self, Format::Npy | Format::MatrixMarket | Format::Tns)
    }
}
