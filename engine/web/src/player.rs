//! The files of the folder `player`, and its modules as one script.

use include_dir::{Dir, include_dir};

static PLAYER: Dir = include_dir!("$CARGO_MANIFEST_DIR/player");

pub fn file(name: &str) -> &'static str {
    PLAYER.get_file(name).and_then(|file| file.contents_utf8()).expect("the player has that file")
}

/// It gives its own element a method `start`, which plays `script`.
pub fn linked_with(script: &str) -> String {
    let mut modules = String::new();
    link("main.js", &mut Vec::new(), &mut modules);
    format!("\"use strict\";\n{{\n{modules}document.currentScript.start = main.bind(null, {script});\n}}")
}

/// Adds a module after those that it imports. All then share one scope, so imports and exports go, as do comments.
fn link(name: &'static str, seen: &mut Vec<&'static str>, script: &mut String) {
    if seen.contains(&name) {
        return;
    }
    seen.push(name);
    let mut own = file(name);
    while let Some((_, import)) = own.split_once("\nimport ") {
        let (statement, rest) = import.split_once("\";").expect("an import ends with its file");
        link(statement.rsplit_once("\"./").expect("it imports only its neighbours").1, seen, script);
        own = rest;
    }
    // Code may follow a type's comment on its line.
    let is_comment =
        |line: &str| ["//", "/**", "* ", "*/"].iter().any(|it| line.starts_with(it)) && !line.contains("*/ ");
    let lines = own.lines().map(str::trim_start).filter(|line| !line.is_empty() && !is_comment(line));
    script.extend(lines.flat_map(|line| [line.trim_start_matches("export "), "\n"]));
}
