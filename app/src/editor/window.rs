//! The window and its event loop, which sleeps until there is input, a thread has news, or a deadline passes.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context as _, anyhow, bail};
use egui::epaint::ClippedShape;
use egui::{ViewportCommand, ViewportId};
use vortica_files::leftovers;
use vortica_runtime::{DRIVER_ADVICE, Engine, EngineOptions};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Fullscreen, Icon, Window, WindowId};

use super::background::Waker;
use super::command::Command;
use super::screen::{Painted, Screen};
use super::session::Services;
use super::settings::Folders;
use super::workbench::{Opening, Workbench};
use crate::interrupts;
use crate::panics::contain_panic;
use crate::terminal::complain;

const DEFAULT_SIZE: LogicalSize<f64> = LogicalSize::new(1360.0, 820.0);
const MIN_SIZE: LogicalSize<f64> = LogicalSize::new(720.0, 440.0);
/// Bounds the work that a fast mouse, an animation or a retry can cause.
const MIN_LAYOUT_INTERVAL: Duration = Duration::from_millis(8);
/// A device that is lost again within this time counts as unreliable.
const LOSS_MEMORY: Duration = Duration::from_secs(120);
/// A driver may take some seconds to come back.
const DEVICE_ATTEMPTS: u32 = 20;
const WITHOUT_A_WINDOW: &str = "`vortica run` and `vortica record` work without a display";

/// Shows the editor until the user quits.
pub fn open(opening: Opening, engine: EngineOptions) -> anyhow::Result<()> {
    let mut builder = EventLoop::builder();
    // Its Quit item takes Cmd+Q and ends the process unasked. Without the menu, the keys reach the editor's own command.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    // winit's message names a line of its own source, which helps nobody.
    let event_loop = builder.build().map_err(|_| {
        anyhow!("there is no display to open the editor on; check DISPLAY or WAYLAND_DISPLAY\nhint: {WITHOUT_A_WINDOW}")
    })?;
    let proxy = Mutex::new(event_loop.create_proxy());
    // Sending fails only once the window has closed.
    let waker = Waker::new(move || _ = super::background::lock(&proxy).send_event(()));
    #[cfg(target_os = "macos")]
    super::finder::listen(waker.clone());
    let on_interrupt = waker.clone();
    interrupts::defer(move || on_interrupt.wake());
    let mut app = App { launch: Some(Launch { opening, engine, waker }), editor: None, failure: None };
    let outcome = event_loop.run_app(&mut app);
    // A thread may still be writing what the user would not wait for.
    drop(leftovers::clear());
    outcome.context("the connection to the display was lost")?;
    app.failure.map_or(Ok(()), Err)
}

struct Launch {
    opening: Opening,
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
        let wants_device = self.editor.as_mut().is_some_and(|it| it.workbench.take_wish_for_new_device());
        if let Some(editor) = self.editor.take_if(|it| wants_device || it.screen.gpu().check().is_err()) {
            match editor.with_new_device(!wants_device) {
                Ok(editor) => self.editor = Some(editor),
                Err(error) => {
                    self.failure = Some(error.context("the graphics device was lost"));
                    event_loop.exit();
                }
            }
        }
        let Some(editor) = &mut self.editor else { return };
        #[cfg(target_os = "macos")]
        if let Some(path) = super::finder::take_opened() {
            editor.handle(WindowEvent::DroppedFile(path));
        }
        event_loop.set_control_flow(editor.catch_up().map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
        if editor.workbench.has_quit() || interrupts::has_come() {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface and the clipboard must go while the display is still connected.
        if let Some(mut editor) = self.editor.take() {
            editor.window.set_visible(false);
            // A signal ends the loop unasked, and so do the Dock and a logout on macOS.
            editor.workbench.rescue().iter().for_each(|line| complain(line));
        }
    }
}

struct Editor {
    workbench: Workbench,
    screen: Screen,
    egui: egui_winit::State,
    window: Arc<Window>,
    engine_options: EngineOptions,
    /// When devices were lost.
    losses: Vec<Instant>,
    title: String,
    is_full_screen: bool,
    /// What the last layout gave.
    shapes: Vec<ClippedShape>,
    laid_out_at: Instant,
    layout_due: Option<Instant>,
}

impl Editor {
    fn new(event_loop: &ActiveEventLoop, launch: Launch) -> anyhow::Result<Editor> {
        let attributes = Window::default_attributes()
            .with_title("Vortica")
            .with_window_icon(icon())
            .with_inner_size(first_size(event_loop))
            .with_min_inner_size(MIN_SIZE);
        // A desktop finds the program's entry and icon by this name.
        #[cfg(target_os = "linux")]
        let attributes =
            winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "vortica", "vortica");
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let screen = Screen::new(Arc::clone(&window)).map_err(|error| {
            anyhow!("no graphics adapter can draw the editor: {error}\nhint: {DRIVER_ADVICE}\nhint: {WITHOUT_A_WINDOW}")
        })?;
        crate::process::leave_own_console();
        let services = Services { engine: engine_on(&screen, &launch.engine), waker: launch.waker };
        let workbench = Workbench::new(launch.opening, services, Folders::of_user());
        let (egui, (title, shapes, losses)) = (egui_on(&window, &screen, &workbench), Default::default());
        Ok(Editor {
            workbench,
            screen,
            egui,
            window,
            engine_options: launch.engine,
            losses,
            title,
            is_full_screen: false,
            shapes,
            laid_out_at: Instant::now(),
            layout_due: None,
        })
    }

    fn with_new_device(mut self, was_lost: bool) -> anyhow::Result<Editor> {
        // A window has only one surface at a time.
        self.screen.gpu().device().destroy();
        drop(self.screen);
        let mut attempts = (0..DEVICE_ATTEMPTS).map(|attempt| {
            std::thread::sleep(Duration::from_millis(if attempt == 0 { 0 } else { 500 }));
            Screen::new(Arc::clone(&self.window))
        });
        let Some(screen) = attempts.find_map(Result::ok) else {
            self.workbench.rescue().iter().for_each(|line| complain(line));
            bail!("no adapter came back");
        };
        self.losses.retain(|at| at.elapsed() < LOSS_MEMORY);
        self.losses.extend(was_lost.then(Instant::now));
        self.workbench.replace_engine(engine_on(&screen, &self.engine_options), self.losses.len());
        // egui sends its fonts only once, so it starts afresh, with the undo history and the panels' places.
        let egui = egui_on(&self.window, &screen, &self.workbench);
        let remembered = self.egui.egui_ctx().data(Clone::clone);
        egui.egui_ctx().data_mut(|data| *data = remembered);
        Ok(Editor { screen, egui, shapes: Vec::new(), ..self })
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
        // A click must move the focus before the keys that follow it are dealt out, or a slow window loses them.
        if matches!(event, WindowEvent::MouseInput { .. }) && self.lay_out() {
            self.window.request_redraw();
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
        if self.workbench.is_full_screen() != self.is_full_screen {
            self.is_full_screen = !self.is_full_screen;
            self.window.set_fullscreen(self.is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
        self.layout_due.into_iter().chain(self.workbench.next_deadline()).min()
    }

    /// Runs the panels on the input so far. Returns whether their shapes changed.
    fn lay_out(&mut self) -> bool {
        self.laid_out_at = Instant::now();
        let context = self.egui.egui_ctx().clone();
        let texture = self.workbench.picture().map(|canvas| self.screen.texture_of(canvas));
        let output = context.run_ui(self.egui.take_egui_input(&self.window), |ui| self.workbench.show(ui, texture));
        let commands = output.viewport_output.get(&ViewportId::ROOT).map_or(&[][..], |it| &it.commands);
        let pasted = commands.contains(&ViewportCommand::RequestPaste).then(|| self.egui.clipboard_text()).flatten();
        self.egui.egui_input_mut().events.extend(pasted.map(egui::Event::Paste));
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
        // egui's renderer panics if the device is lost under it.
        if contain_panic(|| self.screen.paint(&meshes, pixels_per_point)) != Ok(Painted::Done) {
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

fn engine_on(screen: &Screen, options: &EngineOptions) -> Engine {
    vortica_services::engine_on(screen.gpu(), true, options.clone())
}

fn egui_on(window: &Window, screen: &Screen, workbench: &Workbench) -> egui_winit::State {
    let context = egui::Context::default();
    workbench.dress(&context);
    window.request_redraw();
    let (scale, max_side) = (window.scale_factor() as f32, screen.max_texture_side() as usize);
    egui_winit::State::new(context, ViewportId::ROOT, window, Some(scale), None, Some(max_side))
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(vortica_assets::ICON).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}
