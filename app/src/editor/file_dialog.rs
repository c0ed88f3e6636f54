//! The system's dialog for choosing a file, waited for off the window's thread.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::background::{self, Waker};
use super::document::Document;
use crate::panics::contain_panic;

/// rfd answers alike when the user cancels and when the system has no dialog, but nobody cancels this fast.
const QUICKEST_CANCEL: Duration = Duration::from_millis(300);

#[derive(Clone, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Save,
    /// A field or a member of one.
    Export(String),
    /// Where to record, with the name so far.
    Capture(String),
    SavePlots,
    SavePage,
    OpenTake,
    SaveTake,
    OpenCheckpoint,
    SaveCheckpoint,
}

impl Purpose {
    pub fn title(&self) -> String {
        match self {
            Purpose::Open => "Open a scene".into(),
            Purpose::Save => "Save the scene as".into(),
            Purpose::Export(name) => format!("Export {name}"),
            Purpose::Capture(_) => "Record to".into(),
            Purpose::SavePlots => "Save the plots as".into(),
            Purpose::SavePage => "Export a web page".into(),
            Purpose::OpenTake => "Open a take".into(),
            Purpose::SaveTake => "Save the take as".into(),
            Purpose::OpenCheckpoint => "Go on from a checkpoint".into(),
            Purpose::SaveCheckpoint => "Save a checkpoint as".into(),
        }
    }

    fn extensions(&self) -> &'static [&'static str] {
        match self {
            Purpose::Open | Purpose::Save => &["vort"],
            Purpose::Export(_) => &["npy", "csv", "vti", "vtp", "mtx", "tns"],
            Purpose::Capture(_) => &["mp4", "webm", "gif", "apng"],
            Purpose::SavePlots => &["svg", "png"],
            Purpose::SavePage => &["html"],
            Purpose::OpenTake | Purpose::SaveTake => &["take"],
            Purpose::OpenCheckpoint | Purpose::SaveCheckpoint => &["checkpoint"],
        }
    }

    /// None if the file is to be read.
    pub fn suggested_name(&self, document: &Document) -> Option<String> {
        match self {
            Purpose::Open | Purpose::OpenTake | Purpose::OpenCheckpoint => None,
            Purpose::Save => Some(document.name()),
            Purpose::Export(name) => Some(format!("{name}.npy")),
            Purpose::Capture(name) => Some(name.clone()),
            Purpose::SavePlots | Purpose::SavePage | Purpose::SaveTake | Purpose::SaveCheckpoint => {
                Some(format!("{}.{}", document.stem(), self.extensions()[0]))
            }
        }
    }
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
        let mut dialog = rfd::FileDialog::new()
            .set_title(purpose.title())
            .add_filter(purpose.extensions().join(", "), purpose.extensions());
        let file = document.file().and_then(|file| std::path::absolute(file).ok());
        if let Some(folder) = file.as_deref().and_then(Path::parent) {
            dialog = dialog.set_directory(folder);
        }
        let name = purpose.suggested_name(document);
        let (outbox, choice) = mpsc::channel();
        background::spawn("file dialog", move || {
            let began = Instant::now();
            let path = contain_panic(|| match name {
                None => dialog.pick_file(),
                Some(name) => dialog.set_file_name(name).save_file(),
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
