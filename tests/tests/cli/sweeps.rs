//! `vortica sweep`. `tests/python` compares it with single runs and with sweeps on executors.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::Folder;

const SCENE: &str = "\
const N = 2
param gain = 1
param kind = \"a\" in [\"a\", \"-b\"]
param wind = vec2(0)
param stall: i32 = 0
field x: i32[N]
field total: f32
field drift: vec2
field is_b: bool
on start { print(\"begun\") }
on frame {
    assert gain >= 0
    for _ in 0..stall { for _ in 0..stall { x += 1 } }
    x += 1
    total, drift, is_b = gain * sum(x), wind, kind == \"-b\"
}
";
const SWEEP: &str = "sweep scene.vort --frames 3 --collect total -o runs.csv";

fn rows(folder: &Folder) -> String {
    fs::read_to_string(folder.path("runs.csv")).unwrap()
}

/// Gives how many runs it took.
fn sweep(folder: &Folder, options: &str) -> usize {
    folder.call(&format!("{SWEEP} {options}"), 0).out.matches("begun").count()
}

#[test]
fn it_writes_a_row_for_each_combination_on_every_back_end() {
    for backend in ["auto", "gpu", "interp"] {
        let folder = Folder::with_scene(SCENE);
        assert_eq!(sweep(&folder, &format!("--vary gain=0.5,1/4 --vary N=1..=2 --backend {backend}")), 4);
        assert_eq!(rows(&folder), "gain,N,total,error\n0.5,1,1.5,\n0.5,2,3.0,\n1/4,1,0.75,\n1/4,2,1.5,\n");
    }
}

#[test]
fn vectors_and_choices_can_be_varied_and_collected() {
    let folder = Folder::with_scene(SCENE);
    let options = "--vary wind=vec2(1,N) --vary kind=a,-b --vary N=3 --collect drift,is_b";
    assert_eq!((sweep(&folder, options), sweep(&folder, options)), (2, 0));
    assert_eq!(
        rows(&folder),
        "wind,kind,N,total,drift[0],drift[1],is_b,error\n\
         \"vec2(1,N)\",a,3,9.0,1.0,3.0,false,\n\"vec2(1,N)\",'-b,3,9.0,1.0,3.0,true,\n"
    );
}

#[test]
fn a_run_that_fails_has_its_message_and_the_rest_go_on() {
    let folder = Folder::with_scene(SCENE);
    let call = folder.call(&format!("{SWEEP} --vary N=0,1 --vary gain=-1,1"), 1);
    let rows = rows(&folder);
    let lines: Vec<&str> = rows.lines().collect();
    assert!(lines[2].starts_with("0,1,,") && lines[2].contains("scene.vort:6:14: "), "{rows}");
    assert_eq!(lines[3..], ["1,-1,,scene.vort:12:5: assertion failed (frame 0)", "1,1,3.0,"]);
    assert!(call.err.contains("3 of 4 runs failed"), "{call:?}");
}

#[test]
fn a_field_may_be_called_error() {
    let folder = Folder::with_scene("field error: i32\non frame { error += 1 }");
    folder.call("sweep scene.vort --vary seed=7 --collect error -o runs.csv", 0);
    assert_eq!(rows(&folder), "seed,error,run_error\n7,60,\n");
}

#[test]
fn saved_files_take_the_varied_values_and_missing_ones_are_made_again() {
    let folder = Folder::with_scene(SCENE);
    let options = "--vary gain=1,2 --save x=out/x_{gain}.csv --save total=out/{gain}/%d.csv --every 3";
    assert_eq!(sweep(&folder, options), 2);
    assert_eq!(folder.names_in("out"), ["1", "2", "x_1.csv", "x_2.csv"]);
    assert_eq!(fs::read_to_string(folder.path("out/2/0.csv")).unwrap(), "total\n12.0\n");
    fs::remove_file(folder.path("out/x_2.csv")).unwrap();
    assert_eq!(sweep(&folder, options), 1);
}

#[test]
fn finished_rows_survive_a_kill() {
    let folder = Folder::with_scene(SCENE);
    let stalling = format!("{SWEEP} --threads 2 --vary stall=2000000000,0,1");
    let mut command = Command::new(vortica_tests::binary());
    command.args(stalling.split(' ')).current_dir(folder.path(".")).stdout(std::process::Stdio::null());
    let (mut child, deadline) = (command.spawn().unwrap(), Instant::now() + Duration::from_secs(60));
    let lines = || fs::read_to_string(folder.path("runs.csv")).map_or(0, |text| text.lines().count());
    while lines() < 3 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    let second =
        vortica_tests::vortica(&folder.path("."), &format!("{SWEEP} --vary stall=0").split(' ').collect::<Vec<_>>());
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(second.err.contains("another sweep is writing"), "{second:?}");
    // As if it had been killed while it wrote.
    fs::write(folder.path("runs.csv"), rows(&folder) + "2,3").unwrap();
    assert_eq!(sweep(&folder, "--vary stall=2,0,1"), 1);
    assert_eq!(rows(&folder), "stall,total,error\n2,30.0,\n0,6.0,\n1,12.0,\n");
}

#[test]
fn rows_count_only_for_the_same_scene_data_and_options() {
    let folder = Folder::with_scene(SCENE);
    fs::write(folder.path("x.csv"), "1\n2\n").unwrap();
    let options = "--vary gain=1,2 --load x=x.csv";
    assert_eq!((sweep(&folder, options), sweep(&folder, options)), (2, 0));
    assert!(!folder.path("runs.previous.csv").exists());
    for (file, text) in [("x.csv", "1\n3\n".into()), ("scene.vort", SCENE.replace("gain * ", "2 * gain * "))] {
        let before = rows(&folder);
        fs::write(folder.path(file), text).unwrap();
        assert_eq!(sweep(&folder, options), 2);
        assert_ne!(rows(&folder), before);
        assert_eq!(fs::read_to_string(folder.path("runs.previous.csv")).unwrap(), before);
    }
    assert_eq!(sweep(&folder, &format!("{options} --seed 1")), 2);
}

#[test]
fn it_goes_on_from_a_file_that_a_spreadsheet_has_saved() {
    let folder = Folder::with_scene(SCENE);
    sweep(&folder, "--vary gain=1,2");
    let clean = rows(&folder);
    fs::write(folder.path("runs.csv"), format!("\u{feff}{}\r\n,,\r\n", clean.replace('\n', "\r\n"))).unwrap();
    assert_eq!((sweep(&folder, "--vary gain=1,2"), rows(&folder)), (0, clean.clone()));
    fs::write(folder.path("runs.csv"), clean.replace(',', ";")).unwrap();
    assert!(folder.call(&format!("{SWEEP} --vary gain=1,2"), 0).err.contains("separator"));
    assert_eq!(rows(&folder), clean);
}

#[test]
fn a_slip_ends_with_2_before_anything_is_written() {
    let folder = Folder::with_scene(SCENE);
    for (options, words) in [
        ("--vary gian=1", "no `param` or `const` is called `gian`"),
        ("--vary gain=1,5o", "`gain` cannot be `5o`"),
        ("--vary stall=1.5", "`stall` cannot be `1.5`"),
        ("--vary seed=-1", "whole number"),
        ("--vary gain=2..2", "no value"),
        ("--vary gain=0..N", "plain numbers"),
        ("--vary gain=1 --vary gain=2", "named twice"),
        ("--vary gain=0..2000 --vary seed=0..2000", "at most"),
        ("--vary gain=1 --collect x", "rank 0"),
        ("--vary gain=1,2 --save x=x.npy", "{gain}"),
        ("--vary gain=1 --save x={gian}.npy", "{gain}"),
        ("--vary gain=1 --save y={gain}.npy", "no field is called `y`"),
    ] {
        let call = folder.call(&format!("{SWEEP} {options}"), 2);
        assert!(call.err.contains(words), "{options}: {call:?}");
    }
    assert_eq!(folder.names_in("."), ["scene.vort"]);
}
