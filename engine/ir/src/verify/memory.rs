//! The rules for what reaches memory: accesses, visits and the items of local arrays.

use super::{Invalid, Stage, Verifier, require};
use crate::{Access, Action, Component, FieldId, Module, Operand, Selected, Ty, Visit};

impl<'a> Verifier<'a> {
    /// How many indices an access to the field gives, and the components of its element.
    fn shape_of(&self, id: FieldId) -> Option<(usize, &'a [Component])> {
        let module = match self.stage {
            Stage::Kernel(kernel) => {
                return kernel.fields.get(id.index()).map(|field| (field.digits.len(), &field.components[..]));
            }
            Stage::Scene(module) | Stage::Expanded(module) | Stage::Host(module, _) => module,
        };
        let field = module.fields.get(id.index()).filter(|field| field.tensor().is_none())?;
        let rank = match field.path().filter(|_| module.has_digit_indices) {
            Some(path) => {
                module.pool_level(path).map_or(path.digits.len(), |k| 1 + path.digits.len() - path.levels[k].digits.end)
            }
            None => field.shape.len(),
        };
        Some((rank, &field.components))
    }

    /// Gives the type of the scalar.
    pub(super) fn access(&self, access: &Access) -> Result<Ty, Invalid> {
        let (rank, components) = self.shape_of(access.field).ok_or_else(|| Invalid::new("no such field", access))?;
        require(access.index.len() == rank, "not one index for each axis", access)?;
        require((access.component as usize) < components.len(), "no such component", access)?;
        access.index.iter().try_for_each(|&index| self.expect(index, Ty::I32))?;
        Ok(components[access.component as usize].ty)
    }

    /// The instruction inside is checked apart.
    pub(super) fn selection(&self, selected: &Selected) -> Result<(), Invalid> {
        self.expect(selected.selector, Ty::I32)?;
        let access = selected.inst.access().filter(|_| selected.inst.selected().is_none());
        let access = access.ok_or_else(|| Invalid::new("a component is selected for no access", &selected.inst))?;
        let (ty, all) = (self.access(access)?, self.shape_of(access.field).map_or(&[][..], |(_, all)| all));
        let small = all[access.component as usize].small;
        let is_alike =
            |&k: &u32| all.get(k as usize).is_some_and(|component| (component.ty, component.small) == (ty, small));
        let choices = &selected.components;
        require(choices.len() > 1 && choices[0] == access.component, "not two components, from its own on", access)?;
        require(choices.iter().all(is_alike), "components that differ in type or do not exist", access)
    }

    /// Gives the type of the item.
    pub(super) fn item(&self, array: Operand, index: Operand) -> Result<Ty, Invalid> {
        self.expect(index, Ty::I32)?;
        let declared = array.reg().and_then(|reg| self.arrays.get(&reg).filter(|_| self.visible[reg.index()]));
        let foralls = *declared.ok_or_else(|| Invalid::new("not an array that is visible", &array))?;
        require(foralls == self.foralls, "an array from outside its forall", &array)?;
        Ok(array.ty(self.types))
    }

    pub(super) fn visit(&self, module: &Module, visit: &Visit, results: &[Ty]) -> Result<(), Invalid> {
        let (at, field) = (&visit.at, &module[visit.at.field]);
        require(at.index.len() == field.shape.len() && field.tensor().is_none(), "not one index for each axis", at)?;
        require(
            at.bounds.is_empty() || at.bounds.iter().map(|it| it.size).eq(field.shape.clone()),
            "wrong bounds",
            at,
        )?;
        for &index in &at.index {
            let ty = self.ty(index)?;
            require(ty == Ty::I32 || (ty == Ty::U32 && !at.bounds.is_empty()), "no index", &index)?;
        }
        self.expect(at.selector, Ty::I32)?;
        let values: Vec<Ty> = visit.values.iter().map(|&value| self.ty(value)).collect::<Result<_, _>>()?;
        let (given, other) = if visit.action == Action::Read { (results, &values[..]) } else { (&values[..], results) };
        let fits = |part: &Vec<u32>| {
            part.iter().map(|&k| field.components.get(k as usize).map(|it| it.ty)).eq(given.iter().copied().map(Some))
        };
        let has_old_values = matches!(visit.action, Action::Update(_)) && other == given;
        require(
            !at.parts.is_empty() && at.parts.iter().all(fits) && (other.is_empty() || has_old_values),
            "other types than the field's",
            visit,
        )
    }
}
