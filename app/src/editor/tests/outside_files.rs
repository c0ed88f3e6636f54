//! A scene that reads outside its folder runs only once the user has seen those files.

use std::fs;

use super::*;
use crate::editor::command::Command;

const QUESTION: &str = "reads outside its folder";

impl Editor {
    /// With `inner/scene.vort` open, among these files.
    fn among(files: &[(&str, &str)]) -> Editor {
        let mut editor = Editor::open(COUNTER);
        for (name, text) in files {
            fs::create_dir_all(editor.path(name).parent().unwrap()).unwrap();
            fs::write(editor.path(name), text).unwrap();
        }
        editor.open_inner();
        editor
    }

    fn open_inner(&mut self) {
        let path = self.path("inner/scene.vort");
        self.ui.state_mut().obey(Command::OpenFile(path));
    }

    #[track_caller]
    fn is_asked_about(&mut self, names: &[&str]) {
        self.sees(QUESTION);
        let paths: Vec<PathBuf> = names.iter().map(|name| self.path(name).canonicalize().unwrap()).collect();
        assert_eq!(self.session().consent.question(), Some(&paths[..]));
        paths.iter().for_each(|path| self.sees(path.to_str().unwrap()));
    }
}

#[test]
fn it_names_all_such_files_and_remembers_a_yes() {
    let mut editor = Editor::among(&[
        ("inner/scene.vort", "use \"parts/near.vort\"\non frame { print(K * d[0]) }"),
        ("inner/parts/near.vort", "use \"../../inner-most/far.vort\""),
        ("inner-most/far.vort", "const K = 2\nfield d: i32[2] from \"d.csv\""),
        ("inner-most/d.csv", "5\n1"),
        ("e.csv", "7"),
    ]);
    let outside = ["inner-most/d.csv", "inner-most/far.vort"];
    editor.is_asked_about(&outside);
    editor.click("Do not run");
    editor.sees("not run, as it reads files outside");
    editor.press(Key::F10);
    assert!(editor.session().program.is_none() && editor.ui.query_by_label_contains(QUESTION).is_none());

    editor.press_with(Modifiers::COMMAND, Key::Enter);
    editor.is_asked_about(&outside);
    editor.click("Run");
    editor.prints("10");

    let mut editor = editor.restart(true);
    editor.open_inner();
    editor.prints("10");

    // A yes holds only for the files that were named.
    let changed = "use \"parts/near.vort\"\nfield e: i32[1] from \"../e.csv\"\non frame { print(e[0]) }";
    fs::write(editor.path("inner/scene.vort"), changed).unwrap();
    editor.is_asked_about(&["e.csv"]);
    assert!(editor.session().printed.iter().all(|it| it.text == "10"));
}

#[test]
fn a_path_that_leads_back_into_the_folder_is_not_asked_about() {
    let scene = "use \"../inner/parts/k.vort\"\non frame { print(K) }";
    Editor::among(&[("inner/scene.vort", scene), ("inner/parts/k.vort", "const K = 3")]).prints("3");
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_to_where_it_leads() {
    let scene = "use \"parts/k.vort\"\nfield d: i32[1] from \"d.csv\"";
    let mut editor = Editor::among(&[("inner/scene.vort", scene), ("far/k.vort", ""), ("private.csv", "1")]);
    for (target, link) in [("far", "inner/parts"), ("private.csv", "inner/d.csv")] {
        std::os::unix::fs::symlink(editor.path(target), editor.path(link)).unwrap();
    }
    editor.open_inner();
    editor.is_asked_about(&["far/k.vort", "private.csv"]);
    assert!(editor.session().program.is_none());
}
