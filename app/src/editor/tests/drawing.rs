//! The palette, strokes and handles, and how they are kept.

use std::fs;

use vortica_runtime::Simulation;

use super::*;
use crate::editor::file_dialog::Purpose;
use crate::editor::runner::Order;

const WALLS: &str = "\
const N = 20
param source = vec2(0.25, 0.75) handle
param gain = 1 in 0..10
field wall: bool[N, N]
field changes: i32
## Blocks the way.
on tool \"Wall\" { paint(wall, true) }
on change { changes += 1 }
on button \"Count\" { print(sum(i32(wall)), \"cells\") }
on button \"Changes\" { print(changes, \"changes\") }
draw image(wall)
";

impl Editor {
    fn on_screen(&self, [x, y]: [f32; 2]) -> Pos2 {
        let share = self.session().projection.unwrap().place_of([x, y, 0.0]).unwrap();
        self.ui.get_by_label("Viewport").rect().lerp_inside(egui::Vec2::from(share))
    }

    /// Between two points of the view.
    fn stroke(&mut self, button: PointerButton, from: [f32; 2], to: [f32; 2]) {
        self.until("the text to run", |session| {
            session.scene().is_some_and(|scene| scene.sources().files[0].text == session.document.text)
        });
        self.drag(Modifiers::NONE, button, self.on_screen(from), self.on_screen(to));
    }

    /// A box of 4 by 2 cells, whose lower left corner is there.
    fn build_at(&mut self, [x, y]: [f32; 2]) {
        self.click("Box");
        self.stroke(PointerButton::Primary, [x, y], [x + 0.2, y + 0.1]);
    }

    /// Presses a button of the scene until it prints that.
    #[track_caller]
    fn hears(&mut self, button: &str, answer: &str) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.ui.state_mut().session.printed.clear();
            self.click(button);
            self.until("an answer", |session| !session.printed.is_empty());
            let heard = &self.session().printed.back().unwrap().text;
            if heard == answer {
                return;
            }
            assert!(Instant::now() < deadline, "heard {heard}, and not {answer}, with the text\n{}", self.text());
        }
    }

    #[track_caller]
    fn has_cells(&mut self, count: usize) {
        self.hears("Count", &format!("{count} cells"));
    }
}

#[test]
fn a_stroke_on_a_paused_scene_is_drawn_written_undone_and_kept_by_a_reset() {
    let mut editor = Editor::open_paused(WALLS);
    editor.press(Key::F10);
    editor.build_at([0.5, 0.2]);
    editor.has_cells(8);
    assert!(
        editor.text().starts_with(WALLS) && editor.text().contains("setup {\n    stroke(\"Wall\", \"box\", [vec2(")
    );
    editor.stroke(PointerButton::Secondary, [0.5, 0.2], [0.6, 0.3]);
    editor.has_cells(4);
    assert_eq!(editor.session().frame, 1);

    editor.press_with(Modifiers::COMMAND, Key::Z);
    editor.has_cells(8);
    assert_eq!(editor.session().frame, 1);
    editor.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    editor.has_cells(4);
    editor.press(Key::F5);
    editor.until("a reset", |session| session.frame == 0);
    editor.has_cells(4);

    editor.click("Clear drawing");
    editor.has_cells(0);
    assert!(!editor.text().contains("stroke("));
    editor.press_with(Modifiers::COMMAND, Key::Z);
    editor.has_cells(4);
}

#[test]
fn each_shape_is_written_as_itself() {
    let mut editor = Editor::open_paused(WALLS);
    for shape in ["Brush", "Line", "Disc: click, or drag from its centre"] {
        editor.click(shape);
        editor.stroke(PointerButton::Primary, [0.8, 0.2], [0.9, 0.2]);
    }
    editor.click("Polygon: click each corner, and the last one twice");
    for corner in [[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3], [0.1, 0.1]] {
        editor.stroke(PointerButton::Primary, corner, corner);
    }
    editor.until("four strokes", |session| session.own_strokes().len() == 4);
    let strokes = editor.session().own_strokes();
    let shapes: Vec<_> = strokes.iter().map(|(stroke, _)| (stroke.shape.name(), stroke.points.len())).collect();
    assert_eq!(shapes, [("brush", 2), ("line", 2), ("disc", 1), ("polygon", 4)]);
    assert!((strokes[2].0.radius - 0.1).abs() < 0.005);
    // The disc covers 12 centres, and the square 16.
    editor.has_cells(28);
}

#[test]
fn a_stroke_can_be_picked_moved_and_deleted() {
    let mut editor = Editor::open_paused(WALLS);
    editor.build_at([0.1, 0.1]);
    editor.build_at([0.6, 0.1]);
    editor.has_cells(16);
    editor.click("Pick");
    editor.stroke(PointerButton::Primary, [0.2, 0.15], [0.6, 0.15]);
    editor.has_cells(12);
    editor.stroke(PointerButton::Primary, [0.75, 0.15], [0.75, 0.15]);
    editor.press(Key::Delete);
    editor.has_cells(8);
    let [(kept, _)] = editor.session().own_strokes() else { panic!("{}", editor.text()) };
    assert!((kept.points[0][0] - 0.5).abs() < 0.005, "{kept:?}");
}

#[test]
fn saving_keeps_strokes_sliders_and_handles_and_undo_takes_the_defaults_back() {
    let mut editor = Editor::open_paused(WALLS);
    editor.build_at([0.5, 0.2]);
    editor.stroke(PointerButton::Primary, [0.25, 0.75], [0.5, 0.5]);
    editor.hears("Changes", "1 changes");
    editor.drag_along("gain", 1.1);
    let drawn = editor.text().to_owned();
    editor.press_with(Modifiers::COMMAND, Key::S);
    let saved = fs::read_to_string(editor.path("scene.vort")).unwrap();
    assert_eq!(saved, drawn.replace("vec2(0.25, 0.75)", "vec2(0.5, 0.5)").replace("gain = 1 ", "gain = 10.0 "));
    assert_eq!(saved.matches("stroke(").count(), 1);
    editor.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(editor.text(), drawn);
}

#[test]
fn unsaved_strokes_carry_over_to_a_save_from_elsewhere() {
    let mut editor = Editor::open_paused(WALLS);
    editor.build_at([0.5, 0.2]);
    fs::write(editor.path("scene.vort"), WALLS.replace("N = 20", "N = 40")).unwrap();
    editor.has_cells(32);
    assert!(editor.text().starts_with("const N = 40") && editor.session().document.is_unsaved());
    assert!(editor.ui.query_by_label("Keep my edits").is_none());
}

#[test]
fn a_rewind_and_a_step_back_go_to_before_a_stroke() {
    let mut editor = Editor::open_paused(WALLS);
    let step = |editor: &mut Editor, modifiers, frame| {
        editor.press_with(modifiers, Key::F10);
        editor.until("that frame", |session| session.frame == frame);
    };
    (1..=2).for_each(|frame| step(&mut editor, Modifiers::NONE, frame));
    editor.build_at([0.5, 0.2]);
    (3..=4).for_each(|frame| step(&mut editor, Modifiers::NONE, frame));
    step(&mut editor, Modifiers::SHIFT, 3);
    editor.has_cells(8);
    editor.ui.state_mut().session.runner.order(Order::Rewind(0));
    editor.has_cells(0);
    editor.press(Key::F5);
    editor.has_cells(8);
}

#[test]
fn a_take_draws_its_strokes_at_their_frames_though_the_text_has_them_too() {
    let mut editor = Editor::open_paused(WALLS);
    editor.build_at([0.1, 0.1]);
    editor.click("Record");
    let choice = editor.path("film.gif");
    editor.ui.state_mut().use_file(Purpose::Capture(String::new()), &choice);
    editor.click("…");
    editor.click("640 × 360");
    editor.click("Reset first");
    editor.click("Start recording");
    editor.until("some frames", |session| session.task.is_some_and(|task| task.done > 1));
    editor.build_at([0.5, 0.2]);
    editor.has_cells(16);
    let drawn = editor.session().task.unwrap().done;
    editor.until("later frames", |session| session.task.is_some_and(|task| task.done > drawn + 2));
    editor.click("Stop and keep");
    editor.until("the take", |session| session.take.is_some() && session.own_strokes().len() == 2);

    let (take, program) = (editor.session().take.clone().unwrap(), editor.session().program.clone().unwrap());
    let mut simulation = Simulation::new(program);
    let cells = |simulation: &mut Simulation| simulation.read("wall").unwrap().to_f64().iter().sum::<f64>();
    take.begin(&mut simulation).unwrap();
    assert_eq!(cells(&mut simulation), 8.0);
    (0..take.frames()).for_each(|_| take.step(&mut simulation).unwrap());
    assert_eq!(cells(&mut simulation), 16.0);
}

#[test]
fn the_stage_has_the_palette_and_the_controls_over_a_picture_that_fills_it() {
    let mut editor = Editor::open_paused(WALLS);
    editor.press(Key::F11);
    // The harness keeps a margin of 8 points.
    editor.until("the wider picture", |session| session.picture.as_ref().unwrap().size() == [1264, 704]);
    editor.build_at([0.5, 0.4]);
    editor.has_cells(8);
    assert!(editor.ui.query_by_role_and_label(Role::Slider, "gain").is_some());
    editor.press(Key::Escape);
    editor.sees("Problems");
}
