//! What steers the run: Parameters, Timeline, Record, and the back end.

use super::*;
use crate::editor::file_dialog::Purpose;
use crate::editor::runner::Order;

#[test]
fn a_press_and_a_release_in_one_frame_move_a_slider() {
    let mut editor = Editor::open_paused(COUNTER);
    let pos = editor.ui.get_by_role_and_label(Role::Slider, "gain").rect().right_center() - egui::vec2(1.0, 0.0);
    editor.ui.hover_at(pos);
    editor.ui.step();
    let button =
        |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
    editor.ui.input_mut().events.extend([true, false].map(button));
    editor.ui.run_steps(2);
    editor.step_and_expect("count 10.0");
}

#[test]
fn time_starts_again_with_a_new_on_start() {
    let scene = "field a: f32\non start { a = 1 }\non frame { print(a, time) }\ndraw image([a for i, j in 0..1, 0..1])";
    let mut editor = Editor::open_paused(scene);
    (0..3).for_each(|_| editor.press(Key::F10));
    editor.until("some frames", |session| session.frame == 3);
    std::fs::write(editor.path("scene.vort"), scene.replace("a = 1", "a = 2")).unwrap();
    editor.until("the start", |session| session.frame == 0);
    editor.step_and_expect("2.0 0.0");
}

#[test]
fn the_record_panel_keeps_its_settings_for_another_scene_and_frames_the_picture() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.click("Record");
    editor.click("…");
    editor.click("1080 × 1080");
    editor.press_with(Modifiers::COMMAND, Key::N);
    editor.until("the new scene", |session| session.document.file().is_none() && session.picture.is_some());
    editor.ui.run_steps(2);
    assert!((editor.ui.get_by_label("Viewport").rect().aspect_ratio() - 1.0).abs() < 0.01);
    let path = editor.path("named.vort");
    editor.ui.state_mut().use_file(Purpose::Save, &path);
    editor.wait("the new name", |editor| editor.ui.query_all_by_value("named").next().is_some());
}

#[test]
fn an_orbit_says_that_it_has_taken_over_from_a_scripted_camera() {
    let mut editor = Editor::open(
        "camera(position: vec3(sin(time), 0, 2), target: vec3(0))\ndraw particles([vec3(0) for k in 0..1])",
    );
    let middle = editor.ui.get_by_label("Viewport").rect().center();
    editor.drag(Modifiers::NONE, PointerButton::Middle, middle, middle + egui::vec2(40.0, 0.0));
    editor.click("Hand it back");
    editor.wait("the note to go", |editor| editor.ui.query_by_label("Hand it back").is_none());
}

#[test]
fn parameters_reach_the_run_and_can_be_reset_or_written_into_the_source() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.drag_along("gain", 1.1);
    editor.step_and_expect("count 10.0");
    editor.click("Reset to 1.0");
    editor.click("Zero");
    editor.step_and_expect("count 1.0");
    editor.drag_along("gain", -0.1);
    editor.click("Write these values into the source");
    assert_eq!(editor.text(), COUNTER.replace("gain = 1", "gain = 0.0"));
}

#[test]
fn the_timeline_rewinds_comes_back_and_goes_on_from_there() {
    let mut editor = Editor::open(COUNTER);
    editor.until("some snapshots", |session| session.past.frames.len() > 3);
    editor.drag_along("Timeline", -0.1);
    editor.until("the start", |session| session.frame == 0 && !session.is_running());
    let present = *editor.session().past.frames.last().unwrap();
    editor.drag_along("Timeline", 1.1);
    editor.until("the present", |session| session.frame == present);
    editor.drag_along("Timeline", -0.1);
    editor.until("the start", |session| session.frame == 0);
    editor.step_and_expect("count 1.0");
    editor.until("the future to be forgotten", |session| session.past.frames == [0]);
}

#[test]
fn a_frame_that_a_rewind_cuts_short_is_not_on_the_timeline() {
    let mut editor = Editor::open(
        "field count: i32
field heap: f32[256, 256]
on frame {
    count += 1
    if frame == 8 { for _ in 0..2_000_000_000 { heap = sin(heap) + 1 } }
}
on button \"Check\" { print(\"ahead by\", count - frame) }",
    );
    editor.until("the slow frame", |session| session.frame == 8);
    // Nothing tells that a frame has begun, but it is due within a sixtieth of a second.
    std::thread::sleep(Duration::from_millis(200));
    editor.ui.state_mut().session.runner.order(Order::Rewind(8));
    editor.click("Check");
    editor.until("the answer", |session| !session.printed.is_empty());
    assert_eq!(editor.session().printed.back().unwrap().text, "ahead by 0");
}

#[test]
fn a_recording_drops_no_frame_and_its_take_renders_alike() {
    let mut editor = Editor::open_paused(&COUNTER.replace("image(count)", "image(count % 7, range: 0..7)"));
    editor.step_and_expect("count 1.0");
    editor.click("Record");
    let choice = editor.path("shot.png");
    editor.ui.state_mut().use_file(Purpose::Capture(String::new()), &choice);
    editor.click("…");
    editor.click("640 × 360");
    editor.click("Start recording");
    editor.sees("Recording: ");

    editor.drag_along("gain", 0.33);
    let moved = editor.session().task.unwrap().done;
    editor.until("frames after the move", |session| session.task.is_some_and(|task| task.done > moved + 3));
    editor.click("Stop and keep");
    editor.until("the recording to end", |session| session.task.is_none());
    editor.click("Render again with these settings");
    editor.sees("shot-2");

    let frames = editor.session().take.as_ref().unwrap().frames() as usize;
    let pictures = |name: &str| {
        (0..).map_while(|k| std::fs::read(editor.path(name).join(format!("{k:04}.png"))).ok()).collect::<Vec<_>>()
    };
    let live = pictures("shot");
    assert!(live.len() == frames && live[0] != live[1] && pictures("shot-2") == live);

    let choice = editor.path("cancelled.gif");
    editor.ui.state_mut().use_file(Purpose::Capture(String::new()), &choice);
    editor.click("Start recording");
    editor.click("Discard");
    editor.click("Cancel");
    editor.until("the recording to end", |session| session.task.is_none());
    assert!(!choice.exists());
}

#[test]
fn the_state_goes_along_to_another_back_end_even_while_the_text_is_broken() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.step_and_expect("count 1.0");
    editor.begin_typing();
    editor.type_text("?");
    editor.click("CPU ▾");
    editor.click("GPU");
    editor.until("the GPU", |session| session.program.as_ref().unwrap().is_on_gpu() && session.errors.len() == 1);
    editor.step_and_expect("count 2.0");
}

#[test]
fn after_a_lost_device_the_run_goes_on_from_the_last_snapshot() {
    let (folder, doomed) = (tempfile::tempdir().unwrap(), open_gpu());
    std::fs::write(folder.path().join("scene.vort"), COUNTER).unwrap();
    let mut editor = Editor::start_in(folder, engine_on(&doomed, Backend::Gpu), true);
    editor.until("some snapshots", |session| session.past.frames.len() > 2);
    doomed.device().destroy();
    editor.until("the run to stop", |session| session.fault.is_some());
    assert!(doomed.check().is_err());
    editor.ui.state().session.runner.set_playing(false);
    for (losses, is_on_gpu) in [(1, true), (2, false)] {
        let (frame, loads) = (editor.session().past.latest.as_ref().unwrap().frame(), editor.session().load_count);
        editor.ui.state_mut().replace_engine(engine_on(&GPU, Backend::Gpu), losses);
        editor.until("the snapshot", |session| {
            session.load_count > loads
                && session.picture.is_some()
                && session.past.frames == [frame]
                && session.frame == frame
        });
        editor.step_and_expect(&format!("count {}.0", frame + 1));
        assert_eq!(editor.session().program.as_ref().unwrap().is_on_gpu(), is_on_gpu);
    }
}

#[test]
fn stop_pauses() {
    let mut editor = Editor::open("on frame { if frame == 4 { stop() } }");
    editor.sees("the scene called `stop()`");
    editor.until("the last frame", |session| session.frame == 5);
    assert!(!editor.session().is_running());
}

#[test]
fn quitting_during_a_recording_asks_and_waits_for_its_file() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.click("Record");
    let choice = editor.path("kept.gif");
    editor.ui.state_mut().use_file(Purpose::Capture(String::new()), &choice);
    editor.click("Start recording");
    editor.until("a frame", |session| session.task.is_some_and(|task| task.done > 0));
    editor.press_with(Modifiers::COMMAND, Key::Q);
    editor.click("Keep");
    editor.sees("Save the take?");
    editor.click("Discard");
    editor.wait("the end", |editor| editor.ui.state().has_quit());
    assert!(choice.exists());
}

#[test]
fn a_nan_from_a_button_that_was_just_pressed_is_found() {
    let mut editor = Editor::open_paused(&COUNTER.replace("count = 0", "count = sqrt(-gain)"));
    editor.click("Zero");
    editor.press(Key::F8);
    editor.sees("`Zero` wrote NaN to count[");
}

#[test]
fn a_nan_after_a_clean_search_is_offered_found_and_gone_to_and_its_report_outlives_a_rewind() {
    const REPORT: &str = "`add` wrote NaN to count[";
    let mut editor = Editor::open_paused(&COUNTER.replace("gain * (i + 1)", "sqrt(2 - frame)"));
    editor.press(Key::F8);
    editor.sees("no NaN");
    (0..5).for_each(|_| editor.press(Key::F10));
    editor.click("Find where it began");
    editor.sees(REPORT);
    assert!(editor.ui.query_all_by_label_contains("no NaN").next().is_none());
    assert!(
        editor.session().notice.as_ref().is_some_and(|notice| notice.contains("NaN") && notice.contains("frame 3"))
    );

    editor.click("Go to frame 3");
    editor.until("that frame", |session| session.frame == 3);
    editor.drag_along("Timeline", -0.1);
    editor.until("the start", |session| session.frame == 0);
    editor.sees(REPORT);
}

#[test]
fn a_reload_that_cuts_a_frame_short_says_so() {
    let slow =
        "field x: i32[100]\non frame { for _ in 0..min(frame, 1) * 2_000_000_000 { forall i in x { x[i] += 1 } } }";
    let mut editor = Editor::open(slow);
    std::fs::write(editor.path("scene.vort"), slow.replace("2_000_000_000", "2")).unwrap();
    editor.sees("left its fields half updated");
}
