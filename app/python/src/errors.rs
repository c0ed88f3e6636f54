//! Gives each error the exception that Python's users expect.

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use vortica_capture::CaptureError;
use vortica_runtime::{CompileError, Error, Location};

pub fn to_python(py: Python, error: &anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    if let Some(CompileError { sources, diagnostics }) = error.downcast_ref() {
        return located(py, "SceneError", message, sources.locate(diagnostics[0].span), None);
    }
    if let Some(error) = error.downcast_ref() {
        return match error {
            Error::Fault(fault) | Error::LoopsCut(fault) => {
                located(py, "Fault", message, fault.location.clone(), Some(fault.frame))
            }
            Error::Request(_) | Error::Data(_) => PyValueError::new_err(message),
            Error::TooLarge { .. } | Error::GpuMemory => PyMemoryError::new_err(message),
            Error::Write { .. } | Error::KeptElsewhere { .. } => PyOSError::new_err(message),
            Error::NotMaterialized => {
                PyRuntimeError::new_err("the fields were lost when a run was cut off; call reset()")
            }
            _ => PyRuntimeError::new_err(message),
        };
    }
    use CaptureError::*;
    match error.downcast_ref() {
        Some(UnknownFormat { .. } | Size { .. } | Rate { .. } | Opaque { .. } | NoQuality { .. } | NoFrames { .. }) => {
            PyValueError::new_err(message)
        }
        Some(_) => PyOSError::new_err(message),
        None if error.chain().any(|cause| cause.is::<std::io::Error>()) => PyOSError::new_err(message),
        None => PyRuntimeError::new_err(message),
    }
}

fn located(
    py: Python,
    class: &str,
    message: String,
    Location { path, line, column }: Location,
    frame: Option<i32>,
) -> PyErr {
    let made = py.import("vortica.errors").and_then(|module| {
        let path = path.into_os_string();
        match frame {
            Some(frame) => module.call_method1(class, (message, path, line, column, frame)),
            None => module.call_method1(class, (message, path, line, column)),
        }
    });
    made.map_or_else(|failure| failure, PyErr::from_value)
}
