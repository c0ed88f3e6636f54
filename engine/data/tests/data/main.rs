//! One test binary, since linking takes longer than these tests run.

mod csv;
mod csv_columns;
mod csv_headers;
mod files;
mod fuzz;
mod meshes;
mod mtx;
mod npy;
mod obj;
mod parts;
mod png;
mod round_trips;
mod tns;
mod vtk;

use vortica_data::{DataError, Export, Format, Kind, Outline, Scalar, Source, Table, Want};

/// Reads the bytes as a file of that name, and checks that `shape` agrees.
fn try_read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table, DataError> {
    try_read_as(name, bytes, &Want::default())
}

/// The name may end in a `#` and a part.
fn try_read_as(name: &str, bytes: impl AsRef<[u8]>, want: &Want) -> Result<Table, DataError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name.split('#').next().unwrap()), bytes).unwrap();
    let source = Source::of(&folder.path().join(name));
    let shape = vortica_data::shape(&source, want);
    vortica_data::read(&source, want).inspect(|table| assert_eq!(shape.as_ref(), Ok(&table.shape)))
}

fn check_export(format: Format, shape: &[u64], rank: usize, kind: Kind) -> Result<(), String> {
    vortica_data::check_export(format, &[Outline { name: "a", shape, rank, kind }])
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Table {
    try_read(name, bytes).unwrap()
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, line: Option<u64>, cause: &str) {
    let text = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let error = try_read(name, bytes).expect_err(&text);
    assert!(error.line == line && error.message.contains(cause), "{text:?} gave {error}");
}

fn dense(shape: &[u64], kind: Kind, numbers: &[f64]) -> Table {
    Table { shape: shape.into(), kind, indices: None, numbers: numbers.into() }
}

fn sparse(shape: &[u64], kind: Kind, indices: &[u32], numbers: &[f64]) -> Table {
    Table { indices: Some(indices.into()), ..dense(shape, kind, numbers) }
}

/// The same numbers, dense.
fn expand(table: &Table) -> Table {
    let Some(indices) = &table.indices else { return table.clone() };
    let (parts, rank) = (if table.kind == Kind::Complex { 2 } else { 1 }, table.shape.len());
    let mut numbers = vec![0.0; table.shape.iter().product::<u64>() as usize * parts];
    for (entry, value) in table.numbers.chunks(parts).enumerate() {
        let at = indices[entry * rank..].iter().zip(&table.shape).fold(0, |at, (&i, &size)| at * size + u64::from(i));
        value.iter().enumerate().for_each(|(part, number)| numbers[at as usize * parts + part] += number);
    }
    dense(&table.shape, table.kind, &numbers)
}

fn written(format: Format, name: &str, table: &Table, scalar: Scalar, rank: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    vortica_data::write(format, &[Export { name, table, scalar, rank }], &mut bytes).unwrap();
    bytes
}

fn printed(format: Format, name: &str, table: &Table, scalar: Scalar, rank: usize) -> String {
    String::from_utf8(written(format, name, table, scalar, rank)).unwrap()
}

/// The text as editors and shells save it.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [text.into(), text.replace('\n', "\r\n"), text.replace('\n', " \n\n"), text.trim_end().into(), marked];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}
