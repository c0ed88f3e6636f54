//! What can go wrong.

use std::fmt;
use std::path::{Path, PathBuf};

use vortica_ir::Span;
use vortica_lang::{Diagnostic, Location, Sources};

/// What a user of this system can do if it has no GPU adapter.
pub const DRIVER_ADVICE: &str = if cfg!(windows) {
    "install the graphics driver of the GPU's maker, with Vulkan or Direct3D 12"
} else if cfg!(target_os = "macos") {
    "Metal is needed, which a virtual machine may lack"
} else {
    "install a Vulkan driver (on Debian, mesa-vulkan-drivers)"
};

/// The mistakes in a scene's text.
#[derive(Clone, Debug, thiserror::Error)]
pub struct CompileError {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> =
            self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources)).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

/// What stopped a running scene.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {message} (frame {frame})")]
pub struct Fault {
    pub location: Location,
    pub span: Span,
    pub message: String,
    pub frame: i32,
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Fault(Fault),
    /// The driver gave up on a long loop, so the results cannot be trusted.
    #[error(transparent)]
    LoopsCut(Fault),
    #[error("the run was cancelled")]
    Cancelled,
    #[error("the fields have no memory yet: start the simulation first")]
    NotMaterialized,
    #[error("this needs {needed} bytes of memory, and {}",
        available.map_or("the process may not take that much".into(), |bytes| format!("{bytes} are free")))]
    TooLarge { needed: u64, available: Option<u64> },
    /// The scene needs something that the adapter lacks.
    #[error("the GPU cannot run this scene: {0}")]
    Unsupported(String),
    #[error("the GPU has too little memory")]
    GpuMemory,
    #[error("no GPU adapter was found; {DRIVER_ADVICE}")]
    NoAdapter,
    /// A device, its driver or the system failed.
    #[error("{0}")]
    Device(String),
    /// A data file is damaged, or does not suit its field.
    #[error("{0}")]
    Data(String),
    /// A name, value or option that does not fit the scene.
    #[error("{0}")]
    Request(String),
    #[error("cannot write {}: {message}", path.display())]
    Write { path: PathBuf, message: String },
    /// A field was saved whole, but under another name, which the message gives.
    #[error("cannot write {}: {message}", path.display())]
    KeptElsewhere { path: PathBuf, message: String },
}

/// A name that the scene does not have, with those that it has.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = Some(known.collect::<Vec<_>>().join(", ")).filter(|known| !known.is_empty());
    Error::Request(format!("no {what} is called `{name}`; the scene has {}", known.as_deref().unwrap_or("none")))
}

pub fn cannot_write<E: ToString>(path: &Path) -> impl Fn(E) -> Error {
    |error| Error::Write { path: path.into(), message: error.to_string() }
}
