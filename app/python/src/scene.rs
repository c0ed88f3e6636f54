//! A checked scene, and what it declares.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use vortica_app::scene_source::SceneSource;
use vortica_runtime::{Const, Control, Options, Param, read_text};
use vortica_services::exchange::{data_sources, declared_fields, names_of};
use vortica_services::layer_counts;

use crate::border::cross;
use crate::fields::{describe, scalar_name};

#[pyclass(frozen, module = "vortica._native")]
pub struct Scene(pub vortica_runtime::Scene);

#[pymethods]
impl Scene {
    /// With no `text`, `path` is a file's or a gallery scene's. With `used`, those are all the files that there are.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: Option<String>,
        used: Option<HashMap<PathBuf, String>>,
        overrides: Vec<(String, String)>,
        loads: Vec<(String, PathBuf)>,
        stops_on_nan: bool,
    ) -> PyResult<Scene> {
        cross(py, || {
            let (path, text) = match text {
                Some(text) => (path, text),
                None => SceneSource::find(&path).map(|source| (source.path, source.text))?,
            };
            let loader = |path: &Path| match &used {
                Some(used) => used.get(path).cloned().ok_or(io::ErrorKind::NotFound.into()),
                None => read_text(path),
            };
            let options = Options { overrides, loads, stops_on_nan, ..Options::default() };
            Ok(Scene(vortica_runtime::Scene::compile_with(&path, &text, &loader, &options)?))
        })
    }

    /// Its own file comes first.
    fn files(&self) -> Vec<(OsString, &str)> {
        let files = self.0.sources().files.iter().filter(|file| !file.is_override);
        files.map(|file| (file.path.clone().into(), file.text.as_str())).collect()
    }

    fn data(&self) -> Vec<(String, PathBuf, String)> {
        data_sources(&self.0).into_iter().map(|source| (source.field, source.file, source.part)).collect()
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        declared_fields(&self.0).map(|(_, field)| describe(py, field)).collect()
    }

    fn params<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.params().iter().map(|param| describe_param(py, param)).collect()
    }

    fn constants(&self) -> Vec<String> {
        names_of(&self.0).constants.clone()
    }

    fn functions(&self) -> Vec<String> {
        names_of(&self.0).functions.clone()
    }

    fn buttons(&self) -> Vec<String> {
        self.0.buttons().into_iter().map(|button| button.label).collect()
    }

    fn tools(&self) -> Vec<String> {
        self.0.tools().into_iter().map(|tool| tool.label).collect()
    }

    fn title(&self) -> Option<&str> {
        self.0.title()
    }

    fn draws(&self) -> bool {
        layer_counts(&self.0) != [0, 0]
    }
}

/// An `f32` is given as its shortest decimal, so that 0.1 stays 0.1.
pub fn decimal(number: &Const) -> f64 {
    number.to_string().parse().unwrap_or(number.as_f64())
}

/// The arguments of the package's `Param`.
fn describe_param<'py>(py: Python<'py>, param: &Param) -> PyResult<Bound<'py, PyDict>> {
    let (range, is_logarithmic) = match param.control {
        Control::Range { low, high, logarithmic } => (Some((low, high)), logarithmic),
        Control::Handle(range) => (range.map(Into::into), false),
        _ => (None, false),
    };
    let choices = if let Control::Choice(names) = &param.control { &names[..] } else { &[] };
    let dict = PyDict::new(py);
    dict.set_item("name", &param.name)?;
    dict.set_item("doc", &param.doc)?;
    dict.set_item("scalar", scalar_name(param.default[0].ty, None, false))?;
    dict.set_item("default", PyTuple::new(py, param.default.iter().map(decimal))?)?;
    dict.set_item("range", range)?;
    dict.set_item("is_logarithmic", is_logarithmic)?;
    dict.set_item("choices", PyTuple::new(py, choices)?)?;
    dict.set_item("is_color", param.control == Control::Color)?;
    Ok(dict)
}
