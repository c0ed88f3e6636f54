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
