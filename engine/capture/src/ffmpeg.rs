//! Runs the `ffmpeg` program, and turns its failures into errors that quote it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use vortica_files::leftovers::{self, lock};

const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(2);
const QUOTED_LINES: usize = 6;
const ERROR_TAGS: [&str; 3] = ["[error] ", "[fatal] ", "[panic] "];

/// A running ffmpeg. Dropping it ends the process.
pub struct Ffmpeg {
    child: Arc<Mutex<Child>>,
    log: Option<JoinHandle<Log>>,
}

/// The end of what ffmpeg printed.
#[derive(Default)]
struct Log {
    lines: VecDeque<String>,
    has_error: bool,
}

/// The start of every call, with the options that [`Ffmpeg::wait`] relies on.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-nostdin", "-nostats", "-xerror", "-loglevel", "level+error"]);
    // Ctrl-C and a hang-up go to the terminal's whole process group, and ffmpeg must live to take the queued frames.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
    }
    command
}

pub fn has_encoder(program: &Path, encoder: &str) -> io::Result<bool> {
    let output = command(program).arg("-encoders").output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "it was not found"),
        _ => error,
    })?;
    if !output.status.success() {
        return Err(Log::read(&output.stderr[..]).quote(format!("it failed ({})", output.status)));
    }
    // A line holds flags, the name and a description.
    Ok(String::from_utf8_lossy(&output.stdout).lines().any(|line| line.split_whitespace().nth(1) == Some(encoder)))
}

impl Ffmpeg {
    pub fn start(command: &mut Command) -> io::Result<(Ffmpeg, ChildStdin)> {
        let child =
            leftovers::hold().spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()))?;
        let input = lock(&child).stdin.take().expect("it is piped");
        let messages = lock(&child).stderr.take().expect("it is piped");
        let mut ffmpeg = Ffmpeg { child, log: None };
        // A pipe that nobody reads would stall ffmpeg, and a file would lose the news that the disk is full.
        ffmpeg.log = Some(thread::Builder::new().name("ffmpeg log".into()).spawn(|| Log::read(messages))?);
        Ok((ffmpeg, input))
    }

    /// Waits for the exit, so the input must be closed. Success is a failure too unless it `took_all` of the input.
    pub fn wait(&mut self, took_all: bool) -> io::Result<()> {
        // Waiting under the lock would keep another thread from ending it.
        let status = loop {
            if let Some(status) = lock(&self.child).try_wait()? {
                break status;
            }
            thread::sleep(EXIT_POLL_INTERVAL);
        };
        let log = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
        if !status.success() {
            Err(log.quote(format!("ffmpeg failed ({status})")))
        } else if log.has_error {
            // Version 5 can exit with 0 when the disk fills up as it closes the file.
            Err(log.quote("ffmpeg failed".into()))
        } else if !took_all {
            Err(log.quote("ffmpeg stopped before the last frame".into()))
        } else {
            Ok(())
        }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        leftovers::end(&self.child);
    }
}

impl Log {
    fn read(messages: impl Read) -> Log {
        let mut log = Log::default();
        for line in BufReader::new(messages).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            // A line with no tag may be harmless, such as a warning of the dynamic linker.
            log.has_error |= ERROR_TAGS.iter().any(|tag| line.contains(tag));
            log.lines.push_back(ERROR_TAGS.iter().fold(line.trim().to_owned(), |line, tag| line.replace(tag, "")));
            if log.lines.len() > QUOTED_LINES {
                log.lines.pop_front();
            }
        }
        log
    }

    fn quote(&self, summary: String) -> io::Error {
        io::Error::other(self.lines.iter().fold(summary, |text, line| text + "\n  " + line))
    }
}
