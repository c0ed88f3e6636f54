//! Builds a module and its buffer by hand, and draws them.

use std::collections::HashMap;
use std::sync::LazyLock;

use vortica_ir::layout::{Addressing, Digit};
use vortica_ir::{Attribute, Colormap, Const, Element, Field, FieldId, FieldPart, Layer, LayerShape, Module, Setting};
use vortica_render::{FieldData, Picture, RenderError, Renderer, Target, ViewMap};
use wgpu::util::DeviceExt;

pub static GPU: LazyLock<(wgpu::Device, wgpu::Queue)> = LazyLock::new(|| {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    pollster::block_on(adapter.expect("these tests need an adapter").request_device(&Default::default())).unwrap()
});

#[derive(Default)]
pub struct Scene {
    pub module: Module,
    settings: Vec<Const>,
    bytes: Vec<u8>,
    placements: Vec<(u64, Addressing)>,
}

pub struct Drawn {
    pub map: ViewMap,
    width: u32,
    rgba: Vec<u8>,
}

impl Scene {
    pub fn setting(&mut self, value: impl Into<Const>) -> Setting {
        self.settings.push(value.into());
        Setting(self.settings.len() - 1)
    }

    pub fn fixed(&mut self, values: &[f64]) -> Attribute {
        Attribute::Fixed(values.iter().map(|&value| self.setting(value)).collect())
    }

    /// A field in C order, with as many components as `scalars` fill.
    pub fn field<T: Into<Const> + Copy>(&mut self, shape: &[u32], scalars: &[T]) -> FieldPart {
        let width = scalars.len() as u32 / shape.iter().product::<u32>();
        let element = Element::Numbers { ty: scalars[0].into().ty, small: None, complex: false, shape: vec![width] };
        let digit = |axis: usize| {
            let stride = u64::from(shape[axis + 1..].iter().product::<u32>()) * element.bytes();
            Digit { axis, divisor: 1, count: shape[axis], stride }
        };
        let components = element.components();
        let addressing = Addressing { digits: (0..shape.len()).map(digit).collect(), components: components.clone() };
        // No field starts at a binding's alignment.
        self.bytes.extend([0xff; 4]);
        self.placements.push((self.bytes.len() as u64, addressing));
        for scalar in scalars.iter().map(|&scalar| scalar.into()) {
            self.bytes.extend(&scalar.bits.to_le_bytes()[..scalar.ty.bytes() as usize]);
        }
        let field = FieldId(self.module.fields.len() as u32);
        self.module.fields.push(Field {
            name: format!("field{}", field.0),
            type_name: String::new(),
            element,
            components,
            shape: shape.to_vec(),
            ..Field::default()
        });
        FieldPart { field, components: (0..width).collect(), complex: false }
    }

    pub fn addressing(&mut self, part: &FieldPart) -> &mut Addressing {
        &mut self.placements[part.field.index()].1
    }

    pub fn layer(&mut self, shape: LayerShape, color: Attribute) -> &mut Layer {
        let (visible, opacity, off) = (self.setting(true), self.setting(1f32), self.setting(false));
        let layers = &mut self.module.drawing.panels[0].layers;
        layers.push(Layer {
            shape,
            visible,
            color,
            colormap: Colormap::Gray,
            range: None,
            opacity,
            has_colorbar: off,
            is_logarithmic: off,
            colorbar_title: None,
            finish: None,
            is_colored_by_element: false,
            count: None,
        });
        layers.last_mut().unwrap()
    }

    pub fn image(&mut self, grid: FieldPart) -> &mut Layer {
        let smooth = self.setting(false);
        self.layer(LayerShape::Image { smooth, bounds: None }, Attribute::Field(grid))
    }

    pub fn draw(&self, width: u32, height: u32) -> Result<Drawn, RenderError> {
        let (device, queue) = &*GPU;
        let buffer = &device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: &self.bytes,
            usage: wgpu::BufferUsages::STORAGE,
        });
        let data = |field: FieldId| {
            let (offset, addressing) = &self.placements[field.index()];
            (field, FieldData { buffer, offset: *offset, addressing })
        };
        let fields: HashMap<_, _> = self.module.drawing.drawn_fields().into_iter().map(data).collect();
        let picture = Picture::new(&self.module, &self.settings, 0, Default::default());
        let target = Target::new(device, width, height)?;
        let mut renderer = Renderer::new(device, queue, Default::default());
        // The second picture shows whatever the first left behind.
        renderer.draw(&picture, &fields, &[], &target)?;
        let map = renderer.draw(&picture, &fields, &[], &target)?;
        let readback = target.read(device, queue);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        Ok(Drawn { map, width, rgba: readback.into_rgba()? })
    }
}

impl Drawn {
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let [red, green, blue, alpha] = self.rgba.as_chunks().0[(y * self.width + x) as usize];
        assert_eq!(alpha, 255, "the target is opaque");
        [red, green, blue]
    }

    /// Devices round differently when they filter and blend.
    #[track_caller]
    pub fn expect(&self, x: u32, y: u32, color: [u8; 3]) {
        let found = self.pixel(x, y);
        assert!(found.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= 2), "({x}, {y}) is {found:?}, not {color:?}");
    }

    #[track_caller]
    pub fn expect_row(&self, colors: &[[u8; 3]]) {
        for (x, &color) in (0..).zip(colors) {
            self.expect(x, 0, color);
        }
    }
}
