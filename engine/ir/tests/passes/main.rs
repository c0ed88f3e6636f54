//! IR text in, some passes, IR text out. `cases/README.md` has the format, and how to refresh the expectations.

mod declarations;
mod meaning;
mod parse;
mod steps;
mod words;

use std::fs;
use std::path::Path;

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

files!(arrays, dead_code, division, effects, expand, fuse, interior, lanes, long_sums, plan, simplify, trees, updates);
files!(resident, values, verify);

fn check(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/passes/cases/{name}.ir"));
    let text = fs::read_to_string(&path).expect("a file of cases").replace("\r\n", "\n");
    let (mut refreshed, mut changed) = (Vec::new(), String::new());
    for case in text.split("=== ").skip(1) {
        let (title, rest) = case.split_once('\n').expect("a case has a title");
        let (input, rest) = rest.split_once("--- ").expect("a case has steps");
        let (steps, expected) = rest.split_once('\n').expect("the steps have a line");
        println!("=== {title}");
        let output = steps::run(input, &steps.split(' ').collect::<Vec<_>>());
        if output.trim_end() != expected.trim_end() {
            changed += &format!("=== {title}\n--- expected\n{expected}--- but got\n{output}\n");
        }
        refreshed.push(format!("=== {title}\n{input}--- {steps}\n{output}"));
    }
    assert!(!refreshed.is_empty(), "{} has no case", path.display());
    if std::env::var_os("VORTICA_REFRESH").is_some() {
        fs::write(&path, refreshed.join("\n")).expect("the file can be written");
    } else {
        assert!(changed.is_empty(), "{changed}If that is right, run this test with VORTICA_REFRESH=1.");
    }
}
