//! Local arrays and long vectors, read and written at computed indices.

use crate::fields::Kind;
use crate::generator::Generator;

#[derive(Clone)]
pub struct LocalArray {
    name: String,
    kind: Kind,
    length: u32,
    pub is_mutable: bool,
}

impl Generator {
    pub fn declare_array(&mut self) {
        // Arrays of up to 16 items are compiled in another way than longer ones.
        let (kind, length) = (self.pick(&Kind::ALL), self.pick(&[1, 2, 3, 8, 16, 17, 17, 19, 33, 64]));
        let (name, first) = (self.name(if length > 16 { "long" } else { "short" }), self.value(kind, 1));
        let earlier = self.pick_array(|array| (array.kind, array.length) == (kind, length));
        let value = match (self.below(5), earlier) {
            (_, Some(earlier)) => earlier.name,
            (0, _) if length > 1 => format!("vec<{length}, {kind}>({first})"),
            (1, _) => format!("[{first}; {}]", self.declare_constant(length)),
            _ => format!("[{first}; {length}]"),
        };
        self.line(format!("var {name} = {value}"));
        let array = LocalArray { name, kind, length, is_mutable: true };
        self.scope.arrays.push(array.clone());
        if self.scope.passes * length <= 4 * self.max_passes && self.chance(0.6) {
            let index = self.name("slot");
            self.block(&format!("for {index} in 0..{length}"), |this| {
                this.bind_index(&index, length);
                let value = this.value(kind, 1);
                this.line(format!("{}[{index}] = {value}", array.name));
            });
        }
        for _ in 0..self.between(1..=2) {
            self.assign_item();
        }
        let (read, item) = (self.name("item"), self.item(&array));
        self.line(format!("var {read} = {item}"));
        self.bind(&read, kind, true);
        if self.scope.may_launch {
            self.trace(&read, kind);
        }
    }

    pub fn assign_item(&mut self) {
        let Some(array) = self.pick_array(|array| array.is_mutable) else { return self.declare_array() };
        let item = self.item(&array);
        self.assign(&item, array.kind);
    }

    pub fn read_item(&mut self, kind: Kind) -> Option<String> {
        let array = self.pick_array(|array| array.kind == kind)?;
        Some(self.item(&array))
    }

    fn item(&mut self, array: &LocalArray) -> String {
        format!("{}[{}]", array.name, self.index_within(array.length, 0))
    }

    fn pick_array(&mut self, is_wanted: impl Fn(&LocalArray) -> bool) -> Option<LocalArray> {
        let wanted: Vec<LocalArray> = self.scope.arrays.iter().filter(|array| is_wanted(array)).cloned().collect();
        self.pick_any(&wanted)
    }
}
