//! Puts egui's shapes and the scene's picture on the window's surface.

use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use egui::{ClippedPrimitive, TextureId, TexturesDelta};
use egui_wgpu::{Renderer, RendererOptions, ScreenDescriptor};
use vortica_services::{Canvas, Gpu};
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

pub struct Screen {
    window: Arc<Window>,
    instance: wgpu::Instance,
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    renderer: Renderer,
    picture: Option<TextureId>,
    retired: Vec<TextureId>,
}

/// What became of a frame of the window.
#[derive(PartialEq, Eq)]
pub enum Painted {
    /// It is on the screen, or the window cannot be seen.
    Done,
    TryAgain,
}

impl Screen {
    pub fn new(window: Arc<Window>) -> anyhow::Result<Screen> {
        let instance = Gpu::instance();
        let surface = instance.create_surface(Arc::clone(&window))?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let default =
            surface.get_default_config(gpu.adapter(), 1, 1).context("the adapter cannot draw to the window")?;
        let format = egui_wgpu::preferred_framebuffer_format(&surface.get_capabilities(gpu.adapter()).formats)?;
        let configuration =
            wgpu::SurfaceConfiguration { format, present_mode: wgpu::PresentMode::AutoVsync, ..default };
        // Dithering would change the picture's colours.
        let renderer = Renderer::new(gpu.device(), format, RendererOptions { dithering: false, ..Default::default() });
        let mut screen = Screen {
            window,
            instance,
            gpu,
            surface,
            configuration,
            is_configured: false,
            renderer,
            picture: None,
            retired: Vec::new(),
        };
        screen.configure(screen.size().map(|side| side.max(1))).map_err(|error| anyhow!("{error}"))?;
        Ok(screen)
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn max_texture_side(&self) -> u32 {
        self.gpu.device().limits().max_texture_dimension_2d
    }

    fn size(&self) -> [u32; 2] {
        <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(self.max_texture_side()))
    }

    /// The name under which egui can show `canvas`, until the next call.
    pub fn texture_of(&mut self, canvas: &Canvas) -> TextureId {
        let (device, view, filter) = (self.gpu.device(), canvas.view(), wgpu::FilterMode::Linear);
        match self.picture {
            Some(id) => {
                self.renderer.update_egui_texture_from_wgpu_texture(device, view, filter, id);
                id
            }
            None => *self.picture.insert(self.renderer.register_native_texture(device, view, filter)),
        }
    }

    /// wgpu refuses this if the simulation's thread submits work meanwhile, so the error is caught for another try.
    fn configure(&mut self, size: [u32; 2]) -> Result<(), wgpu::Error> {
        [self.configuration.width, self.configuration.height] = size;
        let scope = self.gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
        self.surface.configure(self.gpu.device(), &self.configuration);
        let error = pollster::block_on(scope.pop());
        self.is_configured = error.is_none();
        error.map_or(Ok(()), Err)
    }

    pub fn update_textures(&mut self, mut textures: TexturesDelta) {
        // The layout that gives up a texture may still show it, so it goes one layout later.
        for id in std::mem::replace(&mut self.retired, textures.free.drain().collect()) {
            self.renderer.free_texture(&id);
        }
        for (id, deltas) in textures.set.drain() {
            for delta in deltas {
                self.renderer.update_texture(self.gpu.device(), self.gpu.queue(), id, &delta);
            }
        }
    }

    pub fn paint(&mut self, shapes: &[ClippedPrimitive], pixels_per_point: f32) -> Painted {
        match self.acquire() {
            Ok(target) => {
                self.render(target, shapes, pixels_per_point);
                Painted::Done
            }
            Err(painted) => painted,
        }
    }

    fn acquire(&mut self) -> Result<wgpu::SurfaceTexture, Painted> {
        let size = self.size();
        if size.contains(&0) {
            return Err(Painted::Done);
        }
        if !self.is_configured || size != [self.configuration.width, self.configuration.height] {
            self.configure(size).map_err(|_| Painted::TryAgain)?;
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => return Ok(target),
            CurrentSurfaceTexture::Occluded => return Err(Painted::Done),
            CurrentSurfaceTexture::Timeout => {}
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => self.is_configured = false,
            CurrentSurfaceTexture::Lost => {
                if let Ok(surface) = self.instance.create_surface(Arc::clone(&self.window)) {
                    (self.surface, self.is_configured) = (surface, false);
                }
            }
        }
        Err(Painted::TryAgain)
    }

    fn render(&mut self, target: wgpu::SurfaceTexture, shapes: &[ClippedPrimitive], pixels_per_point: f32) {
        let (device, queue) = (self.gpu.device(), self.gpu.queue());
        let size_in_pixels = [self.configuration.width, self.configuration.height];
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point };
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("editor") });
        let uploads = self.renderer.update_buffers(device, queue, &mut encoder, shapes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        self.window.pre_present_notify();
        queue.present(target);
    }
}
