//! A scene from somebody else cannot show other files, hang the compiler, or give orders to the terminal.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::Folder;

#[test]
fn use_takes_only_a_regular_vort_file() {
    let folder = Folder::with_scene("");
    fs::write(folder.path("notes.txt"), "a private line").unwrap();
    fs::write(folder.path("PART.VORT"), "const K = 7").unwrap();
    fs::create_dir(folder.path("folder.vort")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path("pipe.vort")).status().unwrap().success());
    for (target, link) in [
        ("notes.txt", "notes.vort"),
        ("notes.vort", "twice.vort"),
        ("pipe.vort", "to_pipe.vort"),
        ("/dev/zero", "device.vort"),
        ("PART.VORT", "part_link.vort"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    let run = |used: &str, status| {
        fs::write(folder.path("scene.vort"), format!("use \"{used}\"\non start {{ print(K) }}")).unwrap();
        folder.call("run scene.vort --backend cpu", status)
    };
    for (used, cause) in [
        ("notes.txt", "only a `.vort` file"),
        ("/dev/zero", "only a `.vort` file"),
        ("notes.vort", "a link to a file that is not"),
        ("twice.vort", "a link to a file that is not"),
        ("pipe.vort", "not a regular file"),
        ("to_pipe.vort", "not a regular file"),
        ("device.vort", "not a regular file"),
        ("folder.vort", "not a regular file"),
    ] {
        let said = run(used, 1).err;
        assert!(said.contains(cause) && !said.contains("private"), "{used}: {said}");
    }
    for used in ["PART.VORT", "part_link.vort"] {
        assert_eq!(run(used, 0).out, "7\n");
    }
}

#[test]
fn no_control_character_of_a_scene_reaches_the_terminal() {
    for (scene, command, status) in [
        ("on start { print(\"@\") }", "run scene.vort", 0),
        ("on start { assert frame > 0, \"@\" }", "run scene.vort", 1),
        ("test \"@\" { print(\"@\"); assert frame > 0, \"@\" }", "test scene.vort", 1),
        ("const A = 1  # error: @", "test scene.vort", 1),
        ("const A = missing  # @", "check scene.vort", 1),
        ("use \"@.vort\"", "check scene.vort", 1),
        ("field a: f32[_] from \"@.csv\"", "check scene.vort", 1),
        ("field a: f32\non button \"@\" { a = 1 }", "emit scene.vort --stage plan", 0),
        ("param p = \"@\" in [\"@\", \"b\"]", "run scene.vort --set p=other", 2),
    ] {
        let folder = Folder::with_scene(&scene.replace('@', "\u{1b}]0;x\u{7}\u{8}\u{7f}\u{9b}2J\u{202e}"));
        let call = folder.call(&format!("{command} --backend cpu"), status);
        let said = call.out + &call.err;
        assert!(!said.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{scene}: {said:?}");
        assert!(said.contains("9b") && said.contains("2J"), "{scene}: {said:?}");
    }
}

#[test]
fn print_keeps_newlines_tabs_and_letters_but_a_test_has_one_line() {
    let folder = Folder::with_scene("test \"a\\nok\" { print(\"ρ\\t1\\n\u{1b}\") }");
    let out = folder.call("test scene.vort --backend cpu", 0).out;
    assert_eq!(out, "ρ\t1\n\\u001b\nok      scene.vort: a\\nok\n1 passed, 0 failed\n");
}
