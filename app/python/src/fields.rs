//! Describes fields to NumPy, and hands their contents over as bytes.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use vortica_runtime::Ty;
use vortica_services::exchange::{Contents, Element, Entries, Field, Outcome, Small};

/// What `numpy.dtype` takes.
pub fn dtype<'py>(py: Python<'py>, element: &Element) -> PyResult<Bound<'py, PyAny>> {
    match element {
        &Element::Numbers { ty, small, complex, ref shape } => {
            Ok((scalar_name(ty, small, complex), PyTuple::new(py, shape)?).into_pyobject(py)?.into_any())
        }
        Element::Record(members) => {
            let (spec, components) = (PyDict::new(py), element.components());
            let offset = |name: &str| {
                element.member(name).and_then(|(_, own)| components.get(own.start)).map_or(0, |it| it.offset)
            };
            spec.set_item("names", Vec::from_iter(members.iter().map(|(name, _)| name)))?;
            spec.set_item(
                "formats",
                members.iter().map(|(_, member)| dtype(py, member)).collect::<PyResult<Vec<_>>>()?,
            )?;
            spec.set_item("offsets", Vec::from_iter(members.iter().map(|(name, _)| offset(name))))?;
            spec.set_item("itemsize", element.bytes())?;
            Ok(spec.into_any())
        }
    }
}

pub fn scalar_name(ty: Ty, small: Option<Small>, is_complex: bool) -> &'static str {
    match (ty, small) {
        (Ty::Bool, _) => "bool",
        (_, Some(small)) => ["uint8", "int8", "uint16", "int16", "float16"][small as usize],
        (Ty::I32, _) => "int32",
        (Ty::U32, _) => "uint32",
        (Ty::F32, _) => ["float32", "complex64"][usize::from(is_complex)],
        (Ty::F64, _) => ["float64", "complex128"][usize::from(is_complex)],
    }
}

/// The arguments of the package's `Field.of`.
pub fn describe<'py>(py: Python<'py>, field: &Field) -> PyResult<Bound<'py, PyTuple>> {
    let levels = field.tensor().map(|tensor| tensor.format());
    (&field.name, &field.type_name, &field.shape, dtype(py, &field.element)?, levels).into_pyobject(py)
}

/// The indices of the entries, unless it is dense, and the bytes of the elements.
#[derive(FromPyObject)]
pub struct Given<'py>(Option<PyReadonlyArray1<'py, u32>>, PyReadonlyArray1<'py, u8>);

impl Given<'_> {
    /// It is copied under the GIL, so that no other thread changes it meanwhile.
    pub fn to_contents(&self) -> PyResult<Contents> {
        let elements = self.1.as_slice()?.to_vec();
        Ok(match &self.0 {
            Some(indices) => Contents::Sparse(Entries { indices: indices.as_slice()?.to_vec(), elements }),
            None => Contents::Dense(elements),
        })
    }
}

/// The same pair as [`Given`].
pub fn hand_over(py: Python<'_>, contents: Contents) -> PyResult<Bound<'_, PyTuple>> {
    let (indices, elements) = match contents {
        Contents::Dense(elements) => (None, elements),
        Contents::Sparse(Entries { indices, elements }) => (Some(indices.into_pyarray(py)), elements),
    };
    (indices, elements.into_pyarray(py)).into_pyobject(py)
}

/// `finish` makes the value of each field, from its description and its contents.
pub fn value_of<'py>(outcome: Outcome<(Field, Contents)>, finish: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = finish.py();
    Ok(match outcome {
        Outcome::Nothing => py.None().into_bound(py),
        Outcome::Text(text) => text.into_pyobject(py)?.into_any(),
        Outcome::Field((field, contents)) => finish.call1((describe(py, &field)?, hand_over(py, contents)?))?,
        Outcome::Tuple(parts) => {
            PyTuple::new(py, parts.into_iter().map(|part| value_of(part, finish)).collect::<PyResult<Vec<_>>>()?)?
                .into_any()
        }
        Outcome::Struct(members) => {
            let dict = PyDict::new(py);
            members.into_iter().try_for_each(|(name, member)| dict.set_item(name, value_of(member, finish)?))?;
            dict.into_any()
        }
    })
}
