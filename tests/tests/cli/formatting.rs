//! `vortica fmt`.

use std::fs;

use vortica_tests::{in_repository, vortica};

use crate::support::{Folder, ended_with};

const UNTIDY: &str =
    "## Kept\nconst  A=[ 1,-2 ]   # and kept\non frame{\n\tfor k in 0 .. 2{print(A[k]*-1,\"a  b\")}\n      }";
const TIDY: &str =
    "## Kept\nconst A = [1, -2]   # and kept\non frame {\n    for k in 0..2 { print(A[k] * -1, \"a  b\") }\n}\n";

#[test]
fn a_check_writes_nothing_and_a_second_run_changes_nothing() {
    let folder = Folder::with_scene(UNTIDY);
    let text = || fs::read_to_string(folder.path("scene.vort")).unwrap();
    assert!(folder.call("fmt --check .", 1).out.contains("scene.vort is not formatted"));
    assert_eq!(text(), UNTIDY);
    folder.call("fmt scene.vort", 0);
    assert_eq!(text(), TIDY);
    assert_eq!(folder.call("fmt scene.vort", 0).out + &folder.call("fmt --check scene.vort", 0).out, "");
}

#[test]
fn a_file_from_windows_keeps_its_line_ends_and_its_mark() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::with_scene(&saved(UNTIDY));
    folder.call("fmt scene.vort", 0);
    assert_eq!(fs::read_to_string(folder.path("scene.vort")).unwrap(), saved(TIDY));
}

#[test]
fn a_file_with_a_mistake_is_left_as_it_is_and_the_others_are_formatted() {
    let folder = Folder::with_scene(UNTIDY);
    fs::write(folder.path("broken.vort"), "const  A = (").unwrap();
    assert!(folder.call("fmt .", 1).err.contains("broken.vort:1:"));
    assert_eq!(
        ["broken.vort", "scene.vort"].map(|it| fs::read_to_string(folder.path(it)).unwrap()),
        ["const  A = (", TIDY]
    );
}

#[test]
fn our_own_scenes_are_formatted() {
    ended_with(0, vortica(&in_repository(""), &["fmt", "--check", "scenes", "tests/bench"]));
}
