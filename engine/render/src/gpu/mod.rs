//! Paints a picture with wgpu, in one submission: it has the score composed, and plays it.

mod atlas;
mod bindings;
mod pipelines;
mod player;
mod pool;
mod target;

use std::collections::HashMap;

use vortica_ir::FieldId;
use vortica_ir::layout::Addressing;

use self::atlas::Atlas;
use self::player::{Player, Props};
pub use self::target::{Readback, Target};
use crate::label::Labeller;
use crate::passes::{Composer, LayerState, Limits, PanelState};
use crate::score::Num;
use crate::view::Frame;
use crate::{Chart, Look, Picture, RenderError, ViewMap, figure, range};

/// Where a field lies on the device.
#[derive(Clone, Copy, Debug)]
pub struct FieldData<'a> {
    /// Has `STORAGE` usage, and fits one binding.
    pub buffer: &'a wgpu::Buffer,
    /// Of the first element, in bytes.
    pub offset: u64,
    pub addressing: &'a Addressing,
}

type Fields<'a> = HashMap<FieldId, FieldData<'a>>;

/// Draws any scene to any target of one device.
pub struct Renderer {
    look: Look,
    limits: Limits,
    player: Player,
    /// One for each layer.
    slots: Vec<Slot>,
}

/// What a layer keeps between pictures.
#[derive(Default)]
struct Slot {
    /// The frame that it last showed.
    frame: Option<i32>,
    atlas: Option<Atlas>,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, look: Look) -> Renderer {
        let limits = Limits {
            texture_side: device.limits().max_texture_dimension_2d,
            binding_bytes: device.limits().max_storage_buffer_binding_size.min(i32::MAX as _) as u32,
            target_pixels: u32::MAX,
        };
        Renderer { look, limits, player: Player::new(device, queue), slots: Vec::new() }
    }

    /// Encodes and submits; does not wait. On an error the target keeps its last picture.
    ///
    /// `fields` has each of [`vortica_ir::Drawing::drawn_fields`], and `charts` one for each plot.
    pub fn draw(
        &mut self,
        picture: &Picture,
        fields: &Fields,
        charts: &[Chart],
        target: &Target,
    ) -> Result<ViewMap, RenderError> {
        let size = target.size();
        self.look.check_size(size, self.limits.texture_side)?;
        self.slots.resize_with(picture.module.drawing.layers().count(), Slot::default);
        let frames = Frame::all(picture, size, self.look)?;
        let map = frames.first().map_or(ViewMap::default(), |first| first.map(size));
        let panels: Vec<PanelState> = frames.into_iter().map(|frame| self.state_of(frame, charts)).collect();
        let places = fields.iter().map(|(&id, data)| (id, (data.addressing, Num::Known(data.offset as f64)))).collect();
        let composer = Composer::new(picture.module, places, size.into(), self.look, self.limits);
        let score = composer.known(picture.background().into(), &panels)?;
        self.player.play(&score, &Props { fields, slots: &self.slots, target });
        Ok(map)
    }

    fn state_of<'a>(&mut self, frame: Frame<'a>, charts: &[Chart]) -> PanelState<'a> {
        let (Frame { picture, viewport, .. }, mut labeller) = (&frame, Labeller::default());
        let layers = picture.panel.layers.iter().zip(&mut self.slots[frame.first_layer..]).map(|(layer, slot)| {
            if !picture.shows(layer) {
                return LayerState::default();
            }
            let label = labeller.label(picture, layer, viewport);
            label.iter().for_each(|label| Atlas::update(&mut slot.atlas, &self.player, layer, label.cells));
            let memory = range::memory(layer, slot.frame.replace(picture.frame), picture.frame);
            LayerState { memory, label, chart: figure::chart_of(picture, layer, viewport, charts) }
        });
        PanelState { layers: layers.collect(), surround: figure::surround(picture, viewport), frame }
    }
}
