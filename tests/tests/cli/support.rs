//! A folder with one scene in it, and calls of the binary there.

use std::path::PathBuf;

use tempfile::TempDir;
use vortica_tests::{Call, vortica};

pub struct Folder(TempDir);

impl Folder {
    /// Holds the text as `scene.vort`.
    pub fn with_scene(text: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        std::fs::write(folder.path("scene.vort"), text).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Sorted.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Spaces part the arguments.
    #[track_caller]
    pub fn call(&self, arguments: &str, status: i32) -> Call {
        ended_with(status, vortica(self.0.path(), &arguments.split(' ').collect::<Vec<_>>()))
    }
}

#[track_caller]
pub fn ended_with(status: i32, call: Call) -> Call {
    assert_eq!(call.status, Some(status), "\n{}\n{}", call.out, call.err);
    call
}

/// The last line of `vortica test`.
pub fn tally(call: &Call) -> &str {
    call.out.lines().last().unwrap_or_default()
}
