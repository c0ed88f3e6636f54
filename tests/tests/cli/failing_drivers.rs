//! A driver that drops work, loses its device or runs out of memory never makes a wrong result pass.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use vortica_tests::{Call, binary, in_repository, mock};

use crate::support::{Folder, ended_with};

const COUNTER: &str = "\
field a: i32[2] from \"start.csv\"
on frame { forall i in a { a[i] += 1 }; if frame == 2 { print(a[0]) } }
background vec3(frame / 4)
draw circle(vec2(0.5), radius: 0.1 * frame)
";
const RUN: &str = "run scene.vort --frames 3 --save a=out.csv";
const RECORD: &str = "record scene.vort --frames 2 --size 16x16 -o out.apng --backend cpu";

struct Driver {
    folder: TempDir,
    manifests: Vec<PathBuf>,
}

impl Driver {
    fn new() -> Driver {
        let folder = tempfile::tempdir().unwrap();
        let library = mock("driver", folder.path());
        Driver { folder, manifests: Vec::new() }.with(&library)
    }

    fn with(mut self, library: &Path) -> Driver {
        let path = self.folder.path().join(format!("{}.json", self.manifests.len()));
        let manifest = serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
        fs::write(&path, manifest.to_string()).unwrap();
        self.manifests.push(path);
        self
    }

    fn call(&self, folder: &Folder, faults: &[(&str, u64)], arguments: &str) -> Call {
        let mut command = Command::new(binary());
        let manifests = std::env::join_paths(&self.manifests).unwrap();
        command.envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, &manifests)));
        command.envs(faults.iter().map(|(name, value)| (name, value.to_string())));
        command.args(arguments.split(' ')).current_dir(folder.path(".")).output().unwrap().into()
    }

    /// The call, and the file that it wrote.
    fn count(&self, faults: &[(&str, u64)], arguments: &str) -> (Call, Option<Vec<u8>>) {
        let folder = Folder::with_scene(COUNTER);
        fs::write(folder.path("start.csv"), "7\n7\n").unwrap();
        let call = self.call(&folder, faults, arguments);
        assert!(!folder.names_in(".").iter().any(|name| name.starts_with('.')), "{faults:?} left a temporary file");
        (call, fs::read(folder.path("out.csv")).or_else(|_| fs::read(folder.path("out.apng"))).ok())
    }
}

fn submissions(call: &Call) -> u64 {
    call.err.matches("mock: submitted").count() as u64
}

#[test]
fn any_submission_that_is_dropped_fails_the_run() {
    let driver = Driver::new();
    for arguments in [RUN, RECORD] {
        let (sound, file) = driver.count(&[], arguments);
        assert!(sound.status == Some(0) && sound.out == if arguments == RUN { "10\n" } else { "" }, "{sound:?}");
        assert!(file.is_some() && submissions(&sound) >= 4);
        for dropped in 1..=submissions(&sound) {
            let (call, file) = driver.count(&[("MOCK_DROP", dropped)], arguments);
            assert!(call.status == Some(1) && call.err.contains("the driver dropped"), "{dropped}: {call:?}");
            assert!(file.is_none() && (call.out.is_empty() || call.out == sound.out), "{dropped}: {call:?}");
        }
    }
}

/// On Metal each is aborted by itself. Some hold only barriers, and are not missed.
#[test]
fn no_command_buffer_that_is_dropped_changes_the_result() {
    let driver = Driver::new();
    let ((sound, expected), mut noticed) = (driver.count(&[], RUN), 0);
    for dropped in 1..=submissions(&sound) {
        for part in 1.. {
            let (call, file) = driver.count(&[("MOCK_DROP", dropped), ("MOCK_PART", part)], RUN);
            if !call.err.contains("mock: dropped") {
                break;
            }
            let is_noticed = call.status == Some(1) && call.err.contains("the driver dropped") && file.is_none();
            assert!(is_noticed || (call.out == sound.out && file == expected), "{dropped}, {part}: {call:?}");
            noticed += u64::from(is_noticed);
        }
    }
    assert!(noticed >= 3 * submissions(&sound));
}

#[test]
fn a_device_that_is_lost_at_any_time_gives_a_message_and_status_1() {
    let driver = Driver::new();
    for arguments in [RUN, RECORD] {
        let (expected, mut failures) = (driver.count(&[], arguments).1, 0);
        for moment in 1.. {
            let (call, file) = driver.count(&[("MOCK_LOSE", moment)], arguments);
            assert!(!call.err.contains("panicked"), "{moment}: {call:?}");
            if call.status == Some(0) && file == expected {
                break;
            }
            assert!(call.status == Some(1) && call.err.contains("the device was lost"), "{moment}: {call:?}");
            failures += 1;
        }
        assert!(failures >= 8);
    }
}

#[test]
fn a_card_that_does_not_open_gives_way_to_the_next_adapter() {
    let driver = Driver::new().with("libvulkan_lvp.so".as_ref());
    let folder = Folder::with_scene("field a: i32[4]\non start { a = 2; print(sum(a)) }");
    let call = ended_with(0, driver.call(&folder, &[("MOCK_REFUSE", 1)], "run scene.vort --backend gpu"));
    assert!(call.out == "8\n" && call.err.contains("mock: refused"), "{}", call.err);
}

#[test]
fn auto_takes_the_cpu_if_the_gpu_has_too_little_memory() {
    let driver = Driver::new();
    let folder = Folder::with_scene(
        "const N = 25_000_000\nfield a, b, c, d, e, f: i32[N]\n\
         on start { a[0] = 1; b[0] = 2; c[0] = 3; d[0] = 4; e[0] = 5; f[0] = 6 }\n\
         on frame { print(a[0] + b[0] + c[0] + d[0] + e[0] + f[0]) }\ntest \"it\" { assert f[0] == 6 }",
    );
    for lack in ["MOCK_MEMORY", "MOCK_ROOM"] {
        let call = |arguments, status| ended_with(status, driver.call(&folder, &[(lack, 500 << 20)], arguments));
        let note = "running on the CPU, since the GPU has too little memory";
        for (arguments, printed) in [
            ("run scene.vort --frames 1", "21\n"),
            ("test scene.vort", "1 passed, 0 failed"),
            ("bench scene.vort --frames 1", "back end     CPU"),
        ] {
            let fallen = call(arguments, 0);
            assert!(fallen.out.contains(printed) && fallen.err.contains(note), "{fallen:?}");
        }
        let small = call("run scene.vort --frames 1 --set N=10", 0);
        assert!(small.out == "21\n" && !small.err.contains("on the CPU"), "{small:?}");
        assert!(call("run scene.vort --backend gpu", 1).err.contains("the GPU has too little memory for 6"));
    }
}

#[test]
fn a_kernel_that_the_driver_cannot_compile_runs_on_the_cpu_or_says_so() {
    let folder =
        Folder::with_scene("field m: mat4\non start { m = 2 * identity(4) }\non frame { print(inverse(m)[1, 1]) }");
    let (driver, faults) = (Driver::new(), [("MOCK_SHADER", 30_000)]);
    let why = "its driver could not compile a kernel";
    let fallen = ended_with(0, driver.call(&folder, &faults, "run scene.vort --frames 1"));
    assert!(fallen.out == "0.5\n" && fallen.err.contains(why), "{fallen:?}");
    assert!(ended_with(1, driver.call(&folder, &faults, "run scene.vort --backend gpu")).err.contains(why));
}

#[test]
fn a_field_that_nearly_fills_the_gpu_is_saved_and_loaded() {
    let driver = Driver::new();
    let folder = Folder::with_scene(
        "field a, b, c: i32[32_000_000]\non start { forall i in a { a[i] = i; b[i] = 1; c[i] = 2 } }\n\
         on frame { print(sum([i32(a[i] == i) + b[i] + c[i] for i in a])) }",
    );
    for arguments in ["--checkpoint state", "--resume state"] {
        let run = format!("run scene.vort --backend gpu --frames 1 {arguments}");
        assert_eq!(ended_with(0, driver.call(&folder, &[("MOCK_MEMORY", 660 << 20)], &run)).out, "128000000\n");
    }
}

/// A software adapter gets other shaders for these.
#[test]
fn scatters_are_right_in_the_form_that_a_card_gets() {
    let text = fs::read_to_string(in_repository("tests/cases/core/scatters_into_runs.vort")).unwrap();
    let (driver, folder) = (Driver::new(), Folder::with_scene(&text));
    assert!(
        ended_with(0, driver.call(&folder, &[], "test scene.vort --backend gpu")).out.contains(" passed, 0 failed")
    );
    assert!(ended_with(0, driver.call(&folder, &[], "emit scene.vort --stage wgsl")).out.contains("subgroupShuffle"));
}

#[test]
fn a_long_launch_is_cut_into_several_submissions_and_a_short_one_is_not() {
    let driver = Driver::new();
    let folder = Folder::with_scene(
        "const N = 64\nfield a: u32[N]\non frame {\n\
         forall i in a { var x = u32(i); for _ in 0..2000 { x = x * x + 1 }; a[i] = x | 1 }\n\
         print(sum([i32(a[i] & 1) for i in a]))\n}",
    );
    let [short, long] = [64, 200_000].map(|size| {
        let call = ended_with(0, driver.call(&folder, &[], &format!("run scene.vort --frames 1 --set N={size}")));
        assert_eq!(call.out, format!("{size}\n"));
        submissions(&call)
    });
    assert!(short <= 2 && long > short, "{short} and {long}");
}
