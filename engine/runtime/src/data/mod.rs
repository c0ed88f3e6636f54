//! Fields to and from data files.

mod fitting;
mod load;
mod save;

use std::path::{Path, PathBuf};

use vortica_data::{Format, Kind, Source};
use vortica_ir::{Element, Field, Ty};
use vortica_lang::{BUILT_IN, is_built_in};

pub(crate) use self::fitting::check_shape;
pub use self::fitting::measure;
pub(crate) use self::load::{read, read_whole};
use crate::Array;

/// The file that a path such as `a.csv#x` reads, unless that is built in.
pub fn data_file(path: &Path) -> Option<PathBuf> {
    Some(Source::of(path).file).filter(|_| !is_built_in(path))
}

fn source(path: &Path) -> Result<Source, String> {
    let source = Source::of(path);
    if !is_built_in(path) {
        return Ok(source);
    }
    let names = || vortica_assets::MESHES.iter().map(|(name, _)| format!("{BUILT_IN}{name}"));
    let Some(position) = names().position(|name| source.file == Path::new(&name)) else {
        return Err(format!("{} is not among {}", source.file.display(), names().collect::<Vec<_>>().join(", ")));
    };
    let file = source.file.with_added_extension("gz");
    Ok(Source { file, embedded: Some(vortica_assets::MESHES[position].1), ..source })
}

fn kind(ty: Ty, is_complex: bool) -> Kind {
    match ty {
        _ if is_complex => Kind::Complex,
        Ty::Bool => Kind::Bool,
        Ty::I32 | Ty::U32 => Kind::Integer,
        Ty::F32 | Ty::F64 => Kind::Real,
    }
}

/// The names of a struct's members that hold numbers, with dots between those that are nested. Anything else has none.
pub(crate) fn members(element: &Element) -> Vec<String> {
    let Element::Record(all) = element else { return Vec::new() };
    let nested = |(name, inner): &(String, Element)| match members(inner) {
        inner if inner.is_empty() => vec![name.clone()],
        inner => inner.iter().map(|inner| format!("{name}.{inner}")).collect(),
    };
    all.iter().flat_map(nested).collect()
}

/// The rows and columns of each element, if a file holds the field as one large matrix of scalars.
fn block_of(field: &Field, array: &Array, format: Format) -> Option<[u64; 2]> {
    let is_of_blocks = format == Format::MatrixMarket && field.shape.len() == 2;
    array.shape[field.shape.len()..].try_into().ok().filter(|_| is_of_blocks)
}
