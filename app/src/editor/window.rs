//! The window and its event loop, which sleeps until there is input, a thread has news, or a deadline passes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, anyhow};
use egui::ViewportId;
use egui::epaint::ClippedShape;
use vortica_runtime::{Engine, EngineOptions, Options};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Theme, Window, WindowId};

use super::background::Waker;
use super::command::Command;
use super::screen::{Painted, Screen};
use super::session::Services;
use super::theme;
use super::workbench::Workbench;
use crate::scene_source::SceneSource;

const DEFAULT_SIZE: LogicalSize<f64> = LogicalSize::new(1360.0, 820.0);
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(720.0, 440.0);
/// Bounds the work that a fast mouse, an animation or a retry can cause.
const MIN_LAYOUT_INTERVAL: Duration = Duration::from_millis(8);
const WITHOUT_A_WINDOW: &str = "`vortica run` and `vortica record` work without a display";

/// Shows the editor until the user quits. The overrides in `options` apply to this scene only.
pub fn open(source: SceneSource, options: Options, engine: EngineOptions) -> anyhow::Result<()> {
    // winit's message names a line of its own source, which helps nobody.
    let event_loop = EventLoop::new().map_err(|_| {
        anyhow!("there is no display to open the editor on; check DISPLAY or WAYLAND_DISPLAY\nhint: {WITHOUT_A_WINDOW}")
    })?;
    let waker = Waker::new(event_loop.create_proxy());
    let mut app = App { launch: Some(Launch { source, options, engine, waker }), editor: None, failure: None };
    event_loop.run_app(&mut app).context("the connection to the display was lost")?;
    app.failure.map_or(Ok(()), Err)
}

struct Launch {
    source: SceneSource,
    options: Options,
    engine: EngineOptions,
    waker: Waker,
}

/// winit makes windows only once its loop runs.
struct App {
    launch: Option<Launch>,
    editor: Option<Editor>,
    failure: Option<anyhow::Error>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| Editor::new(event_loop, launch)) {
            Some(Ok(editor)) => self.editor = Some(editor),
            Some(Err(error)) => {
                self.failure = Some(error);
                event_loop.exit();
            }
            None => {}
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(editor) = &mut self.editor {
            editor.handle(event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(editor) = &mut self.editor else { return };
        event_loop.set_control_flow(editor.catch_up().map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
        if editor.workbench.has_quit() {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface and the clipboard must go while the display is still connected.
        if let Some(editor) = self.editor.take() {
            editor.window.set_visible(false);
        }
    }
}

struct Editor {
    workbench: Workbench,
    screen: Screen,
    egui: egui_winit::State,
    window: Arc<Window>,
    title: String,
    /// What the last layout gave.
    shapes: Vec<ClippedShape>,
    laid_out_at: Instant,
    layout_due: Option<Instant>,
}

impl Editor {
    fn new(event_loop: &ActiveEventLoop, launch: Launch) -> anyhow::Result<Editor> {
        let attributes = Window::default_attributes()
            .with_title("Vortica")
            .with_theme(Some(Theme::Dark))
            .with_inner_size(first_size(event_loop))
            .with_min_inner_size(MIN_SIZE);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let screen = Screen::new(Arc::clone(&window)).map_err(|error| {
            anyhow!(
                "no graphics adapter can draw the editor: {error}\n\
                 hint: install a Vulkan driver, such as mesa-vulkan-drivers\nhint: {WITHOUT_A_WINDOW}"
            )
        })?;
        let context = egui::Context::default();
        theme::install(&context);
        let (scale, max_side) = (window.scale_factor() as f32, screen.max_texture_side() as usize);
        let egui = egui_winit::State::new(context, ViewportId::ROOT, &window, Some(scale), None, Some(max_side));
        let gpu = screen.gpu().clone();
        let engine = Engine::new(EngineOptions { gpu: Some(gpu.clone()), is_paced: true, ..launch.engine });
        let workbench = Workbench::new(launch.source, launch.options, Services { engine, gpu, waker: launch.waker });
        window.request_redraw();
        let (title, shapes) = Default::default();
        Ok(Editor { workbench, screen, egui, window, title, shapes, laid_out_at: Instant::now(), layout_due: None })
    }

    fn handle(&mut self, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => return self.redraw(),
            WindowEvent::Resized(_) | WindowEvent::Occluded(false) => self.window.request_redraw(),
            WindowEvent::CloseRequested => self.workbench.obey(Command::Quit),
            WindowEvent::DroppedFile(ref path) => self.workbench.obey(Command::OpenFile(path.clone())),
            _ => {}
        }
        if self.egui.on_window_event(&self.window, &event).repaint {
            self.layout_due = Some(self.laid_out_at + MIN_LAYOUT_INTERVAL);
        }
    }

    /// Does what needs no painting, and so goes on while the window is hidden. Returns when it is next due.
    fn catch_up(&mut self) -> Option<Instant> {
        let has_news = self.workbench.receive();
        // Painting only what looks different spares a software driver most of the cost of a moving mouse.
        let looks_different = self.layout_due.is_some_and(|at| at <= Instant::now()) && self.lay_out();
        if has_news || looks_different {
            self.window.request_redraw();
        }
        let title = self.workbench.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        self.layout_due.into_iter().chain(self.workbench.next_deadline()).min()
    }

    /// Runs the panels on the input so far. Returns whether their shapes changed.
    fn lay_out(&mut self) -> bool {
        self.laid_out_at = Instant::now();
        let context = self.egui.egui_ctx().clone();
        let texture = self.workbench.picture().map(|canvas| self.screen.texture_of(canvas));
        let output = context.run_ui(self.egui.take_egui_input(&self.window), |ui| self.workbench.show(ui, texture));
        self.egui.handle_platform_output(&self.window, output.platform_output);
        self.screen.update_textures(output.textures_delta);
        let delay = output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |it| it.repaint_delay);
        self.layout_due = self.laid_out_at.checked_add(delay.max(MIN_LAYOUT_INTERVAL));
        std::mem::replace(&mut self.shapes, output.shapes) != self.shapes
    }

    fn redraw(&mut self) {
        self.lay_out();
        let context = self.egui.egui_ctx();
        let pixels_per_point = context.pixels_per_point();
        let meshes = context.tessellate(self.shapes.clone(), pixels_per_point);
        if self.screen.paint(&meshes, pixels_per_point) == Painted::TryAgain {
            self.shapes.clear();
            self.layout_due = Some(Instant::now() + MIN_LAYOUT_INTERVAL);
        }
    }
}

/// The default size, or less on a small screen.
fn first_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let screen = monitor.map_or(DEFAULT_SIZE, |monitor| monitor.size().to_logical(monitor.scale_factor()));
    LogicalSize::new(
        screen.width.clamp(MIN_SIZE.width, DEFAULT_SIZE.width),
        screen.height.clamp(MIN_SIZE.height, DEFAULT_SIZE.height),
    )
}
