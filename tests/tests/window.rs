//! Drives the editor as a user does, on an X server of its own, and judges it by what is on the screen.
//!
//! Needs the Debian packages xvfb, xdotool, libxkbcommon-x11-0, libxcursor1, libxi6 and mesa-vulkan-drivers.

#![cfg(target_os = "linux")]

#[path = "window/desktop.rs"]
mod desktop;
#[path = "window/screenshot.rs"]
mod screenshot;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use desktop::{Desktop, Editor};
use screenshot::{Colour, Region};

const GREEN: Colour = [0, 255, 0];
const BLUE: Colour = [0, 0, 255];
const CYAN: Colour = [0, 255, 255];
const YELLOW: Colour = [255, 255, 0];
/// The theme's, for the text cursor and for errors.
const ACCENT: Colour = [0x62, 0xb6, 0xe8];
const RED: Colour = [0xf2, 0x7d, 0x82];

/// The theme's, for the filled part of a slider and for a panel's main button.
const SELECTION: Colour = [0x2b, 0x5a, 0x7d];

/// In the code pane, below the end of the text.
const CODE_PANE: [u32; 2] = [300, 470];

/// A click leaves a yellow spot on the ground. A right click starts a frame that takes hours.
const SCENE: &str = "\
use \"ground.vort\"
const N = 64
field spots, toil: i32[N, N]
field picture: vec3[N, N]
on frame {
    if mouse.right {
        for k in 0..2_000_000_000 { forall I in toil { toil[I] += k } }
    }
    forall I in spots {
        let is_near = distance((vec2(I) + 0.5) / N, mouse.pos) < 0.06
        if mouse.left and is_near { spots[I] = 1 }
        if key(\"space\") { spots[I] = 0 }
        picture[I] = if spots[I] == 1 { vec3(1, 1, 0) } else { GROUND }
    }
}
draw image(picture)
";

struct Files {
    folder: tempfile::TempDir,
}

impl Files {
    fn new(scene: &str) -> Files {
        let files = Files { folder: tempfile::tempdir().unwrap() };
        fs::write(files.scene(), scene).unwrap();
        files.write_ground("vec3(0, 1, 0)");
        files
    }

    fn scene(&self) -> PathBuf {
        self.folder.path().join("spots.vort")
    }

    /// In place, and into the file that the scene uses.
    fn write_ground(&self, colour: &str) {
        fs::write(self.folder.path().join("ground.vort"), format!("const GROUND = {colour}\n")).unwrap();
    }

    fn save_by_rename(&self, text: &str) {
        let draft = self.folder.path().join("spots.vort.new");
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.scene()).unwrap();
    }
}

fn await_ground(editor: &Editor, colour: Colour) -> Region {
    editor.await_screen(&format!("a ground of {colour:?}"), |screen| screen.find(colour).filter(|it| it.area > 50_000))
}

fn await_errors(editor: &Editor, are_shown: bool) {
    editor.await_screen("errors to come or go", |screen| (screen.find(RED).is_some() == are_shown).then_some(()));
}

/// Waits for a spot that is centred on `place`.
fn await_spot(editor: &Editor, place: [u32; 2]) {
    editor.await_screen(&format!("a spot at {place:?}"), |screen| {
        let spot = screen.find_near(YELLOW, place, 70)?;
        (0..2).all(|axis| spot.at([0.5, 0.5])[axis].abs_diff(place[axis]) <= 8).then_some(())
    });
}

fn edit_live(backend: &str) {
    let (desktop, files) = (Desktop::start(), Files::new(SCENE));
    let editor = desktop.open(&files.scene(), backend);
    editor.await_title("spots.vort — Vortica");
    let ground = await_ground(&editor, GREEN);
    let [first, second, third] = [[0.25, 0.3], [0.7, 0.8], [0.7, 0.25]].map(|share| ground.at(share));

    // The press and the release come at once, well within a frame.
    editor.click(first, 1);
    await_spot(&editor, first);

    // A save by rename changes the picture and keeps the fields.
    files.save_by_rename(&SCENE.replace("{ GROUND }", "{ vec3(0, 0, 1) }"));
    await_ground(&editor, BLUE);
    await_spot(&editor, first);

    // With errors in the text, the old program goes on.
    files.save_by_rename(&SCENE.replace("{ GROUND }", "{ GROUND +"));
    await_errors(&editor, true);
    editor.click(second, 1);
    await_spot(&editor, second);
    await_ground(&editor, BLUE);
    files.save_by_rename(SCENE);
    await_ground(&editor, GREEN);
    await_errors(&editor, false);

    // During a slow frame the window still takes text, shows it and saves it.
    editor.click(second, 3);
    editor.click(CODE_PANE, 1);
    editor.await_screen("the text cursor", |screen| screen.find_near(ACCENT, [100, 400], 110));
    editor.type_text("oops");
    editor.await_title("*spots.vort — Vortica");
    await_errors(&editor, true);
    editor.click(third, 1);
    editor.press("ctrl+s");
    editor.await_title("spots.vort — Vortica");
    assert_eq!(fs::read_to_string(files.scene()).unwrap(), format!("{SCENE}oops"));
    assert!(editor.screen().find_near(YELLOW, third, 70).is_none(), "the slow frame should not have ended");

    // A reload cuts that frame short, and the click that had to wait is not lost.
    files.save_by_rename(SCENE);
    await_spot(&editor, third);

    files.write_ground("vec3(0, 1, 1)");
    await_ground(&editor, CYAN);
    await_spot(&editor, first);

    editor.press("space");
    editor.await_screen("the key to wipe the spots", |screen| screen.find(YELLOW).is_none().then_some(()));

    editor.press("F6");
    editor.await_idleness();
    editor.press("ctrl+q");
    editor.await_clean_exit();
}

#[test]
fn editing_is_live_on_the_cpu() {
    edit_live("cpu");
}

#[test]
fn editing_is_live_on_the_gpu() {
    edit_live("gpu");
}

#[test]
fn a_broken_scene_opens_and_a_fault_waits_for_the_next_good_edit() {
    let (desktop, files) = (Desktop::start(), Files::new("field a: f32["));
    let editor = desktop.open(&files.scene(), "cpu");
    await_errors(&editor, true);

    files.save_by_rename(&SCENE.replace("on frame {", "on frame {\n    assert not key(\"f\")"));
    let place = await_ground(&editor, GREEN).at([0.4, 0.6]);
    await_errors(&editor, false);
    editor.click(place, 1);
    await_spot(&editor, place);
    editor.press("f");
    await_errors(&editor, true);
    editor.await_idleness();

    files.write_ground("vec3(0, 0, 1)");
    await_ground(&editor, BLUE);
    await_spot(&editor, place);
    await_errors(&editor, false);
}

#[test]
fn a_drag_orbits_the_camera_and_a_reload_keeps_it() {
    let scene = "\
use \"ground.vort\"
camera(position: vec3(0, 0, 1), target: vec3(0))
draw image([if camera.position.x < -0.2 { GROUND } else { vec3(0, 0, 1) } for i, j in 0..1, 0..1])
";
    let (desktop, files) = (Desktop::start(), Files::new(scene));
    let editor = desktop.open(&files.scene(), "cpu");
    let ground = await_ground(&editor, BLUE);
    editor.drag(ground.at([0.3, 0.5]), ground.at([0.5, 0.5]), 2);
    await_ground(&editor, GREEN);
    files.write_ground("vec3(0, 1, 1)");
    await_ground(&editor, CYAN);
}

/// It is blue until `level` has been raised, and then stays cyan.
const LATCH: &str = "\
param level = 0.3 in 0..1
field peak: f32
on frame { peak = max(peak, level) }
draw image([ground(peak) for i, j in 0..1, 0..1])
fn ground(peak: f32) { vec3(0, f32(peak > 0.9), 1) }
";

#[test]
fn a_scene_is_opened_edited_broken_mended_tuned_rewound_recorded_and_saved() {
    let (desktop, files) = (Desktop::start(), Files::new(LATCH));
    let editor = desktop.open(&files.scene(), "gpu");
    await_ground(&editor, BLUE);

    editor.click(CODE_PANE, 1);
    editor.type_text("draw circle(vec2(0.5), radius: 0.1, width: 30, color: vec3(1, 1, 0) *");
    await_errors(&editor, true);
    editor.type_text(" 1)");
    await_errors(&editor, false);
    editor.await_screen("the new layer", |screen| screen.find(YELLOW));

    let among_controls = |what| editor.await_screen(what, |screen| screen.find_near(SELECTION, [790, 540], 60));
    let slider = among_controls("the slider");
    editor.drag(slider.at([0.9, 0.5]), [1275, slider.at([0.5, 0.5])[1]], 1);
    await_ground(&editor, CYAN);

    editor.drag([1100, 688], [5, 688], 1);
    await_ground(&editor, BLUE);

    editor.press("ctrl+r");
    let start = editor.await_screen("the record button", |screen| {
        screen.find_near(SELECTION, [1150, 280], 120).filter(|it| it.area > 3000)
    });
    editor.click(start.at([0.5, 0.5]), 1);
    editor.await_screen("the recording's lamp", |screen| screen.find_near(RED, [15, 707], 10));
    editor.click([start.at([0.2, 0.5])[0], start.at([0.5, 0.5])[1] + 26], 1);
    let video = files.folder.path().join("spots.mp4");
    editor.await_screen("the video", |_| video.exists().then_some(()));
    let decoded = Command::new("ffmpeg")
        .arg("-i")
        .arg(&video)
        .args("-frames:v 1 -s 1x1 -f rawvideo -pix_fmt rgb24 -".split(' '))
        .output();
    assert!(matches!(decoded.unwrap().stdout[..], [0..60, 0..60, 100..=255]), "the video should be mostly blue");

    editor.press("ctrl+s");
    editor.await_title("spots.vort — Vortica");
    assert!(fs::read_to_string(files.scene()).unwrap().ends_with("color: vec3(1, 1, 0) * 1)"));
}

#[test]
fn neither_a_new_device_nor_a_kill_loses_anything() {
    let (desktop, files) = (Desktop::start(), Files::new(SCENE));
    let editor = desktop.open(&files.scene(), "gpu");
    let place = await_ground(&editor, GREEN).at([0.4, 0.6]);
    editor.click(place, 1);
    await_spot(&editor, place);
    editor.click(CODE_PANE, 1);
    editor.type_text("# mine");
    editor.await_title("*spots.vort — Vortica");

    // Rewinding takes a snapshot of the present, and this comes back to it.
    editor.drag([5, 688], [1270, 688], 1);
    await_spot(&editor, place);
    editor.click([470, 15], 1);
    editor.await_screen("the menu", |screen| screen.find_near([0x37, 0x41, 0x51], [679, 100], 12));
    editor.click([540, 168], 1);
    editor.await_screen("the banner", |screen| screen.find_near([0xe8, 0xbc, 0x6e], [700, 50], 30));
    editor.await_screen("the spot", |screen| screen.find(YELLOW));

    drop(editor);
    let editor = desktop.open(&files.scene(), "cpu");
    editor.await_title("*spots.vort — Vortica");
    editor.await_idleness();
    editor.press("ctrl+s");
    editor.await_title("spots.vort — Vortica");
    assert_eq!(fs::read_to_string(files.scene()).unwrap(), format!("{SCENE}# mine"));
}

#[test]
fn a_signal_loses_neither_text_nor_a_recording() {
    for signal in ["TERM", "HUP"] {
        let (desktop, files) = (Desktop::start(), Files::new(LATCH));
        let editor = desktop.open(&files.scene(), "cpu");
        await_ground(&editor, BLUE);
        editor.click(CODE_PANE, 1);
        editor.type_text("# mine");
        editor.press("ctrl+r");
        let start = editor.await_screen("the record button", |screen| {
            screen.find_near(SELECTION, [1150, 280], 120).filter(|it| it.area > 3000)
        });
        editor.click(start.at([0.5, 0.5]), 1);
        editor.await_screen("the recording's lamp", |screen| screen.find_near(RED, [15, 707], 10));
        assert_eq!(editor.end_by(signal), Some(130));
        let mut names: Vec<_> = files.folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["ground.vort", "home", "spots.mp4", "spots.take", "spots.vort"]);

        let editor = desktop.open(&files.scene(), "cpu");
        editor.await_title("*spots.vort — Vortica");
        editor.press("ctrl+s");
        editor.await_title("spots.vort — Vortica");
        assert_eq!(fs::read_to_string(files.scene()).unwrap(), format!("{LATCH}# mine"));
    }
}

/// Green, with blue walls.
const WALLS: &str = "\
const N = 64
field wall: bool[N, N]
on tool \"Wall\" { paint(wall, true) }
on frame { print(mean(f32(wall))) }
draw image([if wall[I] { vec3(0, 0, 1) } else { vec3(0, 1, 0) } for I in wall])
";

#[test]
fn a_wall_is_drawn_on_a_paused_scene_undone_drawn_again_and_saved_for_any_grid() {
    for backend in ["cpu", "gpu"] {
        let (desktop, files) = (Desktop::start(), Files::new(WALLS));
        let editor = desktop.open(&files.scene(), backend);
        let ground = await_ground(&editor, GREEN);
        editor.press("F6");
        editor.await_idleness();
        let await_wall = |place| editor.await_screen("the wall", |screen| screen.find_near(BLUE, ground.at(place), 4));

        editor.drag(ground.at([0.3, 0.1]), ground.at([0.3, 0.9]), 1);
        await_wall([0.3, 0.5]);
        editor.press("ctrl+z");
        editor.await_screen("the wall to go", |screen| screen.find(BLUE).is_none().then_some(()));
        editor.drag(ground.at([0.25, 0.5]), ground.at([0.75, 0.5]), 1);
        await_wall([0.6, 0.5]);
        editor.await_title("*spots.vort — Vortica");
        editor.press("ctrl+s");
        editor.await_title("spots.vort — Vortica");

        for size in ["N=64", "N=128"] {
            let arguments = ["run", "spots.vort", "--frames", "1", "--backend", backend, "--set", size];
            let covered: f64 = vortica_tests::vortica(files.folder.path(), &arguments).out.trim().parse().unwrap();
            // Half the width long, and as wide as the brush.
            assert!((covered / (0.5 * 0.03) - 1.0).abs() < 0.15, "{covered} at {size}");
        }
    }
}

/// Runs the editor where it cannot work, and returns what it says.
fn complaint(scene: &Path, prepare: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let output = prepare(&mut desktop::vortica(scene)).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!output.status.success() && !message.contains("panicked"), "{message}");
    message
}

#[test]
fn without_a_display_it_says_what_to_do() {
    let message = complaint(&Files::new(SCENE).scene(), |command| command);
    assert!(message.contains("no display") && message.contains("vortica run"), "{message}");
}

#[test]
fn without_an_adapter_it_says_what_to_install() {
    let (desktop, files) = (Desktop::start(), Files::new(SCENE));
    let nowhere = files.folder.path().join("no-driver.json");
    let variables = [("VK_DRIVER_FILES", &nowhere), ("VK_ICD_FILENAMES", &nowhere)];
    let message = complaint(&files.scene(), |command| command.env("DISPLAY", desktop.display()).envs(variables));
    assert!(message.contains("mesa-vulkan-drivers"), "{message}");
}
