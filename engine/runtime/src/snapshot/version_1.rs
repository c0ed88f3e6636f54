//! Checkpoints of version 1, in which a declared field's `bool` takes four bytes.

use vortica_ir::{Element, Ty};

use super::state::FieldKey;
use crate::contents::Contents;

/// Of a type's structs. A scene's are less deep.
const MAX_DEPTH: usize = 1000;
/// Of an element.
const MAX_SCALARS: u32 = 1 << 16;

pub(super) fn migrate(key: &FieldKey, contents: &mut Contents) -> Result<(), String> {
    if key.is_hidden || !key.element.contains("bool") {
        return Ok(());
    }
    let damaged = || format!("the contents of `{}` are damaged", key.name);
    let old = Reader { rest: &key.element, room: MAX_SCALARS }.element(MAX_DEPTH).ok_or_else(damaged)?;
    let (from, from_size) = (old.components(), old.bytes() as usize);
    let new = old.stored_as(&vec![None; from.len()]);
    let (to, to_size) = (new.components(), new.bytes() as usize);
    let elements = match contents {
        Contents::Dense(elements) => elements,
        Contents::Sparse(entries) => &mut entries.elements,
    };
    let mut packed = vec![0; elements.len() / from_size * to_size];
    for (source, target) in elements.chunks_exact(from_size).zip(packed.chunks_mut(to_size)) {
        for (from, to) in from.iter().zip(&to) {
            let value = Some(from.read(source)).filter(|value| value.ty != Ty::Bool || value.bits <= 1);
            to.write(value.ok_or_else(damaged)?, target);
        }
    }
    let is_whole = std::mem::replace(elements, packed).len().is_multiple_of(from_size);
    is_whole.then_some(()).ok_or_else(damaged)
}

/// Reads a type as a key spells it, such as `{x: f32[2], is_on: bool}`.
struct Reader<'a> {
    rest: &'a str,
    /// For more scalars.
    room: u32,
}

impl<'a> Reader<'a> {
    fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end)?;
        Some(taken)
    }

    fn element(&mut self, depth: usize) -> Option<Element> {
        if self.take("{") {
            let mut members = Vec::new();
            while members.is_empty() || self.take(", ") {
                members.push((self.until(": ")?.into(), self.element(depth.checked_sub(1)?)?));
            }
            return self.take("}").then_some(Element::Record(members));
        }
        let complex = self.take("complex<");
        let ty = [Ty::Bool, Ty::I32, Ty::U32, Ty::F32, Ty::F64].into_iter().find(|ty| self.take(&ty.to_string()))?;
        self.take(">");
        let sizes = if self.take("[") { self.until("]")?.split(", ").collect() } else { Vec::new() };
        let shape: Vec<u32> =
            sizes.into_iter().map(|size| size.parse().ok().filter(|&size| size > 0)).collect::<Option<_>>()?;
        let scalars = shape.iter().try_fold(1 + u32::from(complex), |count, &size| count.checked_mul(size))?;
        self.room = self.room.checked_sub(scalars)?;
        Some(Element::Numbers { ty, small: None, complex, shape })
    }
}
