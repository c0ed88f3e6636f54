//! The structs of `layer.wgsl`, word for word. That file says what each member means.

use std::ops::Range;

use vortica_ir::Levels;

use crate::score::{Encoding, Num, Uniform, Vector};
use crate::sight::Eye;

pub const MAX_DIGITS: usize = 32;
pub const MAX_CODES: usize = 128;

/// The bytes of the members that the device can work out.
pub const RANGE: Range<u32> = 0..8;
pub const SUBJECT_RANGE: Range<u32> = 8..16;
pub const LEVELS: Range<u32> = 16..16 + 4 * Levels::MAX_GIVEN as u32;

pub trait Member: Copy {
    const ZERO: Self;

    fn write(&self, uniform: &mut Uniform);
}

/// A number that is not stored as a float, as a plain [`Num`] is.
#[derive(Clone, Copy)]
pub struct Word(pub Encoding, pub Num);

pub fn whole(number: impl Into<Num>) -> Word {
    Word(Encoding::Whole, number.into())
}

impl Member for Word {
    const ZERO: Word = Word(Encoding::Whole, Num::ZERO);

    fn write(&self, uniform: &mut Uniform) {
        match *self {
            Word(encoding, Num::Known(value)) => encoding.word(value).write(uniform),
            Word(encoding, open) => {
                uniform.open.push((uniform.words.len(), encoding, open));
                0u32.write(uniform);
            }
        }
    }
}

impl Member for u32 {
    const ZERO: u32 = 0;

    fn write(&self, uniform: &mut Uniform) {
        uniform.words.push(*self);
    }
}

impl Member for Num {
    const ZERO: Num = Num::Known(0.0);

    fn write(&self, uniform: &mut Uniform) {
        Word(Encoding::Float, *self).write(uniform);
    }
}

impl<T: Member, const N: usize> Member for [T; N] {
    const ZERO: Self = [T::ZERO; N];

    fn write(&self, uniform: &mut Uniform) {
        self.iter().for_each(|item| item.write(uniform));
    }
}

impl<const N: usize> Member for Vector<N> {
    const ZERO: Self = Vector(Member::ZERO);

    fn write(&self, uniform: &mut Uniform) {
        self.0.write(uniform);
    }
}

impl Member for Eye {
    const ZERO: Eye =
        Eye { place: Vector::ZERO, target: Vector::ZERO, basis: Member::ZERO, lens: Vector::ZERO, near: Num::ZERO };

    fn write(&self, uniform: &mut Uniform) {
        let [right, up, forward] = self.basis.map(|axis| axis.resized::<4>(0));
        [right, up, forward, self.place.resized(self.near), self.lens.resized(0)].write(uniform);
    }
}

macro_rules! uniforms {
    ($(pub struct $name:ident { $(pub $member:ident: $ty:ty,)* })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $member: $ty,)*
        }

        impl Member for $name {
            const ZERO: $name = $name { $($member: Member::ZERO,)* };

            fn write(&self, uniform: &mut Uniform) {
                $(self.$member.write(uniform);)*
            }
        }
    )*};
}

uniforms! {
    pub struct DigitUniform {
        pub axis: u32,
        pub divisor: u32,
        pub count: u32,
        pub stride: u32,
    }

    pub struct SourceUniform {
        pub offsets: [Word; 4],
        pub types: [u32; 4],
        pub strides: [u32; 3],
        pub digit_count: u32,
        pub digits: [DigitUniform; MAX_DIGITS],
    }

    pub struct LightingUniform {
        pub sun: Eye,
        pub color: Vector<3>,
        pub softness: Num,
        pub sky: Vector<3>,
        pub texel: Num,
        pub ambient: Vector<3>,
        pub radius: Num,
        pub centre: Vector<3>,
        pub shadowing: Num,
    }

    pub struct LabelUniform {
        pub origin: Vector<2>,
        pub cell: Vector<2>,
        pub alignment: Num,
        pub length: u32,
        pub bar_length: Num,
        pub most_steps: Num,
        pub ink: Vector<4>,
        pub codes: [u32; MAX_CODES],
    }

    pub struct LayerUniform {
        pub range: [Word; 2],
        pub subject_range: [Word; 2],
        pub levels: [u32; Levels::MAX_GIVEN],
        pub shape: [u32; 3],
        pub elements: u32,
        pub color_shape: [u32; 3],
        pub range_memory: Num,
        pub scale: Vector<2>,
        pub shift: Vector<2>,
        pub texel_scale: Vector<2>,
        pub texel_shift: Vector<2>,
        pub first_cell: [Word; 2],
        pub cells_per_texel: [Word; 2],
        pub target_size: Vector<2>,
        pub opacity: Num,
        pub colormap: u32,
        pub low: Vector<3>,
        pub measure: Num,
        pub high: Vector<3>,
        pub number: Word,
        pub pixel: Num,
        pub gap: Num,
        pub roughness: Num,
        pub metal: Num,
        pub tint: Vector<4>,
        pub camera: Eye,
        pub lighting: LightingUniform,
        pub label: LabelUniform,
        pub sources: [SourceUniform; 4],
    }
}
