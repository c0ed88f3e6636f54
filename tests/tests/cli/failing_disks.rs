//! A result that is whole is kept, even if it cannot take its place.

use std::fs;

use crate::limited_machines::call;
use crate::support::Folder;

const SCENE: &str = "\
field a: f32[4, 4]
field total: f32
on frame { a += 1; total = sum(a) }
plot \"sum\" total
draw image(a)
";

#[test]
fn every_output_is_kept_under_a_name_that_the_message_gives() {
    let library = tempfile::tempdir().unwrap();
    let disk = vortica_tests::mock("disk", library.path());
    for capture in ["a.png", "a.gif", "a.apng", "a.mp4"] {
        let names = [capture, "a.npy", "a.csv", "plots.csv", "state"];
        let record = format!(
            "record scene.vort --backend cpu --frames 3 --size 16x16 -o {capture} --save a=a.npy --save a=a.csv \
             --plots plots.csv --checkpoint state"
        );
        let good = Folder::with_scene(SCENE);
        good.call(&record, 0);
        for step in ["sync", "replace"] {
            let folder = Folder::with_scene(SCENE);
            names.iter().for_each(|name| fs::write(folder.path(name), "old").unwrap());
            fs::write(folder.path("a.unsaved.npy"), "old").unwrap();
            let said =
                call(&folder, &format!("export LD_PRELOAD={} MOCK_REFUSE={step}", disk.display()), &record, 1).err;
            for name in names {
                let line = said.lines().find(|line| line.replace('`', "").contains(&format!("cannot write {name}:")));
                let (_, kept) = line.and_then(|line| line.split_once("kept as ")).expect(&said);
                assert!(fs::read(kept).unwrap() == fs::read(good.path(name)).unwrap(), "{kept} after a refused {step}");
                assert_eq!(fs::read(folder.path(name)).unwrap(), b"old");
            }
            assert_eq!(fs::read(folder.path("a.unsaved.npy")).unwrap(), b"old");
            assert!(!folder.names_in(".").iter().any(|name| name.starts_with('.')));
        }
    }
}

#[test]
fn a_numbered_file_that_cannot_take_its_name_does_not_end_the_run() {
    let (folder, library) = (Folder::with_scene(SCENE), tempfile::tempdir().unwrap());
    fs::create_dir(folder.path("out")).unwrap();
    ["out/1.csv", "out/0.png", "out/1.png"].iter().for_each(|name| fs::write(folder.path(name), "old").unwrap());
    let refusal =
        format!("export LD_PRELOAD={} MOCK_REFUSE=replace", vortica_tests::mock("disk", library.path()).display());
    let run = "scene.vort --backend cpu --frames 3";

    let said = call(&folder, &refusal, &format!("run {run} --save total=out/%d.csv --save total=last.csv"), 1).err;
    assert!(said.contains("out/1.unsaved.csv"), "{said}");
    for (name, total) in [("out/0.csv", 16), ("out/1.unsaved.csv", 32), ("out/2.csv", 48), ("last.csv", 48)] {
        assert_eq!(fs::read_to_string(folder.path(name)).unwrap(), format!("total\n{total}.0\n"));
    }

    let said = call(&folder, &refusal, &format!("record {run} --size 16x16 -o out/%d.png"), 1).err;
    assert!(said.contains("out/0.unsaved.png, and 1 more"), "{said}");
    for name in ["out/0.unsaved.png", "out/1.unsaved.png", "out/2.png"] {
        assert!(fs::read(folder.path(name)).unwrap().starts_with(b"\x89PNG"), "{name}");
    }
}

#[test]
fn output_that_cannot_be_printed_fails_the_run_and_spares_its_files() {
    for frames in [1, 5] {
        let folder = Folder::with_scene("field a: i32\non frame { a += 1; print(a) }");
        let run = format!("run scene.vort --backend cpu --frames {frames} --save a=a.csv >/dev/full");
        assert!(call(&folder, "true", &run, 1).err.contains("cannot print"));
        assert_eq!(fs::read_to_string(folder.path("a.csv")).unwrap(), "a\n1\n");
    }
}
