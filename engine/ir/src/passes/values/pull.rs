//! Computes a field value where it is read, if nothing that it depends on has changed by then.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fusion, loaded_field};
use crate::effects::{Effects, Thing};
use crate::passes::arrays::MAX_COMPARED_OPTIONS;
use crate::{Block, Builder, Expr, FieldId, Forall, Index, Inst, Module, Operand, SiteKind, cost};

/// In instructions, over all copies of a value's code. Past it, storing the value is better than compiling them.
const MAX_COPIED_SIZE: usize = 16384;
/// The scalars of a value at one index.
type Scalars = FxHashMap<(FieldId, u32), Operand>;

struct Value<'a> {
    module: &'a Module,
    map: &'a Forall,
    fields: &'a [FieldId],
    sources: FxHashSet<Thing>,
}

impl Fusion<'_> {
    pub(super) fn pull(&mut self, insts: &mut Vec<Inst>, position: usize) {
        let Inst::Forall(map) = &insts[position] else { return };
        let Some(fields) = self.targets_of_map(map).filter(|all| all.iter().all(|&field| self.is_value(field))) else {
            return;
        };
        let sources = Effects::of(self.module, &insts[position]).reads;
        let value = Value { module: self.module, map, fields: &fields, sources };
        let (mut unseen, mut end): (isize, _) = (fields.iter().map(|&field| self.loads_of(field)).sum(), position + 1);
        while unseen > 0 && end < insts.len() {
            insts[end].walk(&mut |inst| unseen -= isize::from(value.is_read_by(inst)));
            end += 1;
        }
        let readers = Block { insts: insts[position + 1..end].to_vec(), yields: Vec::new() };
        if unseen > 0
            || !value.stays_fresh(&readers, &mut false)
            || !value.pays(&readers)
            || !value.keeps_faults(&readers)
        {
            return;
        }
        let (map, mut readers) = (map.clone(), readers);
        self.inline(&map, &fields, &mut readers, &mut Vec::new());
        map.body.walk(&mut |inst| self.count_load(inst, -1));
        insts.splice(position..end, readers.insts);
    }

    fn inline(&mut self, map: &Forall, fields: &[FieldId], block: &mut Block, computed: &mut Vec<(Index, Scalars)>) {
        let outer = computed.len();
        for mut inst in std::mem::take(&mut block.insts) {
            inst.blocks_mut().for_each(|inner| self.inline(map, fields, inner, computed));
            let Some(access) = inst.access().filter(|access| fields.contains(&access.field)) else {
                block.insts.push(inst);
                continue;
            };
            let known = computed.iter().position(|(index, _)| *index == access.index).unwrap_or_else(|| {
                let mut scalars = Scalars::default();
                for inst in self.out.iteration_at(map, &access.index).insts {
                    inst.walk(&mut |inst| self.count_load(inst, 1));
                    match inst {
                        Inst::Store(access, value) => scalars.extend([((access.field, access.component), value)]),
                        other => block.insts.push(other),
                    }
                }
                computed.push((access.index.clone(), scalars));
                computed.len() - 1
            });
            let (result, scalar) = (inst.results()[0], |&k: &u32| computed[known].1[&(access.field, k)]);
            block.insts.push(match inst.selected() {
                Some(it) => Inst::Let(result, Expr::Pick(it.selector, it.components.iter().map(scalar).collect())),
                None => Builder::copy(result, scalar(&access.component)),
            });
        }
        computed.truncate(outer);
    }
}

impl Value<'_> {
    fn is_read_by(&self, inst: &Inst) -> bool {
        loaded_field(inst).is_some_and(|field| self.fields.contains(&field))
    }

    /// Whether every read comes before any change of a source. `is_stale` says if there has been one.
    fn stays_fresh(&self, block: &Block, is_stale: &mut bool) -> bool {
        block.insts.iter().all(|inst| {
            let (reads, changes) =
                (inst.any(&mut |inst| self.is_read_by(inst)), Effects::of(self.module, inst).changes(&self.sources));
            let is_fresh = match inst {
                _ if !reads => true,
                _ if *is_stale => false,
                Inst::Loop(_) => !changes,
                Inst::Forall(forall) if changes && !self.changes_own_element(forall) => false,
                _ => !changes || inst.blocks().all(|inner| self.stays_fresh(inner, is_stale)),
            };
            *is_stale |= changes;
            is_fresh
        })
    }

    /// Whether an iteration changes only elements of the sources that no other iteration's read of the value uses.
    fn changes_own_element(&self, forall: &Forall) -> bool {
        let (own, map_own) = (forall.index(), self.map.index());
        let is_local = |field: FieldId| {
            !self
                .map
                .body
                .any(&mut |inst| inst.access().is_some_and(|access| access.field == field && access.index != map_own))
        };
        !forall.body.any(&mut |inst| match (inst, inst.access()) {
            (Inst::Sparse(_), _) => Effects::of(self.module, inst).changes(&self.sources),
            (_, Some(access)) if self.is_read_by(inst) => access.index != own,
            (_, Some(access)) if inst.written().is_some() && self.sources.contains(&Thing::Field(access.field)) => {
                access.index != own || !is_local(access.field)
            }
            _ => false,
        })
    }

    /// A value that takes a loop to compute, such as a sum along an axis, is not computed more often than it would be.
    fn pays(&self, readers: &Block) -> bool {
        let (mut places, mut size) = (FxHashMap::default(), 0);
        cost::weigh(readers, 1.0, &mut |inst, times| {
            places.extend(inst.access().filter(|_| self.is_read_by(inst)).map(|access| (&access.index, times)));
        });
        self.map.body.walk(&mut |inst| size += if inst.access().is_some() { cost::ACCESS_SIZE as usize } else { 1 });
        let is_costly = self
            .map
            .body
            .any(&mut |inst| matches!(inst, Inst::Loop(_)) && inst.any(&mut |inst| inst.access().is_some()));
        // Each read would compute the whole of a long element, to take one scalar from it.
        let is_looked_up =
            readers.any(&mut |inst| self.is_read_by(inst) && inst.components().len() > MAX_COMPARED_OPTIONS);
        !is_looked_up
            && (places.len() <= 2 || places.len() * size <= MAX_COPIED_SIZE)
            && (!is_costly || places.values().sum::<f64>() <= cost::iterations(self.map))
    }

    /// If computing it can fault, some reader must take every element, as a computation does.
    fn keeps_faults(&self, readers: &Block) -> bool {
        let reads_all = |forall: &Forall| {
            let is_own = |inst: &Inst| {
                self.is_read_by(inst) && inst.access().is_some_and(|access| access.index == forall.index())
            };
            let is_whole = forall.over.is_none() && forall.counts() == self.map.counts();
            // One that reads at its own index, but fewer times, has been given a `count`.
            let is_computation = matches!(self.module[forall.site].kind, SiteKind::Step { .. })
                && (forall.counts() == self.map.counts() || !forall.body.any(&mut |inst| is_own(inst)));
            (is_whole && forall.body.insts.iter().any(is_own))
                || (is_computation && forall.body.any(&mut |inst| self.is_read_by(inst)))
        };
        !self.map.body.has_check()
            || readers.insts.iter().any(|inst| matches!(inst, Inst::Forall(forall) if reads_all(forall)))
    }
}
