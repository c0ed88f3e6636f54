//! `vortica test` fails when it should, or its passes would mean nothing.

use crate::support::{Folder, tally};

#[track_caller]
fn passes(scene: &str) {
    assert_eq!(tally(&Folder::with_scene(scene).call("test scene.vort --backend cpu", 0)), "1 passed, 0 failed");
}

#[track_caller]
fn fails(scene: &str, reason: &str) {
    let call = Folder::with_scene(scene).call("test scene.vort --backend cpu", 1);
    assert_eq!(tally(&call), "0 passed, 1 failed");
    assert!(call.err.contains(reason), "{}", call.err);
}

#[test]
fn an_error_needs_a_mark_with_its_line_and_word() {
    passes("const A = nothing  # error: nothing");
    fails("const A = nothing", "scene.vort:1:11: ");
    fails("const A = nothing  # error: banana", "expected an error at line 1 that mentions `banana`");
    fails("const A = nothing\nconst B = 1  # error: nothing", "expected an error at line 2");
    fails("const A = 1  # error:", "but the scene compiles");
}

#[test]
fn the_quoted_line_is_not_the_message() {
    fails("const BANANA = nothing  # error: BANANA", "that mentions `BANANA`");
}

#[test]
fn a_fault_needs_a_mark_with_its_line_and_word() {
    let scene = |body: &str| format!("field zero: i32\ntest \"it\" {{\n{body}\n}}");
    passes(&scene("assert zero == 1, \"apple\"  # fault: apple"));
    fails(&scene("assert zero == 1, \"apple\""), "apple");
    fails(&scene("assert zero == 1, \"apple\"  # fault: banana"), "expected a fault at line 3 that mentions `banana`");
    fails(&scene("assert zero == 1\nzero = 1  # fault:"), "expected a fault at line 4");
    fails(&scene("assert zero == 0  # fault:"), "but there was none");
}

#[test]
fn each_test_is_counted_and_starts_afresh() {
    let scene = "field n: i32\ntest \"a\" { n = 1; assert n == 2 }\ntest \"b\" { assert n == 0 }\ntest \"c\" { n = 1 }";
    assert_eq!(tally(&Folder::with_scene(scene).call("test . --backend cpu", 1)), "2 passed, 1 failed");
}
