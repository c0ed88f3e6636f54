//! Keeps a copy of unsaved text on disk, so that it outlives a crash. `docs/formats.md` describes the file.
//!
//! Each editor holds a lock beside its draft. A draft whose lock is free was left by one that is gone.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::background;

pub const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub version: u32,
    /// Absolute, unless the scene has no file yet.
    pub path: PathBuf,
    pub is_built_in: bool,
    pub text: String,
    /// The file as it was before the edits.
    pub saved: String,
}

/// A draft that an editor left behind.
#[derive(Clone)]
pub struct Orphan {
    file: PathBuf,
    pub draft: Draft,
}

/// The newest first.
pub fn orphans(folder: &Path) -> Vec<Orphan> {
    let orphan = |file: PathBuf| {
        let is_held = File::open(file.with_extension("lock")).is_ok_and(|lock| lock.try_lock().is_err());
        let draft: Draft = serde_json::from_slice(&fs::read(&file).ok().filter(|_| !is_held)?).ok()?;
        (draft.version == VERSION).then_some(Orphan { file, draft })
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut orphans: Vec<Orphan> =
        files.filter(|file| file.extension() == Some("json".as_ref())).filter_map(orphan).collect();
    orphans.sort_by_key(|orphan| std::cmp::Reverse(orphan.file.metadata().and_then(|it| it.modified()).ok()));
    orphans
}

/// The draft to keep, if any, and the file of an orphan that it replaces.
type Update = (Option<Draft>, Option<PathBuf>);

pub struct Recovery {
    kept: Option<Draft>,
    updates: Option<Sender<Update>>,
    failures: Receiver<io::Error>,
    thread: Option<JoinHandle<()>>,
}

impl Recovery {
    pub fn new(folder: &Path) -> Recovery {
        let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let file = folder.join(format!("{since}-{}.json", std::process::id()));
        let ((updates, inbox), (outbox, failures)) = (mpsc::channel::<Update>(), mpsc::channel());
        let thread = background::spawn("recovery", move || {
            let (mut lock, mut adopted) = (None, Vec::new());
            while let Ok(first) = inbox.recv() {
                let drafts = [first].into_iter().chain(inbox.try_iter()).map(|(draft, orphan)| {
                    adopted.extend(orphan);
                    draft
                });
                let outcome = match drafts.last().flatten() {
                    Some(draft) => write(&file, &draft, &mut lock),
                    None => {
                        remove(&file, lock.take());
                        Ok(())
                    }
                };
                match outcome {
                    Ok(()) => adopted.drain(..).for_each(|file| remove(&file, None)),
                    Err(error) => drop(outbox.send(error)),
                }
            }
        });
        Recovery { kept: None, updates: Some(updates), failures, thread: Some(thread) }
    }

    pub fn keep(&mut self, draft: Option<Draft>) {
        if self.kept != draft {
            self.send(draft, None);
        }
    }

    /// The orphan's file goes only once its text is in this editor's own.
    pub fn adopt(&mut self, orphan: Orphan) {
        self.send(Some(orphan.draft), Some(orphan.file));
    }

    fn send(&mut self, draft: Option<Draft>, orphan: Option<PathBuf>) {
        self.kept.clone_from(&draft);
        self.updates.iter().for_each(|updates| drop(updates.send((draft.clone(), orphan.clone()))));
    }

    pub fn take_failure(&self) -> Option<io::Error> {
        self.failures.try_iter().last()
    }
}

impl Drop for Recovery {
    fn drop(&mut self) {
        self.updates = None;
        // The last draft must reach the disk, however slow that is.
        self.thread.take().map(JoinHandle::join);
    }
}

fn write(file: &Path, draft: &Draft, lock: &mut Option<File>) -> io::Result<()> {
    if lock.is_none() {
        fs::create_dir_all(file.with_file_name(""))?;
        lock.insert(File::create(file.with_extension("lock"))?).lock()?;
    }
    vortica_files::refresh(file, &serde_json::to_vec(draft)?)
}

/// A file that stays is only offered again.
fn remove(file: &Path, lock: Option<File>) {
    let _ = fs::remove_file(file);
    drop(lock);
    let _ = fs::remove_file(file.with_extension("lock"));
}
