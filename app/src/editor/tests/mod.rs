//! The whole editor without a window, driven through its widgets' labels. A test for each panel.

mod code;
mod drawing;
mod files;
mod fitting;
mod inspecting;
mod outside_files;
mod running;
mod staging;
mod takes;
mod writing;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use vortica_runtime::{Backend, Engine, EngineOptions, Options};
use vortica_services::Gpu;

use super::background::Waker;
use super::session::{Services, Session};
use super::settings::Folders;
use super::workbench::{Opening, Workbench};
use crate::scene_source::SceneSource;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

const COUNTER: &str = "\
## How far each frame counts.
param gain = 1 in 0..10
field count: f32[8, 4]
kernel add() {
    forall i, j in count { count[i, j] += gain * (i + 1) }
}
on frame { add(); print(\"count\", count[0, 0]) }
on button \"Zero\" { count = 0 }
draw image(count)
";

static GPU: LazyLock<Gpu> = LazyLock::new(open_gpu);

fn open_gpu() -> Gpu {
    Gpu::open(&Gpu::instance(), None).expect("these tests need an adapter")
}

fn engine_on(gpu: &Gpu, backend: Backend) -> Engine {
    vortica_services::engine_on(gpu, false, EngineOptions { backend, threads: Some(1), ..EngineOptions::default() })
}

struct Editor {
    ui: Harness<'static, Workbench>,
    folder: tempfile::TempDir,
}

impl Editor {
    /// Once the scene runs.
    fn open(text: &str) -> Editor {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("scene.vort"), text).unwrap();
        let mut editor = Editor::start_in(folder, engine_on(&GPU, Backend::Cpu), true);
        editor.until("a frame", |session| session.picture.is_some() && session.frame > 0);
        editor
    }

    /// Paused at frame 0.
    fn open_paused(text: &str) -> Editor {
        let mut editor = Editor::open(text);
        editor.press(Key::F6);

        editor.press(Key::F5);
        editor.until("a reset", |session| session.frame == 0 && !session.is_running());
        editor
    }

    fn start_in(folder: tempfile::TempDir, engine: Engine, is_named: bool) -> Editor {
        let path = |name: &str| folder.path().join(name);
        let folders = Folders { settings: path("settings"), recovery: path("recovery"), captures: path("") };
        let opening = Opening {
            source: SceneSource::find(&path("scene.vort")).unwrap(),
            is_named,
            is_staged: false,
            options: Options::default(),
        };
        let workbench = Workbench::new(opening, Services { engine, waker: Waker::new(|| {}) }, folders);
        let mut is_dressed = false;
        let show = move |ui: &mut egui::Ui, workbench: &mut Workbench| {
            if !std::mem::replace(&mut is_dressed, true) {
                return workbench.dress(ui.ctx());
            }
            workbench.receive();
            workbench.next_deadline();
            workbench.show(ui, None);
        };
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.05).with_accessibility_check(false);
        let mut ui = builder.with_context_setup(super::theme::install).build_ui_state(show, workbench);
        ui.run_steps(2);
        Editor { ui, folder }
    }

    /// As after a crash: nothing is asked or saved.
    fn restart(self, is_named: bool) -> Editor {
        drop(self.ui);
        Editor::start_in(self.folder, engine_on(&GPU, Backend::Cpu), is_named)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn session(&self) -> &Session {
        &self.ui.state().session
    }

    fn text(&self) -> &str {
        &self.session().document.text
    }

    #[track_caller]
    fn wait(&mut self, what: &str, is_there: impl Fn(&Editor) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_there(self) {
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}, at frame {} with the notice {:?} and the text\n{}",
                self.session().frame,
                self.session().notice,
                self.text(),
            );
            std::thread::sleep(Duration::from_millis(5));
            self.ui.step();
        }
    }

    #[track_caller]
    fn until(&mut self, what: &str, holds: impl Fn(&Session) -> bool) {
        self.wait(what, |editor| holds(editor.session()));
    }

    #[track_caller]
    fn sees(&mut self, text: &str) {
        self.wait(text, |editor| editor.ui.query_all_by_label_contains(text).next().is_some());
    }

    #[track_caller]
    fn prints(&mut self, text: &str) {
        self.until(text, |session| session.printed.back().is_some_and(|it| it.text == text));
    }

    /// The last widget with that label, once there is one.
    #[track_caller]
    fn click(&mut self, label: &str) {
        self.wait(label, |editor| editor.ui.query_all_by_label(label).next().is_some());
        // A new menu or window finds its place in its first layouts.
        self.ui.run_steps(2);
        self.ui.get_all_by_label(label).next_back().unwrap().click();
        self.ui.run_steps(2);
    }

    fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.ui.key_press_modifiers(modifiers, key);
        self.ui.run_steps(2);
    }

    fn type_text(&mut self, text: &str) {
        text.chars().for_each(|letter| self.ui.event(Event::Text(letter.into())));
        self.ui.step();
    }

    fn drag(&mut self, modifiers: Modifiers, button: PointerButton, from: Pos2, to: Pos2) {
        let press = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
        let hover = Event::PointerMoved(from);
        for event in [
            Event::ModifiersChanged(modifiers),
            hover.clone(),
            hover,
            press(from, true),
            Event::PointerMoved(to),
            press(to, false),
        ] {
            self.ui.event(event);
            self.ui.step();
        }
        self.ui.event(Event::ModifiersChanged(Modifiers::NONE));
        self.ui.step();
    }

    fn drag_along(&mut self, slider: &str, share: f32) {
        let rect = self.ui.get_by_role_and_label(Role::Slider, slider).rect();
        self.drag(Modifiers::NONE, PointerButton::Primary, rect.center(), rect.lerp_inside([share, 0.5]));
    }

    #[track_caller]
    fn step_and_expect(&mut self, printed: &str) {
        let frame = self.session().frame;
        self.press(Key::F10);
        self.until("a frame", |session| session.frame == frame + 1);
        assert_eq!(self.session().printed.back().unwrap().text, printed);
    }

    /// Puts the cursor at the end of the text.
    fn begin_typing(&mut self) {
        self.click("Code");
        self.press_with(Modifiers::COMMAND, Key::End);
    }
}
