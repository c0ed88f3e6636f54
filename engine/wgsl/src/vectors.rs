//! Finds the accesses that fall in one aligned vector of two or four words, and so can be one access.

use std::collections::HashMap;

use vortica_ir::plan::Kernel;
use vortica_ir::{BinaryOp, Block, Expr, FieldId, Inst, Operand};

/// An offset of an index up to this cannot make it wrap around.
const SMALL: i64 = 1 << 20;

/// Names a vector: the indices but for what moves within it, and the number of whole vectors that the constants make.
pub(crate) type Key = (FieldId, Vec<Option<Operand>>, i64);

pub(crate) struct Vectors<'a> {
    pub kernel: &'a Kernel,
    pub definitions: Vec<Option<&'a Expr>>,
}

/// The accesses of a block to one vector, by their positions in the block, and with the word that each takes.
pub(crate) type Group = Vec<(usize, u32)>;

impl Vectors<'_> {
    fn binary(&self, operand: Operand, wanted: BinaryOp) -> Option<(Operand, i64)> {
        match *self.definitions[operand.reg()?.index()]? {
            Expr::Binary(op, a, b) if op == wanted => Some((a, b.integer()?)),
            _ => None,
        }
    }

    /// The vector of `size` words that an access falls in and its word there, if that is known.
    pub fn locate(&self, inst: &Inst, size: u32) -> Option<(Key, u32)> {
        let (access, size) = (inst.access().filter(|_| inst.selected().is_none())?, i64::from(size));
        let addressing = &self.kernel.fields[access.field.index()];
        let (mut bases, mut words) = (Vec::new(), addressing.components[access.component as usize].offset as i64 / 4);
        for (&index, digit) in access.index.iter().zip(&addressing.digits) {
            let stride = digit.stride as i64 / 4;
            let (base, constant) = match (index.integer(), self.binary(index, BinaryOp::Add)) {
                (Some(constant), _) => (None, constant),
                (_, Some((base, constant))) if constant.abs() <= SMALL => (Some(base), constant),
                _ => (Some(index), 0),
            };
            let step = base.map_or(0, |base| self.binary(base, BinaryOp::Mul).map_or(1, |(_, factor)| factor));
            (step.wrapping_mul(stride) % size == 0).then_some(())?;
            bases.push(base);
            words = words.wrapping_add(constant.wrapping_mul(stride));
        }
        Some(((access.field, bases, words.div_euclid(size)), words.rem_euclid(size) as u32))
    }

    /// Loads share a vector until their field is written. Stores do while nothing else stands between them.
    pub fn groups(&self, block: &Block, size_of: impl Fn(FieldId) -> Option<u32>) -> Vec<Group> {
        let (mut groups, mut loads, mut stores) =
            (Vec::<Group>::new(), HashMap::<Key, usize>::new(), HashMap::<Key, usize>::new());
        for (position, inst) in block.insts.iter().enumerate() {
            inst.walk(&mut |inst| {
                inst.written().into_iter().for_each(|written| loads.retain(|key, _| key.0 != written.field))
            });
            let place = inst.access().and_then(|access| self.locate(inst, size_of(access.field)?));
            match (inst, &place) {
                // With other indices it may be the same vector.
                (Inst::Store(..), Some((own, _))) => stores.retain(|key, _| key.0 != own.0 || key.1 == own.1),
                _ => stores.clear(),
            }
            let Some((key, word)) = place else { continue };
            let open = if inst.written().is_some() { &mut stores } else { &mut loads };
            let group = *open.entry(key).or_insert_with(|| {
                groups.push(Group::new());
                groups.len() - 1
            });
            groups[group].push((position, word));
        }
        groups
    }

    /// The size of vector that saves the most accesses to a field, if one does. A store of a part of a vector may
    /// write all of it, so every store must be in a whole one.
    pub fn best_size(&self, field: FieldId, body: &Block, sizes: impl Iterator<Item = u32>) -> Option<u32> {
        let (mut blocks, mut stores) = (vec![body], 0);
        body.walk(&mut |inst| {
            blocks.extend(inst.blocks());
            stores += usize::from(inst.written().is_some_and(|access| access.field == field));
        });
        let savings = |size: u32| {
            let (mut saved, mut whole_stores) = (0, 0);
            for block in &blocks {
                for group in self.groups(block, |other| (other == field).then_some(size)) {
                    let is_whole =
                        group.len() == size as usize && (0..size).all(|word| group.iter().any(|it| it.1 == word));
                    whole_stores +=
                        if is_whole && block.insts[group[0].0].written().is_some() { group.len() } else { 0 };
                    saved += group.len() - 1;
                }
            }
            (saved > 0 && whole_stores == stores).then_some((saved, std::cmp::Reverse(size)))
        };
        sizes.filter_map(savings).max().map(|(_, size)| size.0)
    }
}
