//! The Code and Problems panels.

use egui::vec2;

use super::*;

impl Editor {
    /// The middle of a character, both counted from 0, in a text whose lines do not wrap.
    fn place_of(&self, line: usize, column: usize) -> Pos2 {
        let width = self.ui.ctx.fonts_mut(|fonts| fonts.glyph_width(&crate::editor::theme::CODE_FONT, '0'));
        self.ui.get_by_label("Code").rect().min + vec2(39.0 + (column as f32 + 0.5) * width, 12.5 + 17.0 * line as f32)
    }
}

#[test]
fn typing_indents_completes_comments_and_can_be_undone() {
    let mut editor = Editor::open_paused(COUNTER);
    editor.begin_typing();
    editor.type_text("on start {");
    editor.press(Key::Enter);
    editor.type_text("cou");
    editor.sees("field count: f32[8, 4]");
    editor.press(Key::Tab);
    editor.type_text(" = mouse.");
    editor.sees("pos: vec2");
    editor.press(Key::ArrowDown);
    editor.press(Key::Enter);
    editor.type_text(".x + 5");
    editor.press(Key::Enter);
    editor.type_text("}");
    let typed = format!("{COUNTER}on start {{\n    count = mouse.delta.x + 5\n}}");
    assert_eq!(editor.text(), typed);
    editor.sees("ran the new `on start`");
    editor.step_and_expect("count 6.0");

    editor.ui.run_steps(30);
    editor.press_with(Modifiers::COMMAND, Key::Slash);
    assert!(editor.text().ends_with("\n# }"));
    editor.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(editor.text(), typed);
}

#[test]
fn keys_that_come_at_once_keep_their_order() {
    let mut editor = Editor::open(COUNTER);
    editor.begin_typing();
    let key = |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    let text = |text: &str| Event::Text(text.into());
    editor.ui.input_mut().events.extend([text("# 1"), text("x"), key(Key::Backspace), key(Key::Enter), text("# 2")]);
    editor.ui.run_steps(3);
    assert_eq!(editor.text(), format!("{COUNTER}# 1\n# 2"));
}

#[test]
fn find_goes_from_match_to_match_and_replaces() {
    let mut editor = Editor::open(COUNTER);
    editor.press_with(Modifiers::COMMAND, Key::F);
    editor.type_text("GAIN");
    editor.sees("1 of 2");
    editor.press(Key::Enter);
    editor.sees("2 of 2");
    editor.ui.get_by(|node| node.placeholder() == Some("Replace with")).click();
    editor.ui.step();
    editor.type_text("rate");
    editor.click("Replace");
    assert_eq!(editor.text(), COUNTER.replace("gain *", "rate *"));
    editor.click("All");
    assert_eq!(editor.text(), COUNTER.replace("gain", "rate"));
}

#[test]
fn a_name_shows_its_meaning_and_leads_to_its_definition() {
    let mut editor = Editor::open(COUNTER);
    let gain = editor.place_of(4, 43);
    editor.ui.hover_at(gain);
    editor.sees("param gain: f32 = 1 in 0..10");
    editor.sees("How far each frame counts.");
    editor.drag(Modifiers::COMMAND, PointerButton::Primary, gain, gain);
    let at_definition = egui::text::CCursor::new(COUNTER.find("gain").unwrap());
    editor.wait("the cursor to move", |editor| {
        let state = egui::TextEdit::load_state(&editor.ui.ctx, egui::Id::unique("code")).unwrap();
        state.cursor.char_range().is_some_and(|range| range.primary == at_definition)
    });
}

#[test]
fn dragging_a_number_reloads_with_it() {
    let mut editor = Editor::open_paused(COUNTER);
    // So that the line does not wrap.
    editor.ui.set_size(vec2(1600.0, 720.0));
    editor.ui.run_steps(3);
    let one = editor.place_of(4, 54);
    editor.drag(Modifiers::COMMAND, PointerButton::Primary, one, one + vec2(16.0, 0.0));
    assert_eq!(editor.text(), COUNTER.replace("i + 1", "i + 4"));
    editor.sees("reloaded: kept 1 field");
    editor.step_and_expect("count 4.0");
}

#[test]
fn an_error_is_listed_and_a_click_goes_there_while_the_old_program_runs() {
    let mut editor = Editor::open(COUNTER);
    std::fs::write(editor.path("scene.vort"), COUNTER.replace("+= gain", "+= ain")).unwrap();
    editor.sees("no value is called `ain`");
    let frame = editor.session().frame;
    editor.until("more frames", |session| session.frame > frame);
    editor.ui.get_by_label_contains("scene.vort:5:43").click();
    editor.ui.run_steps(3);
    editor.type_text("g");
    assert_eq!(editor.text(), COUNTER);
    editor.until("the error to go", |session| session.errors.is_empty());
}

#[test]
fn an_endless_loop_pauses_and_the_next_good_edit_goes_on() {
    let mut editor = Editor::open(COUNTER);
    let endless = COUNTER.replace("add();", "while count[0, 0] > 0 { count[1, 1] += 1 };");
    std::fs::write(editor.path("scene.vort"), endless).unwrap();
    editor.sees("scene.vort:7:12  this `while` loop is over its budget");
    let frame = editor.session().frame;
    std::fs::write(editor.path("scene.vort"), COUNTER).unwrap();
    editor.until("the run to go on", |session| session.fault.is_none() && session.frame > frame);
}

#[test]
fn the_first_nan_is_found_by_replaying_what_the_user_did() {
    let mut editor = Editor::open_paused(
        &COUNTER.replace("{ count = 0 }", "{ count[5, 2] = -1e30 }").replace("gain * (i + 1)", "sqrt(count[i, j] + 1)"),
    );
    editor.step_and_expect("count 1.0");
    editor.click("Zero");
    (0..3).for_each(|_| editor.press(Key::F10));
    editor.until("more frames", |session| session.frame == 4);
    editor.click("Problems");
    editor.click("Find first NaN");
    editor.sees("scene.vort:5:28  NaN or infinity: `add` wrote NaN to count[5, 2] (frame 1)");
    assert_eq!(editor.session().frame, 4);
}

#[test]
fn keys_just_before_an_escape_are_not_lost() {
    let mut editor = Editor::open(COUNTER);
    editor.begin_typing();
    let press = |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    editor.ui.input_mut().events.extend([Key::Backspace, Key::Escape].map(press));
    editor.ui.run_steps(4);
    editor.type_text("x");
    assert_eq!(editor.text(), COUNTER.trim_end());
}
