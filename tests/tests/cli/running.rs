//! `vortica run`: its options, messages and exit statuses.

use crate::support::Folder;

const COUNTER: &str = "\
const N = 2
param step: i32 = 1
field x: i32[N]
on frame {
    x[0] += step
    print(len(x), x[0])
}
";

#[test]
fn set_replaces_constants_and_parameters() {
    let folder = Folder::with_scene(COUNTER);
    let plain = folder.call("run scene.vort --backend cpu --frames 2", 0);
    assert_eq!((plain.out.as_str(), plain.err.as_str()), ("2 1\n2 2\n", ""));
    assert_eq!(folder.call("run scene.vort --backend cpu --frames 2 --set N=2*3 --set step=5", 0).out, "6 5\n6 10\n");
}

#[test]
fn a_wrong_call_ends_with_2() {
    let folder = Folder::with_scene(COUNTER);
    for (option, word) in [
        ("--bogus", "--bogus"),
        ("--frames many", "many"),
        ("--threads 0", "--threads"),
        ("--set M=1", "M"),
        ("--save y=y.npy", "no field is called `y`"),
        ("--save x=x.bogus", ".npy"),
    ] {
        let call = folder.call(&format!("run scene.vort --backend cpu {option}"), 2);
        assert!(call.out.is_empty() && call.err.contains(word), "{option}: {call:?}");
    }
}

#[test]
fn a_mistake_in_the_scene_ends_with_1() {
    let folder = Folder::with_scene("field x: f32[4]\non frame { y[0] = 1 }");
    for command in ["run", "check", "layout", "emit"] {
        let call = folder.call(&format!("{command} scene.vort --backend cpu"), 1);
        assert!(call.out.is_empty() && call.err.starts_with("scene.vort:2:12: "), "{command}: {call:?}");
    }
}

#[test]
fn a_fault_names_its_place_values_and_frame() {
    let folder = Folder::with_scene("field t: f32[4, 5]\non frame {\n    forall j in 3..4 { t[frame, j] = 1 }\n}");
    for backend in ["interp", "cpu", "gpu"] {
        let call = folder.call(&format!("run scene.vort --frames 9 --backend {backend}"), 1);
        let expected = "scene.vort:3:24: t[4, 3] is outside its shape [4, 5] (frame 4)";
        assert_eq!(call.err.lines().last(), Some(expected), "on {backend}");
    }
}

#[test]
fn the_seed_decides_the_random_numbers() {
    let folder = Folder::with_scene("on frame { print(random_u32()) }");
    let [default, zero, one] = ["", " --seed 0", " --seed 1"]
        .map(|seed| folder.call(&format!("run scene.vort --backend cpu --frames 3{seed}"), 0).out);
    assert_eq!(default.lines().count(), 3);
    assert_eq!(default, zero);
    assert_ne!(zero, one);
}

#[test]
fn the_loop_budget_stops_a_long_while() {
    let folder = Folder::with_scene("field n: i32\non start {\n    while n < 100 { n += 1 }\n    print(n)\n}");
    for backend in ["interp", "cpu", "gpu"] {
        let run = format!("run scene.vort --frames 0 --backend {backend} --loop-budget");
        assert_eq!(folder.call(&format!("{run} 101"), 0).out, "100\n");
        let stopped = folder.call(&format!("{run} 99"), 1).err;
        assert!(stopped.contains("scene.vort:3:5: ") && stopped.contains("99"), "on {backend}: {stopped}");
    }
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let faulty = COUNTER.replace("x[0] +=", "x[frame] +=");
    for (scene, command, status) in [
        (COUNTER, "run scene.vort --backend cpu", 0),
        (faulty.as_str(), "run scene.vort --backend cpu", 1),
        ("const A = nothing\nconst B = 1\n", "check scene.vort", 1),
        ("\nconst A = nothing  # error: nothing\n", "test scene.vort --backend cpu", 0),
    ] {
        let [unix, windows] = [scene.into(), format!("\u{feff}{}", scene.replace('\n', "\r\n"))]
            .map(|text| Folder::with_scene(&text).call(command, status));
        assert_eq!((unix.out, unix.err), (windows.out, windows.err));
    }
}

#[test]
fn new_writes_a_working_scene_and_replaces_no_file() {
    let folder = Folder::with_scene("mine");
    assert_eq!(folder.call("new v1.2", 0).out, "v1.2.vort\n");
    assert!(folder.call("test v1.2.vort", 0).out.ends_with("2 passed, 0 failed\n"));
    assert!(folder.call("new scene.vort", 1).err.contains("exists"));
    assert_eq!(std::fs::read_to_string(folder.path("scene.vort")).unwrap(), "mine");
}

#[test]
fn a_note_in_the_file_of_its_error_adds_no_bare_line() {
    let message = Folder::with_scene("const A = 1\n\n\n\n\nconst A = 2\n").call("check scene.vort", 1).err;
    assert!(message.contains("1 | const A = 1") && message.contains("6 | const A = 2"), "{message}");
    assert!(!message.contains(":::"), "{message}");
}
