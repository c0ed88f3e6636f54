//! Slices that are read and assigned. The front end turns them into loops, so laws compare them with plain indexing.

use crate::fields::{AXES, Element, Field, Kind, list, subscript};
use crate::generator::{Generator, Role};

struct Slice {
    text: String,
    /// Names, in the sliced field, the slice's element at `i, j, k`.
    subscript: String,
}

impl Generator {
    pub fn slice_statement(&mut self) {
        let id = self.pick_field(|field, role| *role == Role::Free && !field.shape.is_empty());
        let field = self.fields[id.expect("every program has arrays")].clone();
        let twin = self.pick_field(|other, role| {
            (other.element, &other.shape, role) == (field.element, &field.shape, &Role::Free)
        });
        let twin = self.fields[twin.expect("a field is its own twin")].clone();
        let counts = self.counts(&field.shape);
        let (rank, (part, kind)) = (counts.iter().flatten().count(), self.pick(&field.element.parts()));
        let (slice, axes) = (self.slice(&field, &counts), &AXES[..rank]);
        let (name, place) = (self.name("cut"), format!("{}{}{part}", field.name, slice.subscript));
        let is_integer =
            matches!(field.element, Element::Scalar(Kind::I32 | Kind::U32) | Element::Vector(Kind::I32, _));
        match self.below(6) {
            0 | 1 => {
                self.line(format!("let {name} = {}", slice.text));
                self.law_for_each(axes, &name, &format!("{name}{}{part} == {place}", subscript(axes)));
                self.trace_field(&name, field.element, rank);
            }
            2 => {
                let value = self.value(kind, 1);
                self.line(format!("{}{part} = {value}", slice.text));
            }
            3 if is_integer => {
                let (source, operator) = (self.slice(&twin, &counts), self.pick(&["+=", "-=", "^="]));
                self.line(format!("{} {operator} {} * 3", slice.text, source.text));
            }
            _ => {
                let source = self.slice(&twin, &counts);
                self.line(format!("let {name} = {}", twin.name));
                self.line(format!("{} = {}  # copies a slice", slice.text, source.text));
                self.law_for_each(axes, &slice.text, &format!("{place} == {name}{}{part}", source.subscript));
            }
        }
    }

    fn law_for_each(&mut self, axes: &[&str], field: &str, law: &str) {
        // A reader after the slice would always keep it from being fused.
        if self.chance(0.7) {
            self.block(&format!("forall {} in {field}", list(axes)), |this| this.law(law));
        }
    }

    /// How many indices a slice takes of each axis. An axis with none is dropped, but one axis always stays.
    fn counts(&mut self, shape: &[u32]) -> Vec<Option<u32>> {
        let kept = self.below(shape.len() as u32) as usize;
        let count = |(axis, &size): (usize, &u32)| match self.below(5) {
            0 | 1 if axis != kept => None,
            2 => Some(size),
            3 => Some(size.saturating_sub(1).max(1)),
            _ => Some(1 + self.below(size.div_ceil(2))),
        };
        shape.iter().enumerate().map(count).collect()
    }

    fn slice(&mut self, field: &Field, counts: &[Option<u32>]) -> Slice {
        let (mut written, mut indices, mut axes) = (Vec::new(), Vec::new(), AXES.iter());
        for (&size, count) in field.shape.iter().zip(counts) {
            let Some(count) = *count else {
                let (single, index) = (self.name("single"), self.index_within(size, 1));
                // An edge rule would drop a write outside, where the laws count on a fault.
                let index = if field.edges.is_empty() { index } else { format!("({index}) % {size}") };
                self.line(format!("let {single} = {index}"));
                written.push(single.clone());
                indices.push(single);
                continue;
            };
            let (range, start, step) = self.cut(size as i32, count as i32);
            written.push(range);
            indices.push(format!("{start} + {step} * {}", axes.next().expect("no field has more axes")));
        }
        Slice { text: format!("{}{}", field.name, subscript(&written)), subscript: subscript(&indices) }
    }

    /// A range of `count` indices of an axis, with its first index and its step.
    fn cut(&mut self, size: i32, count: i32) -> (String, i32, i32) {
        let stride = self.between(1..=((size - 1) / (count - 1).max(1)).clamp(1, 3));
        let least = self.between(0..=size - 1 - stride * (count - 1));
        let greatest = least + stride * (count - 1);
        if self.chance(0.25) {
            return (format!("{greatest}..={least} by -{stride}"), greatest, -stride);
        }
        let start = if least == 0 && self.chance(0.7) { String::new() } else { least.to_string() };
        let end =
            if greatest + stride >= size && self.chance(0.7) { String::new() } else { (greatest + 1).to_string() };
        let step = if stride == 1 { String::new() } else { format!(" by {stride}") };
        (format!("{start}..{end}{step}"), least, stride)
    }
}
