//! No step drops an unsaved take, a recording or a file that is being written, without asking.

use std::sync::Arc;

use vortica_runtime::Take;

use super::*;
use crate::editor::command::Command;
use crate::editor::file_dialog::Purpose;
use crate::editor::runner::Order;

const QUESTION: &str = "Save the take?";

impl Editor {
    fn use_file(&mut self, purpose: Purpose, name: &str) {
        let path = self.path(name);
        self.ui.state_mut().use_file(purpose, &path);
    }

    fn start_recording(&mut self) {
        self.click("Record");
        self.use_file(Purpose::Capture(String::new()), "film.apng");
        self.click("…");
        self.click("640 × 360");
        self.click("Start recording");
        self.until("some frames", |session| session.task.is_some_and(|task| task.done > 2));
    }

    fn with_take() -> Editor {
        let mut editor = Editor::open_paused(COUNTER);
        editor.start_recording();
        editor.click("Stop and keep");
        editor.until("the take", |session| session.task.is_none() && session.take.is_some());
        editor
    }

    fn await_the_end(&mut self) {
        self.wait("the end", |editor| editor.ui.state().has_quit());
    }
}

#[test]
fn every_step_that_drops_the_take_asks_first() {
    let mut editor = Editor::with_take();
    let take = editor.session().take.clone().unwrap();
    take.save(&editor.path("other.take")).unwrap();
    let steps: [&dyn Fn(&mut Editor); 6] = [
        &|editor| editor.press_with(Modifiers::MAC_CMD | Modifiers::COMMAND, Key::Q),
        &|editor| editor.press_with(Modifiers::COMMAND, Key::N),
        &|editor| editor.use_file(Purpose::Open, "scene.vort"),
        &|editor| editor.ui.state_mut().obey(Command::OpenSource(SceneSource::find("life".as_ref()).unwrap())),
        &|editor| editor.click("Start recording"),
        &|editor| editor.use_file(Purpose::OpenTake, "other.take"),
    ];
    for step in steps {
        step(&mut editor);
        editor.sees(QUESTION);
        editor.click("Cancel");
        let session = editor.session();
        assert!(Arc::ptr_eq(session.take.as_ref().unwrap(), &take) && session.task.is_none());
        assert!(!editor.ui.state().has_quit());
    }

    // One that came from a file is not asked about.
    editor.use_file(Purpose::OpenTake, "other.take");
    editor.click("Discard");
    editor.until("the other take", |session| !Arc::ptr_eq(session.take.as_ref().unwrap(), &take));
    editor.press_with(Modifiers::COMMAND, Key::Q);
    editor.await_the_end();
}

#[test]
fn quitting_waits_until_the_take_is_saved_and_then_asks_about_the_text() {
    let mut editor = Editor::with_take();
    editor.begin_typing();
    editor.type_text("# mine");
    editor.press_with(Modifiers::COMMAND, Key::Q);
    editor.sees(QUESTION);
    editor.use_file(Purpose::SaveTake, "missing/a.take");
    editor.sees("cannot write");
    editor.click("OK");

    editor.press_with(Modifiers::COMMAND, Key::Q);
    editor.sees(QUESTION);
    editor.use_file(Purpose::SaveTake, "a.take");
    editor.sees("Save the changes");
    assert!(Take::load(&editor.path("a.take")).unwrap().frames() > 2 && !editor.ui.state().has_quit());
    editor.click("Discard");
    editor.await_the_end();
}

#[test]
fn quitting_waits_for_a_file_that_was_asked_for() {
    let mut editor = Editor::open(COUNTER);
    let path = editor.path("a.checkpoint");
    editor.ui.state_mut().session.runner.order(Order::SaveCheckpoint(path.clone()));
    editor.ui.state_mut().obey(Command::Quit);
    assert!(!editor.ui.state().has_quit());
    editor.await_the_end();
    assert!(path.exists());
}

#[test]
fn a_lost_device_spares_the_take_and_the_pictures_so_far() {
    let (folder, doomed) = (tempfile::tempdir().unwrap(), open_gpu());
    std::fs::write(folder.path().join("scene.vort"), COUNTER).unwrap();
    let mut editor = Editor::start_in(folder, engine_on(&doomed, Backend::Gpu), true);
    editor.until("a frame", |session| session.frame > 0);
    editor.start_recording();
    doomed.device().destroy();
    editor.ui.state_mut().replace_engine(engine_on(&GPU, Backend::Gpu), 1);
    editor.until("the take", |session| session.take.is_some() && session.is_take_unsaved);
    assert!(editor.path("film.apng").exists());
}

#[test]
fn an_end_with_no_time_to_ask_keeps_the_text_the_recording_and_its_take() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.start_recording();
    editor.ui.state_mut().session.document.text.push_str("# mine");
    let told = editor.ui.state_mut().rescue().join("\n");
    assert!(told.contains("scene.take") && Take::load(&editor.path("scene.take")).unwrap().frames() > 2, "{told}");
    assert!(editor.path("film.apng").exists());
    assert!(editor.restart(true).text().ends_with("# mine"));
}
