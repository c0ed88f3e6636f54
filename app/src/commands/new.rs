//! `new`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::say;

pub fn new(mut path: PathBuf) -> anyhow::Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vort")) {
        path.add_extension("vort");
    }
    let written = File::create_new(&path).and_then(|mut file| file.write_all(vortica_scenes::STARTER.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(say(&path.display().to_string())?)
}
