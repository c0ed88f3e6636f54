//! What is set up in the picture and written into the text: slices and camera keys. And saving plots.

use super::*;
use crate::editor::file_dialog::Purpose;

const CUBE: &str = "field f: f32[4, 4, 4]\n";

impl Editor {
    fn runs_its_text(&mut self) {
        self.until("the text to run", |session| {
            session.scene().is_some_and(|scene| scene.sources().files[0].text == session.document.text)
        });
    }

    /// Along z, between two shares of the unit cube.
    fn drag_slice(&mut self, from: f32, to: f32) {
        self.runs_its_text();
        self.until("the slice", |session| session.cuts.first().is_some_and(|cut| (cut.share - from).abs() < 0.02));
        let [from, to] = [from, to].map(|z| {
            let share = self.session().projection.unwrap().place_of([0.0, 1.0, z]).unwrap();
            self.ui.get_by_label("Viewport").rect().lerp_inside(egui::Vec2::from(share))
        });
        self.drag(Modifiers::NONE, PointerButton::Primary, from, to);
    }
}

#[test]
fn a_dragged_slice_is_written_into_the_text_or_sets_its_parameter() {
    let mut editor = Editor::open_paused(&format!("{CUBE}draw slice(f)\n"));
    editor.drag_slice(0.5, 0.8);
    assert_eq!(editor.text(), format!("{CUBE}draw slice(f, at: 0.8)\n"));
    editor.drag_slice(0.8, 0.25);
    assert_eq!(editor.text(), format!("{CUBE}draw slice(f, at: 0.25)\n"));

    let text = format!("{CUBE}param cut = 0.5 in 0.3..1\ndraw slice(f, at: cut)\n");
    let mut editor = Editor::open_paused(&text);
    editor.drag_slice(0.5, 0.1);
    editor.until("the slice to stop at the slider's end", |session| session.cuts[0].share == 0.3);
    assert_eq!(editor.text(), text);
}

#[test]
fn a_camera_key_keeps_what_is_seen_and_replaces_one_of_the_same_frame() {
    let mut editor = Editor::open_paused(&format!("{CUBE}draw volume(f)  # fog\nplot \"t\" time\n"));
    let is_turned_to = |session: &Session, yaw: f64| {
        let offset = session.projection.map(|projection| projection.shot.eye - projection.shot.target);
        offset.is_some_and(|offset| (offset.x.atan2(offset.z) - yaw).abs() < 0.01)
    };
    let mut yaw = 0.55f64.atan();
    for (steps, keys) in [(0, 1), (1, 2), (0, 2)] {
        (0..steps).for_each(|_| editor.press(Key::F10));
        editor.until("the frame", |session| session.frame == keys - 1 && is_turned_to(session, yaw));
        let middle = editor.ui.get_by_label("Viewport").rect().center();
        editor.drag(
            Modifiers::NONE,
            PointerButton::Middle,
            middle,
            middle + egui::vec2(20.0 * (keys + steps) as f32, 0.0),
        );
        yaw -= 0.16 * f64::from(keys + steps);
        editor.until("the orbit", |session| is_turned_to(session, yaw));
        editor.press_with(Modifiers::COMMAND, Key::K);
        editor.runs_its_text();
        assert_eq!(editor.text().matches("\ncamera(frame: ").count(), keys as usize, "{}", editor.text());
    }
    editor.press(Key::F10);
    editor.until("the last key to hold", |session| session.frame == 2 && is_turned_to(session, yaw));
    assert!(
        editor.text().contains("# fog\ncamera(frame: 0, position: vec3(")
            && editor.text().ends_with("plot \"t\" time\n")
    );
}

#[test]
fn the_plots_save_as_a_figure() {
    let mut editor = Editor::open("plot \"growth\" 2.0 ** (frame % 20) log\ndraw chart(\"growth\")\n");
    editor.until("points", |session| session.charts.0.first().is_some_and(|chart| chart.series[0].points.len() > 12));
    editor.sees("Save…");
    let path = editor.path("plots.svg");
    editor.ui.state_mut().use_file(Purpose::SavePlots, &path);
    editor.sees("saved");
    assert!(std::fs::read_to_string(path).unwrap().contains(">10²<"));
}

#[test]
fn the_scene_is_exported_as_a_page_unless_the_web_cannot_run_it() {
    for (ty, is_exported) in [("f32", true), ("f64", false)] {
        let mut editor =
            Editor::open(&format!("## Rising\n\nfield a: {ty}[4, 4]\non frame {{ a += 1 }}\ndraw image(a)\n"));
        editor.until("a frame", |session| session.frame > 0);
        let path = editor.path("page.html");
        editor.ui.state_mut().use_file(Purpose::SavePage, &path);
        editor.sees(if is_exported { "exported" } else { "a web page cannot run this scene" });
        assert_eq!(std::fs::read_to_string(path).is_ok_and(|page| page.contains("<h1>Rising</h1>")), is_exported);
    }
}

#[test]
fn a_dropped_data_file_is_declared_and_drawn() {
    let (mut editor, elsewhere) = (Editor::open_paused("const points = 3\n"), tempfile::tempdir().unwrap());
    let files = [
        (
            editor.path("points.csv"),
            "x,y\n1,2\n3,5.5\n",
            "field points_2: vec2[_] from \"points.csv\"\nview 0.8..3.2, 1.8..5.7\ndraw particles(points_2)\n",
        ),
        (editor.path("sum.txt"), "1.5\n2\n4\n", "for i in sum_2], sum_2_share(sum_2)))\n"),
        (
            elsewhere.path().join("3 \"a\".obj"),
            "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
            "draw mesh(data_3__a_, data_3__a__triangles)\n",
        ),
    ];
    for (path, contents, ending) in files {
        std::fs::write(&path, contents).unwrap();
        editor.ui.state_mut().use_file(Purpose::Open, &path);
        assert!(editor.text().ends_with(ending), "{}", editor.text());
        editor.runs_its_text();
        editor.ui.state_mut().session.undo(false);
    }
}
