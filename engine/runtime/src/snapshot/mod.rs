//! The whole state of a simulation, apart from any layout or back end. It serves rewinding, takes and checkpoints.

mod file;
pub(crate) mod state;
mod version_1;

use serde::{Deserialize, Serialize};
use vortica_ir::{Const, Field, FieldId, Indexes, Ty};

use self::state::{FieldKey, carry_over, state_fields};
use crate::action::{Hands, View};
use crate::contents::Contents;
use crate::reload::Start;
use crate::room::stop_unless_fits;
use crate::{Error, Scene, Simulation};

/// Fields, parameters, the frame and the random counters.
pub struct Snapshot {
    version: u32,
    header: Header,
    /// For each of the header's fields.
    contents: Vec<Contents>,
}

/// Floats are kept as bits, as JSON has no infinity.
#[derive(Clone, Serialize, Deserialize)]
struct Header {
    frame: i32,
    seed: u64,
    runs_begun: u32,
    has_changed: bool,
    camera: Option<[[u32; 3]; 4]>,
    view: View,
    hands: Hands,
    params: Vec<StoredParam>,
    fields: Vec<FieldKey>,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredParam {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    value: Vec<u64>,
    default: Vec<u64>,
    is_overridden: bool,
}

fn bits(numbers: &[Const]) -> Vec<u64> {
    numbers.iter().map(|number| number.bits).collect()
}

impl Snapshot {
    /// How many frames had been run.
    pub fn frame(&self) -> i32 {
        self.header.frame
    }

    /// Of the format that it was read from, or else the present one.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether it has all of the scene's fields, with their types and shapes.
    pub fn suits(&self, scene: &Scene) -> bool {
        self.check_against(scene).is_ok()
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.contents.iter().map(Contents::bytes).sum()
    }

    /// What it holds for a field of the scene.
    pub(crate) fn contents_of(&self, field: &Field) -> Option<&Contents> {
        self.header.fields.iter().position(|key| key.fits(field)).map(|position| &self.contents[position])
    }

    /// Says why a field of the scene cannot be filled from it, if one cannot.
    fn check_against(&self, scene: &Scene) -> Result<(), String> {
        let module = scene.module();
        for field in state_fields(module).into_iter().map(|id| &module[id]) {
            let wanted = FieldKey::of(field);
            // The first that fits is the one that is used.
            let named = self.header.fields.iter().zip(&self.contents).filter(|(key, _)| key.name == field.name);
            match named.min_by_key(|(key, _)| !key.fits(field)) {
                Some((key, contents)) if key.fits(field) => contents.check(field)?,
                _ if wanted.is_hidden => {}
                Some((key, _)) => {
                    let [stored, wanted] =
                        [key, &wanted].map(|key| format!("{} of shape {:?}", key.element, key.shape));
                    return Err(format!("`{}` is {stored} there, and {wanted} in the scene", field.name));
                }
                None => return Err(format!("it has no field `{}`", field.name)),
            }
        }
        Ok(())
    }
}

impl Simulation {
    /// Waits for the device, and copies the state.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        self.finish()?;
        let scene = self.program.scene.clone();
        let fields: Vec<FieldId> = state_fields(scene.module());
        let contents = fields.iter().map(|&id| self.contents(id)).collect::<Result<_, _>>()?;
        let (clock, inputs) = (&self.clock, &self.clock.inputs);
        let params = scene.params().iter().zip(&inputs.params).map(|(param, value)| StoredParam {
            name: param.name.clone(),
            ty: param.default[0].ty.to_string(),
            value: bits(value),
            default: bits(&param.default),
            is_overridden: scene.is_overridden(&param.name),
        });
        let header = Header {
            frame: inputs.frame,
            seed: inputs.seed,
            runs_begun: clock.runs_begun,
            has_changed: clock.has_changed,
            camera: clock.camera.map(bytemuck::cast),
            view: self.view,
            hands: inputs.controls.into(),
            params: params.collect(),
            fields: fields.iter().map(|&id| FieldKey::of(&scene.module()[id])).collect(),
        };
        Ok(Snapshot { version: file::VERSION, header, contents })
    }

    /// Goes on from a snapshot, in place of `on start`. It may be from another back end or layout, and have more
    /// fields. A parameter whose default has since been edited or overridden keeps its value.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        snapshot
            .check_against(&self.program.scene)
            .map_err(|why| Error::Data(format!("the stored state does not suit the scene: {why}")))?;
        self.collect_output();
        // A device remembers a fault.
        if self.finish().is_err() || self.storage.is_none() {
            self.storage = None;
            self.storage = Some(self.program.materialize(&self.is_cancelled)?);
        }
        (self.fault, self.unfinished_start) = (None, Start::Needless);
        let (header, scene) = (&snapshot.header, self.program.scene.clone());
        let fields = &mut self.storage.as_mut().expect("just made").fields(&self.program);
        carry_over(
            &header.fields,
            |key| {
                let contents = &snapshot.contents[key];
                stop_unless_fits(contents.bytes()).map(|()| contents.clone())
            },
            fields,
            scene.module(),
            |_| true,
        )
        .map_err(|stop| self.explain(stop))?;

        self.drop_misleading_copies()?;
        self.clock.reset();
        let (clock, view) = (&mut self.clock, header.view);
        (clock.runs_begun, clock.has_changed, clock.camera) =
            (header.runs_begun, header.has_changed, header.camera.map(bytemuck::cast));
        (clock.inputs.frame, clock.inputs.seed, clock.inputs.controls) =
            (header.frame, header.seed, header.hands.into());
        for (param, value) in scene.params().iter().zip(&mut clock.inputs.params) {
            let is_alike = |stored: &&StoredParam| stored.name == param.name && stored.value.len() == value.len();
            let Some(stored) = header.params.iter().find(is_alike) else { continue };
            let types = if param.is_widthless { &[Ty::F32, Ty::F64] } else { &[param.default[0].ty][..] };
            let Some(&ty) = types.iter().find(|ty| ty.to_string() == stored.ty) else { continue };
            // Going through a number drops any bits that the type does not have.
            let numbers = |all: &[u64]| -> Vec<Const> {
                all.iter().map(|&bits| Const::number(ty, Const { ty, bits }.as_f64())).collect()
            };
            if param.had_default(&numbers(&stored.default))
                || (stored.is_overridden && !scene.is_overridden(&param.name))
            {
                *value = param.carried_over(&numbers(&stored.value));
            }
        }
        self.view = view;
        Ok(())
    }

    /// A transposed copy that points past its tensor's values is stale, or comes from a forged file.
    fn drop_misleading_copies(&mut self) -> Result<(), Error> {
        let scene = self.program.scene.clone();
        for (id, field) in scene.module().field_ids().zip(&scene.module().fields) {
            let Some(Indexes::PositionsOf(source)) = field.indexes else { continue };
            let count = self.contents(source)?.parts()[1].len() as u64 / scene.module()[source].element.bytes();
            if self.contents(id)?.scalars(field).any(|position| !(0.0..count as f64).contains(&position)) {
                self.replace(id, Contents::Sparse(Default::default()))?;
            }
        }
        Ok(())
    }
}
