//! The fields' memory on one back end. [`Storage::materialize`] is the one place where it is taken.

mod activation;
mod cells;
mod fields;
mod tensors;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use vortica_cpu::CpuDevice;
#[cfg(feature = "gpu")]
use vortica_gpu::GpuDevice;
use vortica_ir::device::{Device, Prints, Stop};
use vortica_ir::{Field, FieldId, Initial, Role};

pub(crate) use self::activation::full_pool;
pub(crate) use self::fields::{Fields, Place};
use crate::clock::Clock;
use crate::contents::Contents;
use crate::engine::Code;
use crate::host::{Host, Timing};
use crate::reference::{Arrays, Reference};
use crate::room::check_fits;
use crate::solve::KeptFactors;
use crate::{Error, Program, data, tables};

pub(crate) struct Storage {
    pub memory: Memory,
    /// After swaps, field `f` lives where the layout put `homes[f]`.
    pub homes: Vec<FieldId>,
    factors: KeptFactors,
}

pub(crate) enum Memory {
    Arrays(Arrays),
    Cpu(CpuDevice),
    #[cfg(feature = "gpu")]
    Gpu(Box<GpuDevice>),
}

impl Memory {
    /// The device, or else the interpreter's arrays.
    pub fn device(&mut self) -> Result<&mut dyn Device, &mut Arrays> {
        match self {
            Memory::Arrays(arrays) => Err(arrays),
            Memory::Cpu(device) => Ok(device),
            #[cfg(feature = "gpu")]
            Memory::Gpu(device) => Ok(&mut **device),
        }
    }
}

impl Storage {
    /// Takes the memory of all fields, and fills those that start with data. The others are zero.
    pub fn materialize(program: &Program, is_cancelled: &Arc<AtomicBool>) -> Result<Storage, Error> {
        let (module, layout, is_cancelled) = (program.module(), program.layout.clone(), is_cancelled.clone());
        match &program.code {
            // Its fields take none of the host's memory.
            #[cfg(feature = "gpu")]
            Code::Gpu(code) if !code.gpu.shares_memory() => {}
            // The interpreter fuses nothing, so it stores each field value.
            Code::Interp => {
                let values = module.fields.iter().filter(|field| field.role == Role::Value);
                check_fits(layout.total_bytes().saturating_add(values.map(Field::bytes).max().unwrap_or(0)))?
            }
            _ => check_fits(layout.total_bytes())?,
        }
        let memory = match program.code.clone() {
            Code::Interp => Memory::Arrays(Arrays::new(module)),
            Code::Cpu(code) => Memory::Cpu(CpuDevice::new(code, layout, is_cancelled).map_err(|error| {
                Error::Device(format!("cannot get {} bytes for the fields: {error}", program.layout.total_bytes()))
            })?),
            #[cfg(feature = "gpu")]
            Code::Gpu(code) => {
                Memory::Gpu(Box::new(GpuDevice::new(code.program, layout, code.has_window, is_cancelled)?))
            }
        };
        let mut storage = Storage { memory, homes: module.field_ids().collect(), factors: KeptFactors::default() };
        for id in module.field_ids() {
            let field = &module[id];
            let contents = match &field.initial {
                Some(Initial::File(path)) => data::read_whole(field, path)?,
                // A table for the other back end has no place.
                Some(table) if program.is_placed(id) => Contents::Dense(tables::elements(field, table)),
                _ => continue,
            };
            storage.fields(program).write(id, contents).map_err(|stop| program.explain(stop, 0))?;
        }
        Ok(storage)
    }

    /// Goes on in the same memory with a program that has the same fields and layout, if the back end allows that.
    pub fn adopt(&mut self, program: &Program) -> Result<bool, Error> {
        match (&mut self.memory, program.code.clone()) {
            (Memory::Arrays(_), Code::Interp) => {}
            (Memory::Cpu(device), Code::Cpu(code)) => device.replace_program(code),
            #[cfg(feature = "gpu")]
            (Memory::Gpu(device), Code::Gpu(code))
                if are_in_own_buffers(&self.homes, program) && device.can_run(&code.program) =>
            {
                device.replace_program(code.program)?;
            }
            _ => return Ok(false),
        }
        // A field's number may now stand for a matrix of another size.
        self.factors = KeptFactors::default();
        // Which temporaries may share memory was worked out for their own places.
        let is_shared = |&id: &FieldId| program.layout[id].is_shared;
        program.module().field_ids().filter(is_shared).for_each(|id| self.homes[id.index()] = id);
        Ok(true)
    }

    pub fn run(
        &mut self,
        program: &Program,
        entry: usize,
        clock: &mut Clock,
        is_cancelled: &AtomicBool,
        timings: Option<&mut [Timing]>,
    ) -> Result<(), Stop> {
        let (homes, factors) = (&mut self.homes[..], &mut self.factors);
        match self.memory.device() {
            Ok(device) => Host { program, device, homes, factors, clock, is_cancelled, timings }.run(entry),
            Err(arrays) => {
                Reference { program, module: program.module(), arrays, homes, factors, clock, is_cancelled }.run(entry)
            }
        }
    }

    pub fn finish(&mut self) -> Result<(), Stop> {
        self.memory.device().map_or(Ok(()), Device::finish)
    }

    pub fn take_prints(&mut self) -> Vec<Prints> {
        self.memory.device().map_or_else(|arrays| std::mem::take(&mut arrays.printed), Device::take_prints)
    }

    pub fn fields<'a>(&'a mut self, program: &'a Program) -> Fields<'a> {
        let memory = self.memory.device().map_or_else(Place::Arrays, Place::Device);
        Fields { memory, homes: &self.homes, module: program.module(), layout: &program.layout }
    }
}

/// A shader is told which fields can be in another buffer by the swaps of its own program only.
#[cfg(feature = "gpu")]
fn are_in_own_buffers(homes: &[FieldId], program: &Program) -> bool {
    (0..).zip(homes).all(|(field, &home)| program.layout[FieldId(field)].buffer == program.layout[home].buffer)
}
