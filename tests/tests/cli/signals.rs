//! SIGTERM and SIGHUP end a run as Ctrl-C does, and none of them leaves a temporary file or an encoder behind.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use vortica_tests::{binary, open_to_hang_up};

use crate::support::Folder;

const SIGNALS: [&str; 3] = ["INT", "TERM", "HUP"];
/// From frame `STALL` on, a frame takes hours.
const SCENE: &str = "\
const STALL = 2_000_000_000
field count: i32
field toil: i32[100]
on frame {
    if frame >= STALL { for _ in 0..2_000_000_000 { forall i in toil { toil[i] += 1 } } }
    count += 1
    if frame == 5 { print(\"under way\") }
}
plot \"frames\" count
draw circle(vec2(0.5), radius: time)
";
const OUTPUTS: &str = "--frames 1000000000 --backend cpu --threads 1 --save count=a.csv --plots b.csv --checkpoint c";

struct Running(Child);

impl Running {
    /// `before` is the start of a shell command that ends with the binary.
    fn spawn(folder: &Folder, before: &str, arguments: &str) -> Running {
        let mut command = open_to_hang_up("sh");
        command.args(["-c", &format!("{before} \"$0\" {arguments}")]).arg(binary()).current_dir(folder.path("."));
        Running(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn under_way(mut self) -> Running {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "under way\n");
        self
    }

    fn send(&self, signal: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -s {signal} {}", self.0.id())]).status().unwrap().success()
        );
    }

    fn status(mut self) -> Option<i32> {
        wait_for("the end", || self.0.try_wait().unwrap()).code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn assert_finished(folder: &Folder) {
    let last_line = |name| fs::read_to_string(folder.path(name)).unwrap().lines().last().unwrap().to_owned();
    let frames = last_line("a.csv");
    assert_eq!(last_line("b.csv"), format!("{frames},{frames}"));
    folder.call("run scene.vort --backend cpu --resume c --frames 0 --save count=a.csv", 0);
    assert_eq!(last_line("a.csv"), frames);
}

#[test]
fn each_signal_finishes_the_files_even_if_nobody_reads_the_messages() {
    for signal in SIGNALS {
        let folder = Folder::with_scene(SCENE);
        let record = format!("record scene.vort -o d.mp4 --size 32x32 {OUTPUTS}");
        let mut running = Running::spawn(&folder, "exec", &record).under_way();
        (running.0.stdout, running.0.stderr) = (None, None);
        running.send(signal);
        assert_eq!(running.status(), Some(130), "{signal}");
        assert_eq!(folder.names_in("."), ["a.csv", "b.csv", "c", "d.mp4", "scene.vort"], "{signal}");
        assert_finished(&folder);
        let decoded = Command::new("ffmpeg")
            .args(["-v", "error", "-i"])
            .arg(folder.path("d.mp4"))
            .args(["-f", "null", "-"])
            .status();
        assert!(decoded.unwrap().success());
    }
}

#[test]
fn a_second_signal_stops_at_once_and_leaves_nothing_behind() {
    for signal in SIGNALS {
        let folder = Folder::with_scene(SCENE);
        let record = format!("record scene.vort -o d.mp4 --size 32x32 --set STALL=6 {OUTPUTS}");
        let running = Running::spawn(&folder, "exec", &record).under_way();
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", running.0.id())).unwrap();
        sleep(Duration::from_secs(1));
        running.send(signal);
        sleep(Duration::from_secs(1));
        running.send(signal);
        assert_eq!(running.status(), Some(130), "{signal}");
        assert!(!children.is_empty() && !fs::exists(format!("/proc/{}", children.trim())).unwrap(), "{children}");
        assert_eq!(folder.names_in("."), ["scene.vort"], "{signal}");
    }
}

#[test]
fn a_signal_before_the_first_frame_leaves_nothing_behind() {
    let folder = Folder::with_scene("field a: f32[_] from \"a.csv\"\ndraw text(a[0])");
    fs::write(folder.path("a.csv"), "1.5\n".repeat(1_000_000)).unwrap();
    let running = Running::spawn(&folder, "exec", "record scene.vort -o d.gif --frames 1000000000 --backend cpu");
    wait_for("a temporary file", || folder.names_in(".")[0].starts_with('.').then_some(()));
    running.send("TERM");
    assert!(matches!(running.status(), Some(130 | 1)));
    assert!(!folder.names_in(".")[0].starts_with('.'));
}

#[test]
fn a_run_under_nohup_outlives_a_hang_up() {
    let folder = Folder::with_scene(SCENE);
    let mut running = Running::spawn(&folder, "exec nohup", &format!("run scene.vort {OUTPUTS}")).under_way();
    running.send("HUP");
    sleep(Duration::from_secs(1));
    assert!(running.0.try_wait().unwrap().is_none() && !folder.path("a.csv").exists());
    running.send("TERM");
    assert_eq!(running.status(), Some(130));
    assert_finished(&folder);
}
