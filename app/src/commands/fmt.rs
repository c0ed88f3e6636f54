//! `fmt`.

use crate::status::Status;
use std::path::{Path, PathBuf};

use anyhow::Context;
use vortica_runtime::{CompileError, read_text};
use vortica_services::formatted;

use super::{report, say};
use crate::scene_source::{Encoding, scene_paths};

/// Goes on after a file that cannot be formatted.
pub fn fmt(paths: &[PathBuf], only_checks: bool) -> anyhow::Result<Status> {
    let mut status = Status::Success;
    for file in scene_paths(paths)? {
        match format_file(&file, only_checks) {
            Ok(false) => {}
            Ok(true) if only_checks => {
                status = say(&format!("{} is not formatted", file.display())).map(|()| Status::Failure)?
            }
            Ok(true) => say(&format!("formatted {}", file.display()))?,
            Err(error) => status = report(&error),
        }
    }
    Ok(status)
}

/// Says whether formatting changes it.
fn format_file(path: &Path, only_checks: bool) -> anyhow::Result<bool> {
    let before = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = formatted(path, &before).map_err(|(sources, diagnostics)| CompileError { sources, diagnostics })?;
    let after = Encoding::of(&before).apply(&text);
    if after != before && !only_checks {
        vortica_files::replace(path, after.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(after != before)
}
