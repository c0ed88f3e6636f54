//! The panels that show what is inside: Viewport, Fields, Console, Plots, Profile, Memory and Generated code.

use egui::vec2;

use super::*;
use crate::editor::file_dialog::Purpose;

#[test]
fn the_viewport_reads_out_cells_and_pans_zooms_and_fills_the_window() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.step_and_expect("count 1.0");
    let picture = editor.ui.get_by_label("Viewport").rect();
    let cell = picture.width() / 8.0;
    let place = picture.center() + vec2(0.5, -0.5) * cell;
    editor.ui.hover_at(place);
    editor.sees("count[4, 2] = 5");
    editor.drag(Modifiers::NONE, PointerButton::Middle, place - vec2(2.0 * cell, 0.0), place);
    editor.sees("count[2, 2] = 3");
    editor.ui.event(Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: vec2(0.0, 1000.0),
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Wheel,
        modifiers: Modifiers::NONE,
    });
    editor.ui.run_steps(20);
    editor.ui.hover_at(Pos2::ZERO);
    editor.until("no readout", |session| session.queries.is_empty());
    editor.ui.state_mut().session.findings.readouts.clear();
    editor.ui.hover_at(place + vec2(2.0 * cell, 2.0 * cell));
    editor.until("the same cell further out", |session| {
        session.findings.readouts.iter().any(|it| it.place == "count[2, 2]")
    });
    editor.press(Key::F4);
    editor.sees("count[6, 0] = 7");
    editor.press(Key::F11);
    assert!(editor.ui.get_by_label("Viewport").rect().width() > 1250.0);
}

#[test]
fn a_readout_names_each_field_once_under_two_layers() {
    let mut editor =
        Editor::open_paused(&format!("{COUNTER}draw image(count + 1)\ndraw image(2 * count, opacity: 0.5)"));
    editor.ui.hover_at(editor.ui.get_by_label("Viewport").rect().center() + vec2(5.0, -5.0));
    editor.sees("count[4, 2] = 0");
    let places: Vec<&str> = editor.session().findings.readouts.iter().map(|it| it.place.as_str()).collect();
    assert!(places.iter().all(|place| places.iter().filter(|other| *other == place).count() == 1), "{places:?}");
}

#[test]
fn at_first_the_picture_has_two_fifths_of_the_window() {
    let mut editor = Editor::open(include_str!("../../../../scenes/starter.vort"));
    editor.ui.set_size(vec2(1360.0, 820.0));
    editor.ui.run_steps(3);
    let picture = editor.ui.get_by_label("Viewport").rect();
    assert!(picture.area() >= 0.4 * 1360.0 * 820.0, "{picture:?}");
}

#[test]
fn a_pinch_zooms() {
    let mut editor = Editor::open_paused(COUNTER);
    let span = |session: &Session| session.projection.unwrap().height_at([0.0; 3]);
    let before = span(editor.session());
    editor.ui.hover_at(editor.ui.get_by_label("Viewport").rect().center());
    editor.ui.step();
    editor.ui.event(Event::Zoom(2.0));
    editor.until("half the view", |session| (span(session) / before - 0.5).abs() < 1e-3);
}

#[test]
fn a_field_shows_its_figures_a_table_and_a_picture_and_can_be_pinned_and_exported() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.step_and_expect("count 1.0");
    editor.click("Fields");
    editor.sees("f32[8, 4] · 128 B");
    editor.sees("4.5");
    editor.click("Pin");
    editor.press(Key::F5);
    editor.until("a reset", |session| session.frame == 0);
    editor.step_and_expect("count 2.0");
    editor.click("View");
    editor.sees("from 2 to 16");
    editor.click("Table");
    editor.wait("a row of the table", |editor| editor.ui.query_all_by_label("14").count() == 4);
    let path = editor.path("count.csv");
    editor.ui.state_mut().use_file(Purpose::Export("count".into()), &path);
    editor.sees("saved ");
    assert!(std::fs::read_to_string(path).unwrap().ends_with("16.0,16.0,16.0,16.0\n"));
}

#[test]
fn the_console_shows_prints_and_leads_to_them() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.click("Clear");
    editor.step_and_expect("count 1.0");
    editor.click("count 1.0");
    editor.ui.step();
    editor.type_text("# ");
    assert_eq!(editor.text(), COUNTER.replace("print", "# print"));
}

#[test]
fn plots_follow_the_run() {
    let mut editor = Editor::open(&format!("{COUNTER}plot \"growth\" count[1, 0] against count[0, 0]"));
    editor.sees("against count[0, 0]");
    editor.until("points", |session| session.charts.0[0].series.iter().all(|series| series.points.len() > 3));
    let last = |k: usize| editor.session().charts.0[0].series[k].points.back().unwrap()[1];
    assert_eq!(last(0), 2.0 * last(1));
}

#[test]
fn pointing_at_a_plot_reads_out_its_value() {
    let mut editor = Editor::open(&format!("{COUNTER}plot \"level\" 0.375"));
    editor.until("points", |session| session.charts.0.iter().any(|chart| chart.series[0].points.len() > 100));
    editor.ui.run_steps(2);
    let title = editor.ui.get_by_label("level").rect();
    let mut places = (0..40u8).map(|k| title.left_bottom() + vec2(200.0, 4.0 * f32::from(k)));
    assert!(places.any(|place| {
        editor.ui.hover_at(place);
        editor.ui.run_steps(3);
        editor.ui.query_all_by_label_contains("0.375 = 0.375 at ").next().is_some()
    }));
}

#[test]
fn the_profile_times_each_launch_and_leads_to_its_line() {
    let mut editor = Editor::open(COUNTER);
    editor.click("Profile");
    editor.click("add");
    let row = editor.session().profile.rows.iter().find(|row| row.name == "add").unwrap();
    assert!(row.line == 5 && (row.runs - 1.0).abs() < 1e-9 && row.seconds > 0.0 && row.gigabytes_a_second() > 0.0);
    editor.ui.step();
    editor.type_text("# ");
    assert_eq!(editor.text(), COUNTER.replace("forall", "# forall"));
}

#[test]
fn the_memory_panel_shows_strides_and_what_is_active() {
    let scene =
        "layout pointer(i: 8, j: 8) { dense(i: 4, j: 4) { field a: f64; field b: f32 } }\non start { a[9, 9] = 1 }";
    let mut editor = Editor::open(scene);
    editor.click("Memory");
    editor.sees("a: 16 stored");
    editor.sees("dense(i: 4, j: 4)  at 0, stride 16, 256 B");
    assert_eq!(editor.session().findings.activity[0].0.values.iter().position(Option::is_some), Some(8 * 32 + 8));
}

#[test]
fn generated_code_follows_the_cursor() {
    let mut editor = Editor::open(COUNTER);
    editor.click("Generated code");
    editor.sees("of \"on frame\"");
    editor.click("Code");
    (0..5).for_each(|_| editor.press(Key::ArrowUp));
    editor.sees("# launch 0 of \"add\", line 5");
    editor.click("WGSL");
    editor.sees("// launch 0 of \"add\"");
    editor.click("Vector");
    editor.sees("; launch 0 of \"add\"");
    editor.click("CLIF");
    editor.sees("function ");
}
