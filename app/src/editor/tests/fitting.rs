//! Fit.

use super::*;

/// After 60 frames the miss is least at a speed of 2, and at as much drag as its slider allows.
const GLIDER: &str = "param speed = 0.5 in 0..3\nparam drag = 0.01 in 0.001..0.1 log\nparam spare = 7\nfield x: f32
on frame { x += speed / 60; assert speed < 2.1 }
plot \"miss\" (x - 2) ** 2 + (drag - 1) ** 2
draw image([x for i, j in 0..1, 0..1])";

fn fit(editor: &mut Editor, sliders: &[&str]) {
    editor.click("Fit…");
    sliders.iter().for_each(|name| editor.click(&format!("Move {name}")));
    editor.click("Start the fit");
}

#[test]
fn a_fit_moves_the_chosen_sliders_within_their_ranges_and_steps_back_from_faults() {
    let mut editor = Editor::open_paused(GLIDER);
    fit(&mut editor, &["speed", "drag"]);
    editor.until("the fit's end", |session| session.notice.as_ref().is_some_and(|it| it.contains("the fit went")));
    editor.until("the values", |session| {
        let values: Vec<f64> = session.param_values.iter().map(|value| value[0].as_f64()).collect();
        (values[0] - 2.0).abs() < 2e-3 && (values[1] - 0.1).abs() < 1e-6 && values[2] == 7.0
    });
}

#[test]
fn a_fit_says_when_its_sliders_change_nothing() {
    let mut editor = Editor::open_paused(GLIDER);
    fit(&mut editor, &["spare"]);
    editor.sees("found nothing lower");
    assert_eq!(editor.session().param_values[2][0].as_f64(), 7.0);
}
