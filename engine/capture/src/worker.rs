//! Runs an encoder on its own thread, behind a short queue of frames.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use super::{CaptureError, failed};

/// Enough to even out the two sides' pace. More would only cost memory, and delay errors and Ctrl-C.
pub const QUEUED_FRAMES: usize = 2;

/// After an error it is fit only to be dropped. Dropping it waits for the queued frames, then drops the encoder.
pub struct Worker<Encoder> {
    running: Option<Running<Encoder>>,
}

struct Running<Encoder> {
    queue: SyncSender<Vec<u8>>,
    thread: JoinHandle<Result<Encoder, CaptureError>>,
}

impl<Encoder: Send + 'static> Worker<Encoder> {
    /// Reports an error of `encode` as a failure to write `path`.
    pub fn new(
        path: &Path,
        encoder: Encoder,
        encode: impl Fn(&mut Encoder, Vec<u8>) -> io::Result<()> + Send + 'static,
    ) -> Result<Self, CaptureError> {
        let named = path.to_owned();
        Worker::with_own_errors(path, encoder, move |encoder, rgba| encode(encoder, rgba).map_err(failed(&named)))
    }

    pub fn with_own_errors(
        path: &Path,
        mut encoder: Encoder,
        encode: impl Fn(&mut Encoder, Vec<u8>) -> Result<(), CaptureError> + Send + 'static,
    ) -> Result<Self, CaptureError> {
        let (queue, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        let work = move || frames.into_iter().try_for_each(|rgba| encode(&mut encoder, rgba)).map(|()| encoder);
        let thread = thread::Builder::new().name("recorder".into()).spawn(work).map_err(failed(path))?;
        Ok(Worker { running: Some(Running { queue, thread }) })
    }

    pub fn add(&mut self, rgba: Vec<u8>) -> Result<(), CaptureError> {
        let running = self.running.as_ref().expect("a failed worker gets no more frames");
        // The thread hangs up early only on an error.
        running.queue.send(rgba).or_else(|_| self.join().map(drop))
    }

    /// Hands the encoder back once it has had every frame.
    pub fn finish(mut self) -> Result<Encoder, CaptureError> {
        self.join()
    }

    fn join(&mut self) -> Result<Encoder, CaptureError> {
        let running = self.running.take().expect("a failed worker is not finished");
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<Encoder> Running<Encoder> {
    fn join(self) -> thread::Result<Result<Encoder, CaptureError>> {
        drop(self.queue);
        self.thread.join()
    }
}

impl<Encoder> Drop for Worker<Encoder> {
    fn drop(&mut self) {
        // Otherwise the program could exit before the thread has removed its temporary file.
        drop(self.running.take().map(Running::join));
    }
}
