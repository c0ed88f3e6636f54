//! Tabs, the Edit menu, and Help.

use std::fs;

use super::*;

const USER: &str = "use \"part.vort\"\non frame { print(doubled(4)) }\n";
const PART: &str = "fn doubled(x: i32) { 2 * x }\n";

impl Editor {
    fn with_part() -> Editor {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("scene.vort"), USER).unwrap();
        fs::write(folder.path().join("part.vort"), PART).unwrap();
        let mut editor = Editor::start_in(folder, engine_on(&GPU, Backend::Cpu), true);
        editor.prints("8");
        editor
    }

    /// Puts the cursor that many characters before the end of the text.
    fn back_from_the_end(&mut self, characters: usize) {
        self.begin_typing();
        (0..characters).for_each(|_| self.press(Key::ArrowLeft));
    }
}

#[test]
fn a_definition_in_a_used_file_opens_in_a_tab_that_runs_and_is_saved() {
    let mut editor = Editor::with_part();
    editor.back_from_the_end(9);
    editor.press_with(Modifiers::COMMAND, Key::B);
    editor.until("the tab", |session| session.shown().text == PART);
    editor.back_from_the_end(3);
    editor.type_text(" + 1");
    editor.prints("9");
    editor.sees("*part.vort");
    assert_eq!(fs::read_to_string(editor.path("part.vort")).unwrap(), PART);
    editor.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(editor.path("part.vort")).unwrap(), PART.replace("* x", "* x + 1"));
}

#[test]
fn a_built_in_module_opens_in_a_tab_that_cannot_be_changed() {
    let mut editor = Editor::open("use \"integrators\"\non start { print(7) }");
    editor.prints("7");
    editor.ui.get_by_label("integrators.vort").click();
    let module = vortica_assets::module("integrators").unwrap();
    editor.until("the tab", |session| session.shown().text == module);
    // The middle of so long a text is out of sight, so a click there would miss it.
    editor.ui.get_by_label("Code").focus();
    editor.ui.run_steps(2);
    editor.type_text("x");
    editor.sees("a built-in module cannot be changed");
    editor.until("the text as it was", |session| session.shown().text == module);
}

#[test]
fn an_error_in_a_used_file_leads_there() {
    let mut editor = Editor::with_part();
    fs::write(editor.path("part.vort"), PART.replace("* x", "* y")).unwrap();
    editor.sees("no value is called `y`");
    editor.ui.get_by_label_contains("part.vort:1:26").click();
    editor.ui.run_steps(3);
    editor.press(Key::Delete);
    editor.type_text("5 * x");
    editor.prints("40");
}

#[test]
fn uses_are_listed_and_renamed_in_every_file() {
    let mut editor = Editor::with_part();
    editor.back_from_the_end(9);
    editor.press_with(Modifiers::COMMAND, Key::U);
    editor.sees("2 places name doubled");
    editor.press(Key::F2);
    editor.sees("New name");
    editor.ui.run_steps(2);
    editor.type_text("twice");
    editor.press(Key::Enter);
    let renamed = [USER, PART].map(|text| text.replace("doubled", "twice"));
    editor.until("the new name", |session| session.documents().map(|it| &it.text).eq(&renamed));
}

#[test]
fn brackets_close_and_lines_are_moved_duplicated_and_formatted() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.begin_typing();
    editor.type_text("const A=max(1,");
    editor.sees("max(");
    editor.type_text("2)");
    assert_eq!(editor.text(), format!("{COUNTER}const A=max(1,2)"));
    editor.press_with(Modifiers::ALT | Modifiers::SHIFT, Key::F);
    assert_eq!(editor.text(), format!("{COUNTER}const A = max(1, 2)\n"));

    editor.press_with(Modifiers::CTRL, Key::Home);
    editor.press_with(Modifiers::COMMAND, Key::D);
    editor.click("Edit");
    editor.ui.get_by_label_contains("Move the lines down").click();
    editor.ui.run_steps(3);
    let lines: Vec<&str> = COUNTER.lines().collect();
    assert!(editor.text().lines().take(3).eq([lines[0], lines[1], lines[0]]), "{}", editor.text());
}

#[test]
fn the_outline_leads_to_a_declaration() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.begin_typing();
    editor.press_with(Modifiers::COMMAND, Key::T);
    editor.click("add");
    editor.ui.step();
    editor.type_text("re");
    assert_eq!(editor.text(), COUNTER.replace("kernel add", "kernel readd"));
}

#[test]
fn help_opens_at_the_keys_and_searches_the_manual_and_the_library() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.press(Key::F1);
    editor.sees("Steps one frame on, or one back");
    editor.type_text("face_divergence");
    editor.sees("The net flow out of a cell of a staggered grid");
    editor.press_with(Modifiers::COMMAND, Key::A);
    editor.type_text("add_hinge");
    editor.sees("add_hinge(");
}
