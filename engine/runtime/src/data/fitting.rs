//! The shapes of data files, and whether they suit a field.

use std::path::Path;
use std::sync::Mutex;

use vortica_data::{Format, Source, Want};
use vortica_files::{Stamp, stamp};
use vortica_ir::{Element, Field};

use super::{block_of, kind, members};
use crate::room::check_fits;
use crate::{Array, Error};

/// A larger file is measured once while it stays the same, and not after each edit of the scene.
const REMEMBERED_BYTES: u64 = 1 << 20;
const REMEMBERED_SHAPES: usize = 64;

pub(super) fn want_of(field: &Field, array: &Array) -> Want {
    let sizes = field.shape.iter().map(|&size| Some(size.into())).collect();
    Want { kind: kind(array.ty, array.is_complex), sizes, components: array.scalars_an_element() as u64 }
}

/// A table of text and a mesh are held whole, and each of their numbers, of two bytes or more, takes eight.
pub(super) fn check_file_fits(source: &Source) -> Result<(), Error> {
    let is_held = source.format().is_ok_and(|format| format.is_text_table() || format.is_mesh());
    check_fits(source.file.metadata().ok().filter(|_| is_held).map_or(0, |file| file.len()).saturating_mul(5))
}

/// The file that holds a member of a field's structs.
pub(super) fn of_member(source: &Source, member: &str) -> Result<Source, String> {
    match source.part {
        Some(_) => {
            Err(format!("{}: structs take the parts with their members' names, so name none", source.file.display()))
        }
        None => Ok(source.with_part(member)),
    }
}

/// The shape of what a file holds for a field of such elements, whose sizes are known as far as given.
pub fn measure(path: &Path, element: &Element, sizes: &[Option<u32>]) -> Result<Vec<u64>, String> {
    let (mut source, mut element) = (super::source(path)?, element);
    if let Some(first) = members(element).first() {
        source = of_member(&source, first)?;
        element = first.split('.').fold(element, |outer, name| outer.member(name).expect("it was listed").0);
    }
    let Element::Numbers { ty, complex, shape: inner, .. } = element else { unreachable!("a member holds numbers") };
    let sizes = sizes.iter().map(|size| size.map(u64::from)).collect();
    let shape =
        shape_of(&source, &Want { kind: kind(*ty, *complex), sizes, components: element.components().len() as u64 })?;
    Ok(match (&shape[..], &inner[..]) {
        (&[rows, columns], &[tall, wide]) if source.format() == Ok(Format::MatrixMarket) => {
            vec![rows / u64::from(tall), columns / u64::from(wide)]
        }
        _ => shape,
    })
}

fn shape_of(source: &Source, want: &Want) -> Result<Vec<u64>, String> {
    type Question = (Source, Want, Stamp);
    static KNOWN: Mutex<Vec<(Question, Vec<u64>)>> = Mutex::new(Vec::new());
    let known = || KNOWN.lock().expect("nothing panics under the lock");
    let question = (source.clone(), want.clone(), stamp(&source.file));
    if let Some((_, shape)) = known().iter().find(|(asked, _)| *asked == question) {
        return Ok(shape.clone());
    }
    check_file_fits(source).map_err(|error| error.to_string())?;
    let shape = vortica_data::shape(source, want).map_err(|error| error.to_string())?;
    if source.embedded.is_some() || question.2.is_some_and(|(bytes, _)| bytes > REMEMBERED_BYTES) {
        let mut known = known();
        known.insert(0, (question, shape.clone()));
        known.truncate(REMEMBERED_SHAPES);
    }
    Ok(shape)
}

/// Whether the file suits a whole field, or each member of its structs.
pub(crate) fn check_shape(field: &Field, path: &Path) -> Result<(), String> {
    super::load::parts(field, &super::source(path)?)?
        .iter()
        .try_for_each(|(array, source)| check_part(field, array, source))
}

pub(super) fn check_part(field: &Field, array: &Array, source: &Source) -> Result<(), String> {
    check_found(field, array, source, &shape_of(source, &want_of(field, array))?)
}

/// An axis of size 1 does not count, and an element's numbers may be in one row.
pub(super) fn check_found(field: &Field, array: &Array, source: &Source, found: &[u64]) -> Result<(), String> {
    let (own, scalars) = (&array.shape[..field.shape.len()], array.scalars_an_element() as u64);
    let squeezed = |shape: &[u64]| shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
    let fits = match source.format().map_err(|error| error.to_string())? {
        format if format.is_picture() => own == &found[..2] && matches!((scalars, found[2]), (1, _) | (3 | 4, 4)),
        format if let Some([tall, wide]) = block_of(field, array, format) => found == [own[0] * tall, own[1] * wide],
        // Its shape is only that of its greatest indices.
        Format::Tns => {
            found.len() == array.shape.len() && found.iter().zip(&array.shape).all(|(found, size)| found <= size)
        }
        format => {
            let is_in_rows = format.is_text_table() || format.is_mesh();
            squeezed(found) == squeezed(&array.shape)
                || (is_in_rows && squeezed(found) == squeezed(&[own, &[scalars]].concat()))
        }
    };
    let part = source.part.as_ref().map(|part| format!("#{part}")).unwrap_or_default();
    let misfit = || {
        format!("{}{part}: its shape is {found:?}, and `{}` needs {:?}", source.file.display(), field.name, array.shape)
    };
    if fits { Ok(()) } else { Err(misfit()) }
}
