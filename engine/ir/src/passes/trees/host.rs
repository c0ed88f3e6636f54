//! Code that activates cells for the host, when it fills a sparse field from a file, a snapshot or another program.

use super::Lowering;
use crate::{
    Builder, Emit, Entry, EntryKind, Field, FieldId, Function, Module, Operand, Path, Role, Span, Ty, passes, verify,
};

impl Module {
    /// An optimised module whose `on start` activates elements of a sparse field as kernels do, and lengthens lists to
    /// hold them. Of this module's fields it has only the side tables on the field's path, under the same ids.
    ///
    /// Three fields of its own come with it:
    /// - `indices` holds up to `batch` indices, each of which must lie inside the field;
    /// - `count` says how many, and afterwards how many were activated before a pool was full;
    /// - `slots` takes each element's slot in the nearest pool above it, and stays 0 if there is no pool.
    pub fn activation(&self, field: FieldId, batch: u32) -> (Module, [FieldId; 3]) {
        let mut module = self.without_code();
        let shapes = [
            ("indices", vec![batch, self[field].shape.len() as u32]),
            ("count", Vec::new()),
            ("slots", vec![batch]),
            ("last slots", vec![self.nodes.len() as u32]),
        ];
        let [indices, count, slots, last_slots] =
            shapes.map(|(name, shape)| module.add_field(Field::of_scalars(name.into(), Ty::I32, shape, Role::Hidden)));
        let lowering = Lowering::new(&mut module, Builder::default(), Vec::new());
        let path = lowering.path(field);
        let function =
            Lowering { last_slots: Some(last_slots), ..lowering }.activate_all(&path, [indices, count, slots]);

        let tables: Vec<FieldId> = path.levels.iter().flat_map(|level| self[level.node].tables()).collect();
        for id in self.field_ids().filter(|id| !tables.contains(id)) {
            // Scratch that no code uses takes no memory.
            module.fields[id.index()] = Field::of_scalars(String::new(), Ty::I32, Vec::new(), Role::Scratch);
        }
        let entry =
            |kind, function| Entry { kind, name: String::new(), doc: String::new(), span: Span::default(), function };
        let entries = vec![entry(EntryKind::Start, function), entry(EntryKind::Frame, Function::default())];
        let module = Module { fields: module.fields, entries, ..Module::default() };
        verify::verify(&module, &module.entries[Module::START].function)
            .unwrap_or_else(|invalid| panic!("in the host's activation: {invalid}"));
        (module, [indices, count, slots])
    }
}

impl Lowering<'_> {
    fn activate_all(mut self, path: &Path, [indices, count, slots]: [FieldId; 3]) -> Function {
        let (rank, wanted) = (self.module[indices].shape[1] as i32, self.get(count, &[]));
        let pass = |this: &mut Self, element: Operand, _: &[Operand]| {
            let index: Vec<Operand> = (0..rank).map(|axis| this.get(indices, &[element, axis.into()])).collect();
            this.with_digits(path, &index, |this, digits| {
                let failed = this.activate(path, digits);
                let has_room = this.less(failed, 0);
                this.lengthen_list(path, digits, has_room);
                if this.module.pool_level(path).is_some() {
                    let slot = this.place(path, digits)[0];
                    this.set(slots, &[element], slot);
                }
                vec![this.out.select(has_room, wanted, element)]
            })
        };
        let done = self.repeat(Some(wanted), &[wanted], |this, done| this.equal(done[0], wanted), pass)[0];
        self.set(count, &[], done);
        passes::tidy(&self.out.finish(0, Vec::new()), &[], false)
    }

    /// Makes the list that the element is in reach up to it, if it is in one.
    fn lengthen_list(&mut self, path: &Path, digits: &[Operand], is_active: Operand) {
        let last = path.levels.len() - 1;
        let Some(lengths) = self.module[path.levels[last].node].lengths() else { return };
        self.when(is_active, |this| {
            let (list, needed) = ([this.key(path, last, digits)], this.add(digits[digits.len() - 1], 1));
            let length = this.get(lengths, &list);
            let length = this.greatest(length, needed);
            this.set(lengths, &list, length);
        });
    }
}
