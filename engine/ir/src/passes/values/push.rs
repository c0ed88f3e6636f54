//! Runs a map in place of the stores of the computation that it reads.
//!
//! If the map fills a field that the computation reads, as `z = fft(z)` does, it fills a spare one, and they are
//! swapped.

use rustc_hash::FxHashMap;

use super::{Fusion, loaded_field};
use crate::effects::{Effects, Thing};
use crate::{Block, Builder, Field, FieldId, Forall, Inst, Role, Storage};

impl Fusion<'_> {
    /// Adds an instruction after `earlier`, perhaps joined with one of them.
    pub(super) fn push(&mut self, inst: Inst, earlier: &mut Vec<Inst>) {
        match self.joined(&inst, earlier) {
            Some((position, joined)) => {
                earlier.remove(position);
                earlier.extend(joined);
            }
            None => earlier.push(inst),
        }
    }

    fn joined(&mut self, inst: &Inst, earlier: &[Inst]) -> Option<(usize, Vec<Inst>)> {
        let Inst::Forall(map) = inst else { return None };
        let (targets, own) = (self.targets_of_map(map)?, Effects::of(self.module, inst));
        let is_value = |thing: &Thing| matches!(*thing, Thing::Field(field) if self.is_value(field));
        own.reads.iter().find(|thing| is_value(thing))?;
        let feeds_map = |inst: &Inst| Effects::of(self.module, inst).writes.intersection(&own.reads).any(is_value);
        let position = earlier.iter().rposition(feeds_map)?;
        let (Inst::Forall(source), effects) = (&earlier[position], Effects::of(self.module, &earlier[position])) else {
            return None;
        };
        let values: Vec<FieldId> =
            self.module.field_ids().filter(|&id| self.is_value(id) && effects.writes_field(id)).collect();

        let mut own_loads = 0;
        map.body.walk(&mut |inst| {
            let is_value = inst.selected().is_none() && loaded_field(inst).is_some_and(|field| values.contains(&field));
            own_loads += isize::from(is_value && inst.access().is_some_and(|access| access.index == map.index()));
        });
        let is_only_reader = own_loads == values.iter().map(|&field| self.loads_of(field)).sum::<isize>()
            && values.iter().all(|&field| self.module[field].counts() == map.counts());
        let stores_parts = source.body.any(&mut |inst| {
            inst.selected().is_some() && inst.written().is_some_and(|access| values.contains(&access.field))
        });
        let can_wait = source.reductions.is_empty()
            && earlier[position + 1..].iter().all(|inst| Effects::of(self.module, inst).commutes_with(&effects))
            && effects
                .writes
                .iter()
                .all(|thing| is_value(thing) || !(own.reads.contains(thing) || own.writes.contains(thing)));
        let in_use: Vec<FieldId> = targets.into_iter().filter(|&target| effects.reads_field(target)).collect();
        if stores_parts
            || !(is_only_reader && can_wait && in_use.iter().all(|&target| self.can_be_swapped(map, target)))
        {
            return None;
        }

        let (mut map, mut source, mut swaps) = (map.clone(), source.clone(), Vec::new());
        for target in in_use {
            let spare = self.spare(target, &swaps);
            for inst in &mut map.body.insts {
                if let Inst::Store(access, _) = inst
                    && access.field == target
                {
                    access.field = spare;
                }
            }
            swaps.push(Inst::Swap(target, spare, map.site));
        }
        map.body.walk(&mut |inst| self.count_load(inst, -1));
        self.replace_stores(&map, &values, &mut source.body);
        Some((position, [Inst::Forall(source)].into_iter().chain(swaps).collect()))
    }

    /// Whether the map writes all of a plain field, and reads none of it after that.
    fn can_be_swapped(&self, map: &Forall, target: FieldId) -> bool {
        let is_store = |inst: &&Inst| inst.written().is_some_and(|access| access.field == target);
        let mut components: Vec<u32> =
            map.body.insts.iter().filter(is_store).filter_map(Inst::access).map(|access| access.component).collect();
        components.sort_unstable();
        let mut later = map.body.insts.iter().skip_while(|inst| !is_store(inst));
        self.module[target].storage == Storage::Plain
            && components.into_iter().eq(0..self.module[target].components.len() as u32)
            && !later.any(|inst| inst.any(&mut |inst| loaded_field(inst) == Some(target)))
    }

    fn spare(&mut self, target: FieldId, swaps: &[Inst]) -> FieldId {
        let like = &self.module[target];
        let is_free = |spare: FieldId| !swaps.iter().flat_map(Inst::fields).any(|field| field == spare);
        let fits = |&spare: &FieldId| {
            (&self.module[spare].element, &self.module[spare].shape) == (&like.element, &like.shape) && is_free(spare)
        };
        // One that is swapped only with a temporary is a temporary too, and shares memory as those do.
        let is_shared = !like.is_temporary();
        self.spares.iter().copied().find(fits).filter(|_| is_shared).unwrap_or_else(|| {
            let field =
                Field { name: "spare".into(), role: Role::Scratch, initial: None, ..self.module[target].clone() };
            let spare = self.module.add_field(field);
            self.spares.extend(is_shared.then_some(spare));
            spare
        })
    }

    /// The stores of one element stand together, so the map runs after the last of each such group.
    fn replace_stores(&mut self, map: &Forall, values: &[FieldId], block: &mut Block) {
        let scalars: usize = values.iter().map(|&field| self.module[field].components.len()).sum();
        let mut stored = FxHashMap::default();
        for mut inst in std::mem::take(&mut block.insts) {
            inst.blocks_mut().for_each(|inner| self.replace_stores(map, values, inner));
            match inst {
                Inst::Store(access, value) if values.contains(&access.field) => {
                    stored.insert((access.field, access.component), value);
                    if stored.len() < scalars {
                        continue;
                    }
                    let mut body = self.out.iteration_at(map, &access.index);
                    body.walk_mut(&mut |inst| match inst
                        .access()
                        .and_then(|access| stored.get(&(access.field, access.component)))
                    {
                        Some(&value) => *inst = Builder::copy(inst.results()[0], value),
                        None => self.count_load(inst, 1),
                    });
                    block.insts.extend(body.insts);
                    stored.clear();
                }
                other => block.insts.push(other),
            }
        }
        assert!(stored.is_empty(), "a field value is written in whole elements");
    }
}
