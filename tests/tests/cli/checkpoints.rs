//! `--checkpoint`, `--resume`, `--input`, `--stop-on-nan` and `stop()`.

use std::fs;

use vortica_tests::in_repository;

use crate::support::Folder;

const BACKENDS: [&str; 3] = ["interp", "cpu", "gpu"];

fn with_stored_files() -> Folder {
    let folder = Folder::with_scene(&fs::read_to_string(in_repository("tests/stored/all_kinds.vort")).unwrap());
    for name in ["version_1.take", "version_1.checkpoint"] {
        fs::copy(in_repository("tests/stored").join(name), folder.path(name)).unwrap();
    }
    folder
}

#[test]
fn a_run_resumed_on_any_back_end_goes_on_as_an_unbroken_one() {
    let folder = with_stored_files();
    let unbroken = folder.call("run scene.vort --frames 12 --seed 9 --set gain=5 --backend cpu", 0).out;
    for (first, second) in [("cpu", "gpu"), ("gpu", "cpu"), ("gpu", "interp"), ("interp", "gpu")] {
        let before = folder
            .call(&format!("run scene.vort --frames 6 --seed 9 --set gain=5 --backend {first} --checkpoint a"), 0);
        let after = folder.call(&format!("run scene.vort --frames 6 --backend {second} --resume a"), 0);
        assert_eq!(before.out + &after.out, unbroken, "from {first} to {second}");
    }
    assert!(folder.call("run scene.vort --frames 1 --resume a --set gain=1", 0).out.starts_with("6 1 "));
}

#[test]
fn files_of_version_1_are_read_as_they_were_meant() {
    let folder = with_stored_files();
    let replayed = folder.call("run scene.vort --input version_1.take --backend cpu", 0).out;
    // The frame, the parameter, two clicks and three frames of a key, and one change.
    assert!(replayed.lines().count() == 8 && replayed.lines().last().unwrap().starts_with("7 7 302 1 "), "{replayed}");
    for backend in BACKENDS {
        assert_eq!(folder.call(&format!("run scene.vort --input version_1.take --backend {backend}"), 0).out, replayed);
        let call = format!("run scene.vort --input version_1.take --resume version_1.checkpoint --backend {backend}");
        assert!(folder.call(&call, 0).out.lines().eq(replayed.lines().skip(2)));
    }
    let text = fs::read_to_string(folder.path("version_1.take")).unwrap();
    fs::write(folder.path("windows.take"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(folder.call("record scene.vort --input windows.take --size 64x64 -o a.gif", 0).out, replayed);
}

#[test]
fn a_checkpoint_of_version_2_is_read_as_it_was_meant() {
    for backend in BACKENDS {
        let call = format!("run small_scalars.vort --resume version_2.checkpoint --frames 1 --backend {backend}");
        let resumed = vortica_tests::vortica(&in_repository("tests/stored"), &call.split(' ').collect::<Vec<_>>());
        assert_eq!(resumed.out, "3 4 -12000 0.40014648 true -4 4 1\n", "{}", resumed.err);
    }
}

#[test]
fn a_take_of_version_2_is_read_as_it_was_meant() {
    for backend in BACKENDS {
        let call = format!("run tools.vort --input version_2.take --backend {backend}");
        let replayed = vortica_tests::vortica(&in_repository("tests/stored"), &call.split(' ').collect::<Vec<_>>());
        // The take's box in place of the scene's, its line, its eraser, and two changes before one frame.
        assert_eq!(replayed.out, "0 4 0\n1 14 0\n2 13 0\n3 13 2\n", "{}", replayed.err);
    }
}

#[test]
fn parameters_that_were_stored_as_f32_get_their_digits_in_an_f64_scene() {
    let call = "run widths_f64.vort --resume version_1_f64.checkpoint --frames 1 --backend cpu";
    let resumed = vortica_tests::vortica(&in_repository("tests/stored"), &call.split(' ').collect::<Vec<_>>());
    // One was at its default, one was set to 0.3 and 0.7, and one names `f32`.
    assert_eq!(resumed.out, "3.141592653589793 dvec2(0.3, 0.7) 0.30000001192092896\n", "{}", resumed.err);
}

#[test]
fn a_damaged_or_unsuitable_file_is_refused_with_the_cause() {
    let folder = with_stored_files();
    let [good, take] = ["version_1.checkpoint", "version_1.take"].map(|name| fs::read(folder.path(name)).unwrap());
    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let newer_take = String::from_utf8_lossy(&take).replace("\"version\": 1", "\"version\": 3");
    let cases = [
        ("resume", good[..good.len() - 9].to_vec(), "cut off"),
        ("resume", changed(good.len() - 20), "checksum"),
        ("resume", changed(16), "version 3"),
        ("resume", take.clone(), "not a checkpoint"),
        ("input", take[..take.len() / 2].to_vec(), "cut off"),
        ("input", newer_take.into(), "version 3"),
        ("input", String::from_utf8_lossy(&take).replace("\"Press\"", "\"Push\"").into_bytes(), "no button"),
    ];
    for (option, bytes, cause) in cases {
        fs::write(folder.path("bad"), bytes).unwrap();
        let call = folder.call(&format!("run scene.vort --backend cpu --{option} bad"), 1);
        assert!(call.err.contains(cause), "{cause}: {}", call.err);
    }
    fs::write(folder.path("other.vort"), "field noise_sum: u32[3, 5]").unwrap();
    let call = folder.call("run other.vort --resume version_1.checkpoint", 1);
    assert!(call.err.contains("`noise_sum` is u32 of shape [3, 4] there, and u32 of shape [3, 5]"), "{}", call.err);
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_checkpoint_or_the_new() {
    let folder = Folder::with_scene("field x: i32[2_000_000]\non frame { x += 1; assert all(x == frame + 1) }");
    let began = std::time::Instant::now();
    folder.call("run scene.vort --backend cpu --frames 1 --checkpoint a", 0);
    let whole = began.elapsed();
    for step in 1..=12 {
        let mut command = std::process::Command::new(vortica_tests::binary());
        command.args("run scene.vort --backend cpu --frames 1 --checkpoint a".split(' ')).current_dir(folder.path("."));
        let mut child = command.spawn().unwrap();
        std::thread::sleep(whole * step / 12);
        child.kill().and_then(|()| child.wait()).unwrap();
        folder.call("run scene.vort --backend cpu --frames 1 --resume a", 0);
    }
}

#[test]
fn the_first_nan_is_named_with_its_kernel_index_and_frame() {
    let cases = [
        (
            "forall I in u { u[I].y = 1 / f32(7 - frame + sum(abs(I - ivec2(2, 30)))) }",
            "3:35: NaN or infinity: `bad` wrote an infinity to u[2, 30] (frame 7)",
        ),
        ("u[1, 2] += sqrt(2.5 - frame)", "`bad` wrote NaN to u[1, 2] (frame 3)"),
        (
            "var next = u; next[3, 3].x = log(f32(1 - frame)); swap(u, next)",
            "`bad` left an infinity in u[3, 3] (frame 1)",
        ),
        ("forall k in 0..2 { u[0, 1].x += 1e38 }", "`bad` left an infinity in u[0, 1] (frame 1)"),
    ];
    for (statement, message) in cases {
        let scene = format!(
            "field u: vec2[4, 40]\nkernel good() {{ u *= 1 }}\nkernel bad() {{ \t  {statement} }}\non frame {{ good(); bad(); good() }}"
        );
        let folder = Folder::with_scene(&scene);
        folder.call("run scene.vort --backend cpu", 0);
        for backend in BACKENDS {
            let call = folder.call(&format!("run scene.vort --stop-on-nan --backend {backend}"), 1);
            assert!(call.err.contains(message), "on {backend}: {}", call.err);
        }
    }
}

#[test]
fn stop_ends_the_run_after_its_frame() {
    let folder = Folder::with_scene(
        "field x: i32[50]\non frame { x += 1; forall i in x { if x[i] + i == 52 { stop() } }; print(frame) }",
    );
    for backend in BACKENDS {
        assert_eq!(folder.call(&format!("run scene.vort --backend {backend} --save x=x.csv"), 0).out, "0\n1\n2\n");
        assert!(fs::read_to_string(folder.path("x.csv")).unwrap().ends_with("3\n"));
    }
}

#[test]
fn a_file_is_loaded_after_stored_fields_are() {
    let folder = Folder::with_scene("field given: f32[2] from \"a.csv\"\non frame { print(given[0]) }");
    fs::write(folder.path("a.csv"), "1\n2\n").unwrap();
    fs::write(folder.path("b.csv"), "50\n60\n").unwrap();
    folder.call("run scene.vort --backend cpu --frames 1 --checkpoint a", 0);
    assert_eq!(folder.call("run scene.vort --backend cpu --frames 1 --resume a --load given=b.csv", 0).out, "50.0\n");
}

#[test]
fn a_closed_pipe_ends_the_run_with_its_files_written_and_is_no_success() {
    let folder = Folder::with_scene("field x: i32[2]\non frame { x += 1; print(frame) }");
    let mut command = std::process::Command::new(vortica_tests::binary());
    command.args("run scene.vort --backend cpu --frames 100000000 --save x=x.csv".split(' '));
    let mut child = command.current_dir(folder.path(".")).stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(141));
    assert!(folder.path("x.csv").exists());
}

#[test]
fn a_jump_or_an_infinity_that_is_never_stored_raises_no_alarm() {
    let folder = Folder::with_scene(
        "field f: f32[4]\non start { forall i in f { f[i] = if i == 2 { continue } else { 1.0 }; atomic_min(f[i], inf) }; print(sum(f)) }",
    );
    for backend in BACKENDS {
        assert_eq!(folder.call(&format!("run scene.vort --stop-on-nan --backend {backend}"), 0).out, "3.0\n");
    }
}

#[test]
fn what_was_stored_with_a_gallery_scene_of_the_first_release_still_runs_under_its_name() {
    let folder = Folder::with_scene("");
    let changed = vortica_scenes::gallery().into_iter().filter(|scene| scene.as_released("0.1.0").is_some());
    for name in changed.map(|scene| scene.name) {
        folder.call(&format!("run {name}@0.1.0 --backend cpu --frames 1 --checkpoint a"), 0);
        folder.call(&format!("run {name} --backend cpu --frames 1 --resume a"), 0);
    }

    // Today's scene has no such parameter, and does not read the mouse.
    let events = r#"[{"frame": 0, "set": ["material", [2]]}, {"frame": 1, "hold": {"pos": [0.5, 0.9], "left": true}}]"#;
    let take = format!(r#"{{"format": "vortica take", "version": 1, "last_frame": 4, "events": {events}}}"#);
    fs::write(folder.path("a.take"), take).unwrap();
    let replay = |name: &str| {
        let call = folder.call(&format!("run {name} --backend cpu --input a.take --checkpoint a"), 0);
        (call.err, fs::read(folder.path("a")).unwrap())
    };
    let ((note, state), (_, released)) = (replay("sand"), replay("sand@0.1.0"));
    assert!(note.contains("running `sand@0.1.0`") && state == released, "{note}");
}
