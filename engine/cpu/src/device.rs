//! Holds the fields in memory and runs launches on them.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use vortica_ir::cancellation::is_cancelled;
use vortica_ir::device::{Device, Prints, Stop, with_headroom};
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Kernel, Launch, Source};
use vortica_ir::{Const, FieldId, Slot};

use crate::abi::{Printer, Words};
use crate::bands::Bands;
use crate::compiler::{Compiled, CpuProgram};
use crate::jit::Failure;
use crate::memory::Buffer;
use crate::merge::merge;
use crate::schedule::{Chunk, Domain, Schedule};
use crate::strategy::Scatter;
use crate::sweeps::{Place, Prelude, Sweep, Waiting};

type WordList = SmallVec<[u64; 32]>;

pub struct CpuDevice {
    program: CpuProgram,
    layout: Arc<Layout>,
    buffers: Vec<Buffer>,
    slots: Vec<u64>,
    /// For each share of a launch but the first, its private copies. They are all zero between launches.
    copies: Vec<Vec<Buffer>>,
    /// The launches that have been started, and have not run yet.
    sweep: Sweep,
    printing: Mutex<Prints>,
    printed: Vec<Prints>,
    is_cancelled: Arc<AtomicBool>,
}

impl CpuDevice {
    /// Takes the memory of `layout`, zeroed. `program` must be compiled from a plan for that layout.
    pub fn new(program: CpuProgram, layout: Arc<Layout>, is_cancelled: Arc<AtomicBool>) -> io::Result<CpuDevice> {
        Ok(CpuDevice {
            buffers: layout.buffers.iter().map(|&bytes| Buffer::new(bytes as usize)).collect::<io::Result<_>>()?,
            slots: vec![0; program.slot_count],
            copies: (1..program.pool.threads()).map(|_| Vec::new()).collect(),
            sweep: Sweep::default(),
            printing: Mutex::default(),
            printed: Vec::new(),
            program,
            layout,
            is_cancelled,
        })
    }

    /// One of the layout's. Launches that have been started may not have run yet.
    pub fn buffer(&mut self, index: usize) -> &[u8] {
        self.buffers[index].bytes()
    }

    /// Goes on with the same memory and other code, for the same layout.
    pub fn replace_program(&mut self, program: CpuProgram) {
        self.finish().ok();
        self.slots = vec![0; program.slot_count];
        self.program = program;
    }

    /// All but the printer's address.
    fn words(&mut self, launch: &Launch, args: &[u64], homes: &[FieldId]) -> WordList {
        let mut words = WordList::new();
        for source in launch.kernel.counts.iter().chain(&launch.kernel.inputs) {
            words.push(match *source {
                Source::Const(value) => value.bits,
                Source::Arg(k) => args[k as usize],
                Source::Slot(slot) => self.slots[slot.0 as usize],
            });
        }
        for field in &launch.fields {
            let placement = &self.layout[homes[field.index()]];
            // A team's own field is in no buffer, and its word is not read.
            words.push(self.buffers.get_mut(placement.buffer).map_or(0, Buffer::address) + placement.offset);
        }
        words.push(self.slots.as_mut_ptr().expose_provenance() as u64);
        words
    }

    fn unless_cancelled(&self) -> Result<(), Stop> {
        if is_cancelled(&self.is_cancelled) { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// The words of each share of the launch but the first, with its own copies in place of the fields that it scatters
    /// into.
    fn words_of_copies(&mut self, kernel: &Kernel, compiled: &Compiled, words: &WordList) -> io::Result<Vec<WordList>> {
        let mut all = Vec::new();
        for copies in self.copies.iter_mut().filter(|_| private_fields(compiled).next().is_some()) {
            let mut words = words.clone();
            for (k, (field, _)) in private_fields(compiled).enumerate() {
                let bytes = kernel.fields[field].extent() as usize;
                if copies.get_mut(k).is_none_or(|copy| copy.bytes().len() < bytes) {
                    copies.splice(k..copies.len().min(k + 1), [Buffer::new(bytes)?]);
                }
                words[Words::of(kernel).fields + field] = copies[k].address();
            }
            all.push(words);
        }
        Ok(all)
    }

    /// Runs the chunks or the bands, and leaves each one's totals in `totals`.
    fn run_chunks(
        &self,
        compiled: &Compiled,
        schedule: &Schedule,
        prelude: &Prelude,
        words: &WordList,
        others: &[WordList],
        totals: &[AtomicU64],
    ) -> Option<Failure> {
        let failure = OnceLock::new();
        let reductions = totals.len() / parts(compiled, schedule);
        let run_part = |words: &WordList, part: usize, chunk: Chunk| {
            if failure.get().is_some() || is_cancelled(&self.is_cancelled) {
                return;
            }
            let totals = &totals[part * reductions..][..reductions];
            let mut own: SmallVec<[u64; 8]> = totals.iter().map(|total| total.load(Relaxed)).collect();
            if let Err(failed) = compiled.code.run(words, &chunk, &mut own) {
                failure.get_or_init(|| failed);
            }
            totals.iter().zip(own).for_each(|(total, bits)| total.store(bits, Relaxed));
        };
        let run = |words: &WordList, chunk: usize| run_part(words, chunk, schedule.chunk(chunk));
        let (chunks, shares) = (schedule.chunks, others.len() + 1);
        if let Some(bands) = compiled.bands {
            let run_band = |band: usize, slices| run_part(words, band, schedule.domain.chunk_of_slices(slices));
            bands.run(&self.program.pool, prelude.reach, &|slices| prelude.run(slices, &self.is_cancelled), &run_band);
        } else if !compiled.is_threaded || chunks == 1 {
            (0..chunks).for_each(|chunk| run(words, chunk));
        } else if others.is_empty() {
            self.program.pool.run(chunks, &|chunk| run(words, chunk));
        } else {
            // A copy takes the same chunks whichever thread runs them, so the floats add up alike on every run.
            self.program.pool.run(shares, &|share| {
                let words = share.checked_sub(1).map_or(words, |other| &others[other]);
                (chunks * share / shares..chunks * (share + 1) / shares).for_each(|chunk| run(words, chunk));
            });
        }
        failure.into_inner()
    }

    fn merge_copies(&mut self, launch: &Launch, compiled: &Compiled, homes: &[FieldId]) {
        for copies in &mut self.copies {
            for ((field, ty), copy) in private_fields(compiled).zip(copies) {
                let placement = &self.layout[homes[launch.fields[field].index()]];
                let bytes = &mut self.buffers[placement.buffer].bytes()[to_usize(placement.range())];
                merge(bytes, copy.bytes(), ty, &self.program.pool);
            }
        }
    }

    /// Combines the chunks' totals in their order.
    fn store_totals(&mut self, kernel: &Kernel, totals: &[AtomicU64]) {
        for (k, reduction) in kernel.reductions.iter().enumerate() {
            let ty = reduction.op.accumulator(reduction.ty);
            let parts = totals
                .iter()
                .skip(k)
                .step_by(kernel.reductions.len())
                .map(|bits| Const { ty, bits: bits.load(Relaxed) });
            let total = parts.fold(reduction.op.identity(ty), |total, part| reduction.op.binary().eval(total, part));
            self.slots[reduction.slot.0 as usize] = Const::number(reduction.ty, total.as_f64()).bits;
        }
    }
}

/// Of each of the launch's fields.
fn places(layout: &Layout, launch: &Launch, words: &[u64], homes: &[FieldId]) -> Vec<Place> {
    let place = |(field, &start): (&FieldId, &u64)| {
        let (home, placement) = (homes[field.index()].index(), &layout[homes[field.index()]]);
        Place { home, addresses: start..start + placement.addressing.extent(), is_shared: placement.is_shared }
    };
    launch.fields.iter().zip(&words[Words::of(&launch.kernel).fields..]).map(place).collect()
}

/// How many parts of a launch have totals of their own.
fn parts(compiled: &Compiled, schedule: &Schedule) -> usize {
    compiled.bands.map_or(schedule.chunks, Bands::count)
}

fn private_fields(compiled: &Compiled) -> impl Iterator<Item = (usize, vortica_ir::Ty)> {
    compiled
        .scatters
        .iter()
        .enumerate()
        .filter_map(|(field, scatter)| if let Scatter::Private(ty) = *scatter { Some((field, ty)) } else { None })
}

fn to_usize(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Device for CpuDevice {
    fn launch(&mut self, launch: &Launch, args: &[u64], homes: &[FieldId], _frame: i32) -> Result<(), Stop> {
        let (kernel, compiled) = (&*launch.kernel, self.program.launches[launch.id].clone());
        let mut words = self.words(launch, args, homes);
        let Some(domain) = Domain::new(&words[..kernel.counts.len()], compiled.lane_axis) else {
            self.store_totals(kernel, &[]);
            return Ok(());
        };
        if domain.rows >= 1 << 60 {
            return Err(Stop::Device("a `forall` has more than 2^60 iterations".into()));
        }
        let schedule = Schedule::new(domain, compiled.cost, compiled.lanes);
        let (layout, pool) = (&self.layout, &self.program.pool);
        let waiting = || {
            let (domain, places) = (schedule.domain.clone(), places(layout, launch, &words, homes));
            Waiting { compiled: compiled.clone(), words: words.to_vec(), domain, places }
        };
        if compiled.footprints.is_some() && compiled.bands.is_none() && schedule.suits_sweep(pool.threads()) {
            self.sweep.add(waiting(), pool, &self.is_cancelled);
            return self.unless_cancelled();
        }
        let bands = compiled.bands.filter(|_| !self.sweep.is_empty());
        let prelude = bands.and_then(|it| self.sweep.take_prelude(&waiting(), it.max_prelude_reach(), pool.threads()));
        let prelude = prelude.unwrap_or_default();
        self.finish()?;
        let printing = std::mem::take(&mut self.printing);
        let printer = Printer { prints: &printing, sites: &launch.sites };
        words.push((&raw const printer).expose_provenance() as u64);
        let others =
            self.words_of_copies(kernel, &compiled, &words).map_err(|error| Stop::Device(error.to_string()))?;
        let identities = kernel.reductions.iter().map(|it| it.op.identity(it.op.accumulator(it.ty)).bits);
        let totals: Vec<AtomicU64> = identities
            .cycle()
            .take(parts(&compiled, &schedule) * kernel.reductions.len())
            .map(AtomicU64::new)
            .collect();
        let failure = self.run_chunks(&compiled, &schedule, &prelude, &words, &others, &totals);
        self.printing = printing;
        self.merge_copies(launch, &compiled, homes);
        self.store_totals(kernel, &totals);
        match failure {
            Some(Failure { site, values }) => Err(Stop::Fault { site: launch.sites[site], values, frame: None }),
            None => self.unless_cancelled(),
        }
    }

    fn reserve(&mut self, buffer: usize, bytes: u64) -> Result<(), Stop> {
        self.finish()?;
        if (self.buffers[buffer].bytes().len() as u64) < bytes {
            let failed = |error| Stop::Device(format!("cannot get {bytes} bytes of memory: {error}"));
            self.buffers[buffer] = Buffer::new(with_headroom(bytes) as usize).map_err(failed)?;
        }
        Ok(())
    }

    fn fetch(&mut self, slot: Slot) -> Result<u64, Stop> {
        Ok(self.slots[slot.0 as usize])
    }

    fn end_frame(&mut self) -> Result<(), Stop> {
        let prints = std::mem::take(self.printing.get_mut().expect("printing does not panic"));
        self.printed.extend((!prints.lines.is_empty()).then_some(prints));
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Stop> {
        if self.sweep.is_empty() {
            return Ok(());
        }
        self.sweep.run(&self.program.pool, &self.is_cancelled);
        self.unless_cancelled()
    }

    fn take_prints(&mut self) -> Vec<Prints> {
        std::mem::take(&mut self.printed)
    }

    fn read(&mut self, buffer: usize, range: Range<u64>, reader: &mut dyn FnMut(&[u8])) -> Result<(), Stop> {
        self.modify(buffer, range, &mut |bytes| reader(bytes))
    }

    fn modify(&mut self, buffer: usize, range: Range<u64>, writer: &mut dyn FnMut(&mut [u8])) -> Result<(), Stop> {
        self.finish()?;
        writer(&mut self.buffers[buffer].bytes()[to_usize(range)]);
        Ok(())
    }

    fn time_copy(&mut self, bytes: u64) -> Result<Duration, Stop> {
        const CHUNK_BYTES: usize = 1 << 20;
        let (source, mut target) = (vec![1u8; bytes as usize], vec![2u8; bytes as usize]);
        let (pairs, began) = (source.chunks(CHUNK_BYTES).zip(target.chunks_mut(CHUNK_BYTES)), Instant::now());
        self.program.pool.run_each(pairs, |(from, to)| to.copy_from_slice(from));
        Ok(began.elapsed())
    }
}
