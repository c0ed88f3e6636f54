//! Notices when a scene's files may have changed. It watches their folders, as a save by rename replaces the file. It
//! also polls them, since no event tells of a change from another machine, as on NFS or from Windows under WSL.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use vortica_files::{Stamp, stamp};

use super::background::{self, Waker, lock};

const POLL_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Shared {
    names: Mutex<HashSet<OsString>>,
    /// As each file was last seen.
    stamps: Mutex<HashMap<PathBuf, Stamp>>,
    has_changed: AtomicBool,
}

/// Goes on for as long as its watcher lives. A network's disk may be slow, so no lock is held while it is asked.
fn poll(shared: &Weak<Shared>, waker: &Waker) {
    while let Some(shared) = shared.upgrade() {
        let files: Vec<PathBuf> = lock(&shared.stamps).keys().cloned().collect();
        for (now, file) in files.iter().map(|file| (stamp(file), file)) {
            if lock(&shared.stamps).get_mut(file).is_some_and(|seen| std::mem::replace(seen, now) != now) {
                shared.has_changed.store(true, Ordering::Release);
                waker.wake();
            }
        }
        std::thread::sleep(POLL_PAUSE);
    }
}

pub struct Watcher {
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
    shared: Arc<Shared>,
}

impl Watcher {
    pub fn new(waker: Waker) -> notify::Result<Watcher> {
        let shared = Arc::new(Shared::default());
        let (ours, polled, poller) = (Arc::clone(&shared), Arc::downgrade(&shared), waker.clone());
        background::spawn("poller", move || poll(&polled, &poller));
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_watched = |path: &PathBuf| path.file_name().is_some_and(|name| lock(&ours.names).contains(name));
            // Compiling reads the files, so heeding an access would never end.
            let matters =
                event.is_ok_and(|it| it.need_rescan() || (!it.kind.is_access() && it.paths.iter().any(is_watched)));
            if matters {
                ours.has_changed.store(true, Ordering::Release);
                waker.wake();
            }
        })?;
        Ok(Watcher { watcher, folders: HashSet::new(), shared })
    }

    /// Watches these files and no others. They need not exist.
    pub fn watch(&mut self, files: &[PathBuf]) -> notify::Result<()> {
        let mut stamps = std::mem::take(&mut *lock(&self.shared.stamps));
        let seen = |file: &PathBuf| (file.clone(), stamps.remove(file).unwrap_or_else(|| stamp(file)));
        *lock(&self.shared.stamps) = files.iter().map(seen).collect();
        // Either end of a symbolic link may change.
        let paths = files.iter().flat_map(|file| [std::path::absolute(file), file.canonicalize()]).flatten();
        let (folders, names): (HashSet<_>, HashSet<_>) = paths.filter_map(|path| nearest_entry(&path)).unzip();
        let are_names_new = !names.is_subset(&std::mem::replace(&mut *lock(&self.shared.names), names.clone()));
        for folder in self.folders.difference(&folders) {
            // It fails for a folder that is gone, whose watch went with it.
            let _ = self.watcher.unwatch(folder);
        }
        // A file that is new to us may have changed since it was read.
        self.shared.has_changed.fetch_or(are_names_new || !folders.is_subset(&self.folders), Ordering::Release);
        self.folders = folders;
        // All of them, since one that was deleted and made again has lost its watch.
        self.folders.iter().try_for_each(|folder| match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Err(_) if !folder.exists() => {
                self.shared.has_changed.store(true, Ordering::Release);
                Ok(())
            }
            outcome => outcome,
        })
    }

    pub fn take_change(&self) -> bool {
        self.shared.has_changed.swap(false, Ordering::Acquire)
    }
}

/// The innermost folder on `path` that exists, and the name in it that leads on.
fn nearest_entry(path: &Path) -> Option<(PathBuf, OsString)> {
    path.ancestors().find_map(|path| Some((path.parent()?.canonicalize().ok()?, path.file_name()?.into())))
}
