//! A field of which each pass writes its own slab needs no checkpoints. Before any pass, the slabs of the earlier ones
//! are as the loop left them, and the others as it found them.

use crate::derivative::memory::Memory;
use crate::derivative::slab::Slab;
use crate::derivative::stash::Stash;
use crate::derivative::work::Work;
use crate::{Emit, Operand};

pub(super) struct History {
    slab: Slab,
    pub before: Stash,
    pub after: Stash,
}

impl History {
    pub fn new(work: &mut Work, slab: Slab) -> History {
        let [before, after] = [(); 2].map(|()| Stash::new(work, Memory::Field(slab.field), 0, 1));
        History { slab, before, after }
    }

    /// Undoes the writes of some passes, from the pass `first` on.
    pub fn undo(&self, work: &mut Work, first: Operand, passes: Operand) {
        let Stash::Dense { field, copy } = self.before else { unreachable!("only such a field has slabs") };
        self.slab.each(work, first, passes, |work, index| {
            let element = work.load_element(copy, &[&[0.into()], index].concat());
            work.store_element(field, index, &element);
        });
    }
}
