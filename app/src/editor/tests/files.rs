//! Scenes and their files: the Gallery, saves from elsewhere, crashes and settings.

use std::fs;

use super::*;

fn stored(name: &str) -> String {
    format!("{}/../tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_gallery_opens_a_copy_but_asks_about_unsaved_text_first() {
    let mut editor = Editor::open(COUNTER);
    editor.begin_typing();
    editor.type_text("# mine");
    editor.click("Gallery");
    editor.sees("Ocean");
    editor.type_text("conway");
    editor.wait("fewer scenes", |editor| editor.ui.query_by_label("Ocean").is_none());
    editor.click("Life");
    editor.click("Save");
    assert!(fs::read_to_string(editor.path("scene.vort")).unwrap().ends_with("# mine"));
    assert!(editor.text().starts_with("## Life") && editor.session().document.file().is_none());
    editor.until("it to run", |session| session.frame > 0);
}

#[test]
fn a_save_that_the_folder_does_not_tell_of_is_seen() {
    let mut editor = Editor::open_paused(COUNTER);
    let link = editor.path("elsewhere").join("link");
    fs::create_dir(editor.path("elsewhere")).and_then(|()| fs::hard_link(editor.path("scene.vort"), &link)).unwrap();
    // Any event of the link's making has passed by the second save.
    for step in ["i + 20", "i + 300"] {
        fs::write(&link, COUNTER.replace("i + 1", step)).unwrap();
        editor.until("the new text", |session| session.document.text.contains(step));
    }
}

#[test]
fn thirty_quick_saves_settle_on_the_last() {
    let mut editor = Editor::open_paused(COUNTER);
    for k in 1..=30 {
        fs::write(editor.path("scene.vort"), COUNTER.replace("i + 1", &format!("i + {k}"))).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        editor.ui.step();
    }
    editor.until("the last text", |session| {
        session.program.as_ref().unwrap().scene().sources().files[0].text.contains("i + 30")
    });
    editor.step_and_expect("count 30.0");
}

#[test]
fn a_used_file_and_a_data_file_are_followed() {
    let mut editor = Editor::open(COUNTER);
    fs::write(
        editor.path("scene.vort"),
        "use \"k.vort\"\nfield d: i32[_] from \"d.csv\"\non frame { print(K * d[0]) }",
    )
    .unwrap();
    editor.sees("cannot read");
    for (name, text, printed) in [
        ("k.vort", "const K = 2", None),
        ("d.csv", "5\n1", Some("10")),
        ("d.csv", "70\n1", Some("140")),
        ("k.vort", "const K = 3", Some("210")),
    ] {
        fs::write(editor.path(name), text).unwrap();
        editor.until(name, |session| printed.is_none() || session.printed.back().map(|it| &*it.text) == printed);
    }
}

#[test]
fn after_a_crash_the_unsaved_text_is_back_and_paused() {
    let mut editor = Editor::open(COUNTER);
    editor.begin_typing();
    editor.type_text("# mine");
    let mut editor = editor.restart(false);
    editor.until("a picture", |session| session.picture.is_some());
    assert!(
        editor.text() == format!("{COUNTER}# mine") && editor.session().frame == 0 && !editor.session().is_running()
    );

    // A second crash loses nothing either, and a file that has changed meanwhile is not overwritten.
    fs::write(editor.path("scene.vort"), "# theirs").unwrap();
    let mut editor = editor.restart(true);
    editor.click("Keep my edits");
    editor.press_with(Modifiers::COMMAND, Key::S);
    let editor = editor.restart(false);
    assert!(editor.text().ends_with("# mine") && !editor.session().document.is_unsaved());
}

#[test]
fn settings_and_drafts_of_version_1_are_read_and_changes_are_remembered() {
    let editor = Editor::open(COUNTER);
    fs::create_dir_all(editor.path("recovery")).unwrap();
    fs::copy(stored("version_1.settings.json"), editor.path("settings/settings.json")).unwrap();
    fs::copy(stored("version_1.draft.json"), editor.path("recovery/1.json")).unwrap();
    let mut editor = editor.restart(true);
    editor.ui.run_steps(2);
    assert!(editor.ui.ctx.theme() == egui::Theme::Light && editor.ui.ctx.zoom_factor() == 1.25);
    assert!((editor.ui.get_by_label("Code").rect().width() - 400.0).abs() < 20.0);
    editor.ui.ctx.set_zoom_factor(1.0);
    editor.click("View");
    editor.click("Dark");
    editor.click("File");
    editor.click("Recover unsaved untitled.vort");
    assert!(editor.text().starts_with("field kept"));
    let settings = fs::read_to_string(editor.path("settings/settings.json")).unwrap();
    assert!(
        ["\"is_light\": false", "heat.vort", "scene.vort", "\"rewind_mebibytes\": 64"]
            .iter()
            .all(|it| settings.contains(it)),
        "{settings}"
    );
}

#[test]
fn a_save_from_elsewhere_that_cannot_be_read_is_not_replaced_unasked() {
    let mut editor = Editor::open(COUNTER);
    fs::write(editor.path("scene.vort"), b"# \xb5m").unwrap();
    editor.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read(editor.path("scene.vort")).unwrap(), b"# \xb5m");
    editor.click("Replace the file");
    assert_eq!(fs::read_to_string(editor.path("scene.vort")).unwrap(), COUNTER);
}

#[test]
fn a_folder_that_is_deleted_and_made_again_is_still_followed() {
    let mut editor = Editor::open(COUNTER);
    for value in 1..=3 {
        fs::remove_dir_all(editor.path("parts")).ok();
        fs::create_dir(editor.path("parts")).unwrap();
        fs::write(editor.path("parts/k.vort"), format!("const K = {value}")).unwrap();
        if value == 1 {
            fs::write(editor.path("scene.vort"), "use \"parts/k.vort\"\non frame { print(K) }").unwrap();
        }
        editor.until("the value", |session| session.printed.back().is_some_and(|it| it.text == value.to_string()));
    }
}
