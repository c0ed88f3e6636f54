//! The binary on a machine with no adapter, little memory or no room for a file.

use std::process::Command;

use serde_json::Value;
use vortica_tests::{Call, binary};

use crate::support::{Folder, ended_with};

pub const NO_ADAPTER: &str = "export VK_ICD_FILENAMES=/nonexistent VK_DRIVER_FILES=/nonexistent";
const ONE_GIGABYTE: &str = "ulimit -v 1000000";
/// With the signal ignored, a write past the limit fails as it does on a full disk.
const TINY_FILES: &str = "trap '' XFSZ && ulimit -f 1";

#[track_caller]
pub fn call(folder: &Folder, limit: &str, arguments: &str, status: i32) -> Call {
    let script = format!("{limit} && exec \"$0\" {arguments}");
    let output = Command::new("sh").args(["-c", &script]).arg(binary()).current_dir(folder.path(".")).output();
    ended_with(status, output.expect("the shell starts").into())
}

#[test]
fn without_an_adapter_auto_says_why_it_takes_the_cpu() {
    let call = call(&Folder::with_scene("on start { print(6 * 7) }"), NO_ADAPTER, "run scene.vort", 0);
    assert_eq!(call.out, "42\n");
    assert!(call.err.contains("running on the CPU, since no GPU adapter was found"), "{}", call.err);
}

#[test]
fn without_an_adapter_gpu_fails() {
    let folder = Folder::with_scene("on start { print(6 * 7) }\ntest \"it\" { assert true }");
    for command in ["run", "test"] {
        let call = call(&folder, NO_ADAPTER, &format!("{command} scene.vort --backend gpu"), 1);
        assert!(call.out.is_empty() && call.err.contains("no GPU adapter was found"), "{command}: {call:?}");
    }
}

#[test]
fn inspecting_a_huge_scene_takes_no_memory_for_its_fields() {
    let folder = Folder::with_scene(
        "field a, b, c, d, e: f32[1000, 1000, 1250]\n\
         on frame { forall I in a { a[I] = b[I] + c[I] + d[I] + e[I] } }",
    );
    call(&folder, ONE_GIGABYTE, "check scene.vort", 0);
    let roots: Vec<Value> =
        serde_json::from_str(&call(&folder, ONE_GIGABYTE, "layout scene.vort --json", 0).out).unwrap();
    assert_eq!(roots.iter().map(|root| root["bytes"].as_u64().unwrap()).sum::<u64>(), 25_000_000_000);
    // The limit does bite, and with a message.
    let refused = call(&folder, ONE_GIGABYTE, "run scene.vort --backend cpu --threads 1", 1);
    assert!(refused.err.contains("bytes"), "{}", refused.err);
}

#[test]
fn a_save_that_fails_half_way_spares_the_old_file() {
    let folder = Folder::with_scene("field x: f32[100_000]");
    std::fs::write(folder.path("x.npy"), "old").unwrap();
    let call = call(&folder, TINY_FILES, "run scene.vort --backend cpu --save x=x.npy", 1);
    assert!(call.err.contains("cannot write x.npy"), "{}", call.err);
    assert_eq!(std::fs::read_to_string(folder.path("x.npy")).unwrap(), "old");
    assert_eq!(folder.names_in("."), ["scene.vort", "x.npy"]);
}

#[test]
fn info_lists_the_adapters_or_says_that_there_is_none() {
    let folder = Folder::with_scene("");
    assert!(folder.call("info", 0).out.contains("largest buffer"));
    assert!(call(&folder, NO_ADAPTER, "info", 0).out.contains("no adapter"));
}

#[test]
fn input_past_a_limit_gets_a_short_refusal_under_four_gigabytes() {
    let doubling: String = (0..60).map(|k| format!("fn f{k}(x) {{ f{}(x) + f{}(x + 1) }}\n", k + 1, k + 1)).collect();
    let unknown_names: String = (0..20_000).map(|k| format!("const a{k} = missing{k}\n")).collect();
    let cases = [
        (format!("const a = {}", "(".repeat(200_000)), "", "nested more than"),
        (format!("const a = {}", "b".repeat(700_000)), "", "no value is called"),
        (unknown_names, "", "no value is called"),
        ("field a: f32[200_000, 200_000]".into(), "", "160000000000 bytes"),
        ("field a: f32[2_000_000_000, 2_000_000_000, 2_000_000_000]".into(), "", "larger than"),
        (format!("{doubling}fn f60(x) {{ x }}\non frame {{ print(f0(time)) }}"), "", "once its calls are inlined"),
        ("field n: i32\non frame { while true { n += 1 } }".into(), "", "over its budget"),
        ("const a = b\nconst b = a".into(), "", "depends on itself"),
        ("field a: f32[_] from \"cut.npy\"".into(), "", "cut.npy"),
        ("field a: f32[_, _] csr from \"huge.mtx\"".into(), "", "huge.mtx"),
        ("field a: f32[25_000, 25_000]\nfield b: f32".into(), "--save a,b=a.npz", "bytes of memory"),
        ("field a: f32[25_000, 25_000]".into(), "--checkpoint a", "bytes of memory"),
        ("field a: f32[25_000, 25_000]".into(), "--load a=wide.mtx", "bytes of memory"),
    ];
    let folder = Folder::with_scene("field a: f32[100]");
    folder.call("run scene.vort --backend cpu --save a=cut.npy", 0);
    std::fs::File::options().write(true).open(folder.path("cut.npy")).unwrap().set_len(200).unwrap();
    for (name, sizes) in [("huge.mtx", "1000000 1000000 100000000000"), ("wide.mtx", "25000 25000 1")] {
        std::fs::write(folder.path(name), format!("%%MatrixMarket matrix coordinate real general\n{sizes}\n1 1 1\n"))
            .unwrap();
    }
    for (scene, options, cause) in cases {
        std::fs::write(folder.path("scene.vort"), scene).unwrap();
        let call =
            call(&folder, "ulimit -v 4000000", &format!("run scene.vort --backend cpu --threads 1 {options}"), 1);
        assert!(call.err.contains(cause) && call.err.len() < 20_000, "{cause}: {}", call.err);
    }
}

#[test]
fn without_a_desktop_a_run_on_the_gpu_complains_of_nothing() {
    let no_desktop = "unset XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY";
    assert_eq!(call(&Folder::with_scene("field a: f32"), no_desktop, "run scene.vort --backend gpu", 0).err, "");
}
