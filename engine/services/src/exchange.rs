//! What a sweep and the Python package need to move numbers in and out of a simulation, and to call its kernels.

use std::path::{Path, PathBuf};

use vortica_ir::Initial;
pub use vortica_ir::cancellation::watch;
pub use vortica_ir::{Element, Field, FieldId, Outcome, Small};
pub use vortica_lang::{CallText, is_known_word};
pub use vortica_runtime::internals::{
    Answer, Arguments, Contents, Entries, call, change_calls, check_fits, conduct_of, contents, dense_bytes,
    elements_into, free_bytes, names_of, replace, snapshot_bytes, snapshot_from, unknown, with_seed,
};
use vortica_runtime::internals::{compiled, describe, module_of};
use vortica_runtime::{Error, Program, Scene, data_file};

pub fn declared_fields(scene: &Scene) -> impl Iterator<Item = (FieldId, &Field)> {
    module_of(scene).declared_fields().map(|id| (id, &module_of(scene)[id]))
}

pub fn field_named<'a>(scene: &'a Scene, name: &str) -> Result<(FieldId, &'a Field), Error> {
    declared_fields(scene)
        .find(|(_, field)| field.name == name)
        .ok_or_else(|| unknown("field", name, scene.field_names()))
}

/// What a simulation of it takes when it starts.
pub fn field_bytes(program: &Program) -> u64 {
    compiled(program).layout.total_bytes()
}

/// A name for each scalar of a field of rank 0, or of a member of one, as `force[0]`.
pub fn scalar_names(scene: &Scene, name: &str) -> Result<Vec<String>, Error> {
    let (id, array) = describe(scene, name)?;
    let field = &module_of(scene)[id];
    if !field.shape.is_empty() {
        return Err(Error::Request(format!(
            "`{name}` is {}, and only a field of rank 0 can be collected; save it",
            field.describe()
        )));
    }
    let indexed = |names: Vec<String>, &size: &u64| {
        names.iter().flat_map(|name| (0..size).map(move |k| format!("{name}[{k}]"))).collect()
    };
    let parts = if array.is_complex { &[".re", ".im"][..] } else { &[""] };
    let numbers = array.shape.iter().fold(vec![name.into()], indexed);
    Ok(numbers.iter().flat_map(|number| parts.iter().map(move |part| format!("{number}{part}"))).collect())
}

/// A file on a disk that a field starts from.
pub struct DataSource {
    pub field: String,
    pub file: PathBuf,
    /// With its `#`, or empty.
    pub part: String,
}

/// Those after a `from`, and then the other loads.
pub fn data_sources(scene: &Scene) -> Vec<DataSource> {
    let written = declared_fields(scene).filter_map(|(_, field)| match &field.initial {
        Some(Initial::File(path)) => Some((&field.name, path.as_path())),
        _ => None,
    });
    let mut all: Vec<(&String, &Path)> = written.collect();
    let is_held = |name: &String| all.iter().all(|(field, _)| *field != name);
    let held: Vec<_> = scene.options().loads.iter().filter(|(name, _)| is_held(name)).collect();
    all.extend(held.into_iter().map(|(name, path)| (name, path.as_path())));
    let source = |(field, path): (&String, &Path)| {
        let file = data_file(path)?;
        let part = path.to_string_lossy()[file.to_string_lossy().len()..].into();
        Some(DataSource { field: field.clone(), file, part })
    };
    all.into_iter().filter_map(source).collect()
}
