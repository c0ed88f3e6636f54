//! A scene's texts and the places in them, without the folders of the machine that they came from.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value, json};
use vortica_ir::{Inst, Piece};
use vortica_lang::lexer::{TokenKind, tokens};
use vortica_runtime::Scene;

use crate::program::WebProgram;

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn name_of(path: &Path) -> String {
    let whole = path.to_string_lossy();
    if vortica_lang::is_built_in(path) { whole.into() } else { last_part(&whole).into() }
}

/// With only its name where a file is given from the root of a disk.
fn without_folders(text: &str) -> String {
    let (tokens, mut kept, mut start) = (tokens(text), String::new(), 0);
    for [word, quoted] in tokens.array_windows().filter(|[_, token]| token.kind == TokenKind::Text) {
        let inside = quoted.range.start + 1..quoted.range.end - 1;
        if matches!(&text[word.range.clone()], "use" | "from") && Path::new(&text[inside.clone()]).has_root() {
            kept.extend([&text[start..inside.start], last_part(&text[inside.clone()])]);
            start = inside.end;
        }
    }
    kept + &text[start..]
}

/// The name and the text of the scene's own file, and of each that it uses from a disk.
pub fn files(scene: &Scene) -> Vec<(String, String)> {
    let files = scene.sources().files.iter().filter(|file| !file.is_override && !file.is_built_in());
    files.map(|file| (name_of(&file.path), without_folders(&file.text))).collect()
}

/// Those that can fault or print.
pub fn sites(scene: &Scene, WebProgram { module, plan, .. }: &WebProgram) -> Value {
    let mut used = BTreeSet::new();
    let mut note = |inst: &Inst, own: &dyn Fn(u32) -> u32| {
        if let Inst::Check { site, .. } | Inst::Print { site, .. } = inst {
            used.insert(own(site.0));
        }
    };
    for host in plan.entries.iter().chain([&module.drawing.settings]) {
        host.body.walk(&mut |inst| note(inst, &|site| site));
    }
    for launch in &plan.launches {
        launch.kernel.function.body.walk(&mut |inst| note(inst, &|site| launch.sites[site as usize].0));
    }
    let describe = |position: u32| {
        let site = &module.sites[position as usize];
        let pieces = site.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => json!(text),
            Piece::Value(ty) => json!({ "type": ty.to_string() }),
        });
        let location = scene.sources().locate(site.span);
        let place = format!("{}:{}:{}", name_of(&location.path), location.line, location.column);
        (position.to_string(), json!({ "place": place, "pieces": pieces.collect::<Vec<_>>() }))
    };
    used.into_iter().map(describe).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_from_the_root_lose_their_folders() {
        let text =
            "use \"/home/a/b.vort\"\nfield c: f32[2] from \"data/c.csv\"\nfield d: f32[2] from \"/srv/d.csv#x\"\n";
        let kept = "use \"b.vort\"\nfield c: f32[2] from \"data/c.csv\"\nfield d: f32[2] from \"d.csv#x\"\n";
        assert_eq!(without_folders(text), kept);
        assert_eq!(without_folders("on start { print(\"/a/b\") }"), "on start { print(\"/a/b\") }");
    }
}
