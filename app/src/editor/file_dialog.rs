//! The system's dialog for choosing a file, waited for off the window's thread.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::background::{self, Waker};
use super::document::Document;

/// rfd answers alike when the user cancels and when the system has no dialog, but nobody cancels this fast.
const QUICKEST_CANCEL: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Save,
}

pub enum Choice {
    File(PathBuf),
    Cancelled,
    NoDialog,
}

pub struct FileDialog {
    pub purpose: Purpose,
    choice: Receiver<Choice>,
}

impl FileDialog {
    pub fn show(purpose: Purpose, document: &Document, waker: Waker) -> FileDialog {
        let mut dialog = rfd::FileDialog::new().add_filter("Vortica scene", &["vort"]);
        let file = document.file().and_then(|file| std::path::absolute(file).ok());
        if let Some(folder) = file.as_deref().and_then(Path::parent) {
            dialog = dialog.set_directory(folder);
        }
        let name = document.name();
        let (outbox, choice) = mpsc::channel();
        background::spawn("file dialog", move || {
            let began = Instant::now();
            let path = background::contain_panic(|| match purpose {
                Purpose::Open => dialog.set_title("Open a scene").pick_file(),
                Purpose::Save => dialog.set_title("Save the scene as").set_file_name(name).save_file(),
            });
            let choice = match path {
                Ok(Some(path)) => Choice::File(path),
                Ok(None) if began.elapsed() > QUICKEST_CANCEL => Choice::Cancelled,
                _ => Choice::NoDialog,
            };
            if outbox.send(choice).is_ok() {
                waker.wake();
            }
        });
        FileDialog { purpose, choice }
    }

    pub fn take_choice(&self) -> Option<Choice> {
        self.choice.try_recv().ok()
    }
}
