//! An X server for one test, and an editor on it to click, type into and watch. Both end when they are dropped.

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::screenshot::Screenshot;

/// Generous, as a software driver on a busy machine is slow. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// One window at a time, as each keeps every core busy with drawing.
static TURN: Mutex<()> = Mutex::new(());

/// The editor's command, cut off from the displays of whoever runs the tests.
pub fn vortica(scene: &Path) -> Command {
    let mut command = vortica_tests::open_to_hang_up(vortica_tests::binary());
    command.arg(scene).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    // Its settings and drafts go beside the scene, and not to whoever runs the tests.
    command.envs(["XDG_CONFIG_HOME", "XDG_STATE_HOME"].map(|name| (name, scene.with_file_name("home"))));
    command.env("WINIT_X11_SCALE_FACTOR", "1");
    command
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Desktop {
    pub fn start() -> Desktop {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset -nocursor -fbdir".split(' '));
        command.arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Process(command.spawn().expect("Xvfb should be installed (Debian: xvfb)"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        Desktop { _server: server, display: format!(":{}", number.trim()), folder, _turn: turn }
    }

    pub fn display(&self) -> &str {
        &self.display
    }

    pub fn open(&self, scene: &Path, backend: &str) -> Editor<'_> {
        let process =
            Process(vortica(scene).args(["--backend", backend]).env("DISPLAY", &self.display).spawn().unwrap());
        let mut editor = Editor { desktop: self, process: RefCell::new(process), window: String::new() };
        editor.window = editor.poll("a window", || self.xdotool(&["search", "--onlyvisible", "--name", "Vortica"]));
        // There is no window manager to do this.
        editor.send(&["windowfocus", &editor.window]);
        editor
    }

    fn xdotool(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        let output = output.expect("xdotool should be installed (Debian: xdotool)");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

pub struct Editor<'a> {
    desktop: &'a Desktop,
    process: RefCell<Process>,
    window: String,
}

impl Editor<'_> {
    fn send(&self, arguments: &[&str]) {
        assert!(self.desktop.xdotool(arguments).is_some(), "xdotool {arguments:?} failed");
    }

    /// Button 1 is the left and 3 the right.
    pub fn click(&self, [x, y]: [u32; 2], button: u8) {
        self.send(&["mousemove", &x.to_string(), &y.to_string(), "click", &button.to_string()]);
    }

    pub fn drag(&self, from: [u32; 2], to: [u32; 2], button: u8) {
        let [from, to] = [from, to].map(|[x, y]| format!("mousemove {x} {y} sleep 0.2"));
        self.send(&format!("{from} mousedown {button} sleep 0.2 {to} mouseup {button}").split(' ').collect::<Vec<_>>());
    }

    pub fn press(&self, keys: &str) {
        self.send(&["key", keys]);
    }

    pub fn type_text(&self, text: &str) {
        self.send(&["type", text]);
    }

    pub fn screen(&self) -> Screenshot {
        Screenshot::read(&self.desktop.folder.path().join("Xvfb_screen0"))
    }

    pub fn await_screen<T>(&self, what: &str, look: impl Fn(&Screenshot) -> Option<T>) -> T {
        self.poll(what, || look(&self.screen()))
    }

    pub fn await_title(&self, title: &str) {
        let read = || self.desktop.xdotool(&["getwindowname", &self.window]);
        self.poll(&format!("the title {title}"), || read().filter(|found| found == title));
    }

    /// Waits for half a second in which the editor uses no processor time.
    pub fn await_idleness(&self) {
        let path = format!("/proc/{}/stat", self.process.borrow().0.id());
        let ticks = || -> u64 {
            let stat = std::fs::read_to_string(&path).unwrap();
            let user_and_system = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(2);
            user_and_system.map(|field| field.parse::<u64>().unwrap()).sum()
        };
        self.poll("the editor to be idle", || {
            let before = ticks();
            sleep(Duration::from_millis(500));
            (ticks() == before).then_some(())
        });
    }

    /// Gives the exit status.
    pub fn end_by(&self, signal: &str) -> Option<i32> {
        let kill = format!("kill -s {signal} {}", self.process.borrow().0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.poll("the editor to end", || self.process.borrow_mut().0.try_wait().unwrap()).code()
    }

    pub fn await_clean_exit(&self) {
        let status = self.poll("the editor to end", || self.process.borrow_mut().0.try_wait().unwrap());
        assert!(status.success(), "the editor ended with {status}");
    }

    fn poll<T>(&self, what: &str, look: impl Fn() -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let status = self.process.borrow_mut().0.try_wait().unwrap();
            if let Some(found) = look() {
                return found;
            }
            assert!(status.is_none(), "while waiting for {what}, the editor ended with {status:?}");
            if Instant::now() > deadline {
                let test = std::thread::current().name().unwrap_or("window").to_owned();
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test).with_extension("png");
                self.screen().save(&path);
                panic!("waited in vain for {what}; the screen is in {}", path.display());
            }
            sleep(Duration::from_millis(50));
        }
    }
}
