//! Writes down the passes of a picture.

use std::rc::Rc;

use vortica_shaders::Shader;

use super::uniforms::{LayerUniform, Member};
use super::variant::{Trait, Variant};
use crate::score::{Area, Binding, Blend, Buffer, Call, Command, Format, Found, Geometry, Named, Num, Onto};
use crate::score::{Program, Step, Texture, TextureKind, Uniform, Vector};

/// What a layer's shaders are given as group 0.
#[derive(Clone)]
pub struct Inputs {
    pub uniform: LayerUniform,
    pub variant: Variant,
    /// Of each source that is a field.
    pub fields: [Option<Buffer>; 4],
    pub found: Vec<Found>,
}

impl Inputs {
    pub fn with(&self, which: Trait, holds: impl Into<Num>) -> Inputs {
        let mut changed = self.clone();
        changed.variant.set(which, holds);
        changed
    }

    fn program(&self, [own, sun]: [&[Binding]; 2]) -> Program {
        let mut uniform = Uniform { found: self.found.clone(), ..Uniform::default() };
        self.uniform.write(&mut uniform);
        let fields = self.fields.clone().map(|field| Binding::Reads(field.unwrap_or(pooled("no field", 0, 4))));
        let colormaps = Texture::new(TextureKind::Colormaps, "", Vector::<0>([]), Format::Encoded);
        let shared = fields.into_iter().chain([Binding::Uniform(Rc::new(uniform)), Binding::Texture(colormaps)]);
        Program { constants: self.variant.constants(), groups: [shared.collect(), own.into(), sun.into()] }
    }

    /// With `own` as its group 1.
    pub fn call(&self, step: Step, geometry: Geometry, own: &[Binding]) -> Call {
        Call { when: Num::ONE, step, geometry, program: self.program([own, &[]]), area: Area::ALL }
    }

    /// A call that runs a fragment shader for every pixel.
    pub fn cover(&self, shader: Shader, fragment: &'static str, own: &[Binding]) -> Call {
        self.call(Step::new(shader, "cover", fragment), Geometry::Triangles(Num::ONE), own)
    }

    /// One for each of its elements.
    pub fn quads(&self) -> Geometry {
        Geometry::Quads(self.uniform.elements.into())
    }
}

pub fn pooled(name: &'static str, number: u32, bytes: impl Into<Num>) -> Buffer {
    Buffer::Pooled { purpose: (name, number.into()), bytes: bytes.into() }
}

pub struct Easel {
    pub commands: Vec<(Num, Command)>,
    /// What must hold for the next command to be carried out.
    condition: Num,
}

impl Default for Easel {
    fn default() -> Easel {
        Easel { commands: Vec::new(), condition: Num::ONE }
    }
}

impl Easel {
    /// What `paint` adds is carried out only if the flag holds. If that is known not to, it is not called.
    pub fn when<T>(&mut self, flag: Num, paint: impl FnOnce(&mut Easel) -> T) -> Option<T> {
        let outer = self.condition;
        self.condition = outer & flag;
        let outcome = (self.condition != Num::ZERO).then(|| paint(self));
        self.condition = outer;
        outcome
    }

    fn add(&mut self, command: Command) {
        self.commands.push((self.condition, command));
    }

    pub fn clear(&mut self, buffer: &Buffer, bytes: impl Into<Num>) {
        self.add(Command::Clear { buffer: buffer.clone(), bytes: bytes.into() });
    }

    pub fn dispatch(
        &mut self,
        inputs: &Inputs,
        (shader, entry): (Shader, &'static str),
        groups: [&[Binding]; 2],
        workgroups: impl Into<Vector<3>>,
    ) {
        let (program, workgroups) = (inputs.program(groups), workgroups.into());
        self.add(Command::Dispatch { program, shader: Named(shader), entry, workgroups });
    }

    pub fn paint(&mut self, onto: Onto, calls: impl IntoIterator<Item = Call>) {
        self.add(Command::Paint { onto, calls: calls.into_iter().filter(|call| call.when != Num::ZERO).collect() });
    }

    /// Replaces all of a texture.
    pub fn fill(&mut self, texture: Texture, call: Call) {
        self.paint(Onto::kept(&[texture], Blend::Replace), [call]);
    }

    /// Paints light on a sheet.
    pub fn paint_on(&mut self, sheet: Texture, blend: Blend, call: Call) {
        self.when(call.when, |easel| easel.paint(Onto::kept(&[sheet], blend), [call]));
    }

    /// A copy, for a pass that reads what it paints over.
    pub fn copy_of(&mut self, sheet: Texture) -> Texture {
        let copy = Texture::sheet("copy", sheet.size.resized(0));
        self.add(Command::Copy { from: sheet, to: copy });
        copy
    }
}
