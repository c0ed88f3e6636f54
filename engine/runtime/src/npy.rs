//! NumPy's file format.

use std::io;
use std::path::Path;

use npyz::num_complex::Complex;
use npyz::{AutoSerialize, WriterBuilder};
use vortica_ir::{Const, Ty};

use crate::files::Replacement;
use crate::{Array, Error};

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    |error| Error::Write { path: path.into(), message: error.to_string() }
}

pub(crate) fn begin(path: &Path) -> Result<Replacement, Error> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        return Err(Error::Request(format!("cannot save to {}: a field is saved as `.npy`", path.display())));
    }
    if path.to_string_lossy().contains("%0") {
        return Err(Error::Request(format!(
            "cannot save to {}: a numbered series is not supported yet",
            path.display()
        )));
    }
    Replacement::new(path).map_err(failed(path))
}

pub(crate) fn write(array: &Array, path: &Path) -> Result<(), Error> {
    let (mut file, shape) = (begin(path)?, &array.shape[..]);
    let singles = || array.scalars().map(|scalar| f32::from_bits(scalar.bits as u32));
    let doubles = || array.scalars().map(Const::as_f64);
    match (array.ty, array.is_complex) {
        (Ty::Bool, _) => write_numbers(&mut file, shape, array.scalars().map(Const::is_true)),
        (Ty::I32, _) => write_numbers(&mut file, shape, array.scalars().map(|scalar| scalar.bits as i32)),
        (Ty::U32, _) => write_numbers(&mut file, shape, array.scalars().map(|scalar| scalar.bits as u32)),
        (Ty::F32, false) => write_numbers(&mut file, shape, singles()),
        (Ty::F64, false) => write_numbers(&mut file, shape, doubles()),
        (Ty::F32, true) => write_numbers(&mut file, shape, pairs(singles())),
        (Ty::F64, true) => write_numbers(&mut file, shape, pairs(doubles())),
    }
    .and_then(|()| file.commit())
    .map_err(failed(path))
}

fn pairs<T>(mut scalars: impl Iterator<Item = T>) -> impl Iterator<Item = Complex<T>> {
    std::iter::from_fn(move || Some(Complex::new(scalars.next()?, scalars.next()?)))
}

fn write_numbers<T: AutoSerialize>(
    file: &mut Replacement,
    shape: &[u64],
    numbers: impl Iterator<Item = T>,
) -> io::Result<()> {
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd()?;
    writer.extend(numbers)?;
    writer.finish()
}
