//! What would outlive a process that ends without dropping its values: temporary files, and the programs that write them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub struct Leftovers {
    files: Vec<PathBuf>,
    programs: Vec<Weak<Mutex<Child>>>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { files: Vec::new(), programs: Vec::new() });

/// Whoever makes or renames a temporary file holds this meanwhile, so that [`clear`] misses none.
pub fn hold() -> MutexGuard<'static, Leftovers> {
    lock(&LEFTOVERS)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Leftovers {
    pub(crate) fn add_file(&mut self, path: &Path) {
        self.files.push(path.into());
    }

    /// Whether it was still a leftover.
    pub(crate) fn forget_file(&mut self, path: &Path) -> bool {
        self.files.extract_if(.., |file| file == path).count() > 0
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Arc<Mutex<Child>>> {
        let program = Arc::new(Mutex::new(command.spawn()?));
        self.programs.retain(|other| other.strong_count() > 0);
        self.programs.push(Arc::downgrade(&program));
        Ok(program)
    }
}

pub fn end(program: &Mutex<Child>) {
    let mut program = lock(program);
    // Neither does anything once it has been waited for.
    let _ = program.kill();
    let _ = program.wait();
}

/// Ends the programs and removes the files. Other threads make no more for as long as the result is kept.
pub fn clear() -> impl Sized {
    let mut leftovers = hold();
    // The programs go first, as one could make its file anew.
    leftovers.programs.drain(..).filter_map(|program| program.upgrade()).for_each(|program| end(&program));
    leftovers.files.drain(..).for_each(|file| drop(std::fs::remove_file(file)));
    leftovers
}
