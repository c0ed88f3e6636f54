//! Holds the fields in buffers, and encodes launches into one compute pass for each submission.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use vortica_ir::cancellation::is_cancelled;
use vortica_ir::device::{Device, Prints, Stop, with_headroom};
use vortica_ir::layout::Layout;
use vortica_ir::plan::Launch;
use vortica_ir::{FieldId, Slot, cost};
use vortica_wgsl::Scratch;
use vortica_wgsl::interface::{HEADER, MAX_UNIFORM_BYTES};
use wgpu::BufferUsages;

use crate::adapter::VECTOR_BYTES;
use crate::compiler::Compiled;
use crate::pacing::Pacer;
use crate::receipt::{Ledger, RECEIPT_BYTES, Signed};
use crate::status::{Status, too_many_iterations};
use crate::{Gpu, GpuError, GpuProgram};

/// Room for the arguments of one submission: a few thousand launches.
const UNIFORM_BYTES: usize = 1 << 20;
const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
const STAGING: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);
/// Of what is moved to or from the device at once, if the fields may have left little room beside them.
const PIECE_BYTES: u64 = 16 << 20;
/// Fields that take less are not worth a submission to see whether they fit.
const SURELY_RESIDENT_BYTES: u64 = 256 << 20;

/// What the device has done so far, to show that a steady frame does no more than it must.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounters {
    pub submissions: u64,
    pub bind_groups: u64,
    /// Of fields or slots, each of which waits for the device.
    pub readbacks: u64,
}

pub struct GpuDevice {
    layout: Arc<Layout>,
    buffers: Vec<wgpu::Buffer>,
    code: Code,
    recording: Option<(wgpu::ComputePass<'static>, wgpu::CommandEncoder)>,
    uniform_buffer: wgpu::Buffer,
    /// The arguments of the launches being recorded.
    uniforms: Vec<u32>,
    uniform_alignment: usize,
    max_dispatch: u32,
    ledger: Ledger,
    is_cancelled: Arc<AtomicBool>,
    counters: GpuCounters,
}

/// What belongs to one program, and goes when it is replaced.
struct Code {
    program: GpuProgram,
    status: Status,
    scratch: wgpu::Buffer,
    parts: Scratch,
    /// By launch, and the buffer of each of its bindings.
    bind_groups: FxHashMap<(usize, Vec<usize>), wgpu::BindGroup>,
    pacer: Pacer,
}

impl Code {
    fn new(program: GpuProgram, has_window: bool) -> Result<Code, GpuError> {
        let (gpu, plan) = (&program.gpu, &program.plan);
        let parts = Scratch::new(plan, program.launches.iter().map(|compiled| &compiled.interface));
        let scratch = gpu.buffer(parts.bytes, STORAGE)?;
        if !parts.tables.is_empty() {
            gpu.queue().write_buffer(&scratch, 4 * u64::from(parts.starts[0]), bytemuck::cast_slice(&parts.tables));
        }
        Ok(Code {
            status: Status::new(gpu, plan)?,
            scratch,
            parts,
            bind_groups: FxHashMap::default(),
            pacer: Pacer::new(
                program.launches.iter().map(|compiled| cost::instructions(&compiled.interface.kernel.function.body)),
                has_window,
            ),
            program,
        })
    }
}

impl GpuDevice {
    /// Takes the memory of `layout`, zeroed. If a window shares the queue, submissions are kept very short.
    pub fn new(
        program: GpuProgram,
        layout: Arc<Layout>,
        has_window: bool,
        is_cancelled: Arc<AtomicBool>,
    ) -> Result<GpuDevice, GpuError> {
        let (gpu, limits) = (&program.gpu, program.gpu.device().limits());
        let uniform_buffer =
            gpu.buffer((UNIFORM_BYTES + MAX_UNIFORM_BYTES) as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?;
        let mut device = GpuDevice {
            buffers: layout.buffers.iter().map(|&bytes| gpu.buffer(bytes, STORAGE)).collect::<Result<_, _>>()?,
            ledger: Ledger::new(gpu, &uniform_buffer)?,
            uniform_buffer,
            uniforms: Vec::new(),
            uniform_alignment: limits.min_uniform_buffer_offset_alignment as usize,
            max_dispatch: limits.max_compute_workgroups_per_dimension,
            recording: None,
            code: Code::new(program, has_window)?,
            counters: GpuCounters::default(),
            layout,
            is_cancelled,
        };
        if device.layout.total_bytes() > SURELY_RESIDENT_BYTES {
            device.check_residence()?;
        }
        device.prove_tables()?;
        Ok(device)
    }

    /// At once, or their upload could go with a picture's submission, which proves nothing about it.
    fn prove_tables(&mut self) -> Result<(), GpuError> {
        if self.code.parts.tables.is_empty() { Ok(()) } else { self.prove() }
    }

    /// Metal gives out more memory than it has, and then drops the submission that uses it.
    fn check_residence(&mut self) -> Result<(), GpuError> {
        let gpu = self.code.program.gpu.clone();
        let (staging, mut work) = (gpu.buffer(RECEIPT_BYTES, STAGING)?, self.sign());
        self.buffers.iter().for_each(|buffer| work.encoder.clear_buffer(buffer, 0, Some(8)));
        if work.submit(&gpu, staging).is_proved(&gpu)? { Ok(()) } else { Err(GpuError::OutOfMemory) }
    }

    /// Whether the program was compiled for this device.
    pub fn can_run(&self, program: &GpuProgram) -> bool {
        self.code.program.gpu.device() == program.gpu.device()
    }

    /// Goes on with the same memory and other code, for the same layout. Any fault is forgotten.
    pub fn replace_program(&mut self, program: GpuProgram) -> Result<(), GpuError> {
        self.prove()?;
        self.code = Code::new(program, self.code.pacer.has_window())?;
        self.prove_tables()
    }

    /// One of the layout's buffers, with all launches so far submitted.
    pub fn buffer(&mut self, index: usize) -> &wgpu::Buffer {
        self.submit_held_frames();
        &self.buffers[index]
    }

    pub fn counters(&self) -> GpuCounters {
        self.counters
    }

    fn bind_group(&mut self, launch: &Launch, compiled: &Compiled, homes: &[FieldId]) -> wgpu::BindGroup {
        let buffer_of = |field: usize| self.layout[homes[launch.fields[field].index()]].buffer;
        let buffers = compiled.interface.bindings.iter().map(|binding| buffer_of(binding.field)).collect();
        let Code { bind_groups, status, scratch, program, .. } = &mut self.code;
        let make = |(_, buffers): &(usize, Vec<usize>)| {
            self.counters.bind_groups += 1;
            let size = wgpu::BufferSize::new(compiled.interface.uniform_bytes() as u64);
            let uniforms =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.uniform_buffer, offset: 0, size });
            let storage =
                [&status.buffer, &*scratch].into_iter().chain(buffers.iter().map(|&index| &self.buffers[index]));
            let resources = [uniforms].into_iter().chain(storage.map(wgpu::Buffer::as_entire_binding));
            let entries: Vec<_> =
                (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
            program.gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &compiled.bind_group_layout,
                entries: &entries,
            })
        };
        bind_groups.entry((launch.id, buffers)).or_insert_with_key(make).clone()
    }

    /// Adds the uniform words of one dispatch, and gives their offset in bytes.
    fn push_uniforms(
        &mut self,
        launch: &Launch,
        args: &[u64],
        homes: &[FieldId],
        [frame, first_group, group_count]: [u32; 3],
    ) -> u32 {
        let offset = self.align_uniforms();
        let (first_partial, print_stride) = (self.code.parts.first_partial, self.code.status.line_stride as u32);
        let header: [u32; HEADER.len()] =
            [launch.id as u32, frame, first_group, group_count, first_partial, print_stride];
        self.uniforms.extend(header);
        self.uniforms.extend(launch.fields.iter().map(|field| self.layout[homes[field.index()]].offset as u32));
        self.uniforms.extend(args.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]));
        if !self.code.program.launches[launch.id].interface.spill.is_empty() {
            self.uniforms.extend(self.code.parts.spill_words(launch.id));
        }
        offset
    }

    /// Gives the offset of the next dispatch's words, in bytes.
    fn align_uniforms(&mut self) -> u32 {
        let offset = (4 * self.uniforms.len()).next_multiple_of(self.uniform_alignment);
        self.uniforms.resize(offset / 4, 0);
        offset as u32
    }

    fn dispatch(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        bind_group: &wgpu::BindGroup,
        uniform_offset: u32,
        groups: u32,
    ) -> Result<(), Stop> {
        let (pass, _) = self.recording.get_or_insert_with(|| begin_pass(&self.code.program.gpu));
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bind_group, &[uniform_offset]);
        pass.dispatch_workgroups(groups, 1, 1);
        if 4 * self.uniforms.len() + self.uniform_alignment > UNIFORM_BYTES || self.code.pacer.is_full() {
            self.submit(false)?;
        }
        if is_cancelled(&self.is_cancelled) { Err(Stop::Cancelled) } else { Ok(()) }
    }

    /// Ends the launches recorded so far, if any, with the proof that they ran.
    fn sign(&mut self) -> Signed {
        let offset = self.align_uniforms();
        self.uniforms.push(self.ledger.next_serial());
        let gpu = &self.code.program.gpu;
        gpu.queue().write_buffer(&self.uniform_buffer, 0, bytemuck::cast_slice(&self.uniforms));
        self.uniforms.clear();
        self.counters.submissions += u64::from(self.recording.is_some());
        let (pass, encoder) = self.recording.take().unwrap_or_else(|| begin_pass(gpu));
        self.ledger.sign(pass, encoder, offset)
    }

    /// Shows `reader` some bytes of a buffer, once all launches have run. It does not look at the status, so that the
    /// fields can be read after a fault.
    fn read_back(
        &mut self,
        buffer: &wgpu::Buffer,
        range: Range<u64>,
        reader: &mut dyn FnMut(&[u8]),
    ) -> Result<(), GpuError> {
        self.submit_held_frames();
        let gpu = self.code.program.gpu.clone();
        // A field may fill the largest buffer, and leave no room for the receipt.
        let bytes = range.end - range.start;
        let has_room = (bytes + RECEIPT_BYTES).next_multiple_of(VECTOR_BYTES) <= gpu.device().limits().max_buffer_size;
        let staging = match has_room.then(|| gpu.buffer(bytes + RECEIPT_BYTES, STAGING)) {
            Some(staging) if bytes <= PIECE_BYTES || !matches!(staging, Err(GpuError::OutOfMemory)) => staging?,
            _ => return self.read_in_pieces(buffer, range).map(|whole| reader(&whole)),
        };
        let mut work = self.sign();
        self.code.pacer.submitted(None);
        work.encoder.copy_buffer_to_buffer(buffer, range.start, &staging, 0, bytes);
        work.submit(&gpu, staging).open(&gpu, |read| reader(&read[..bytes as usize])).map(drop)
    }

    fn read_in_pieces(&mut self, buffer: &wgpu::Buffer, range: Range<u64>) -> Result<Vec<u8>, GpuError> {
        let mut whole = Vec::with_capacity((range.end - range.start) as usize);
        for start in range.clone().step_by(PIECE_BYTES as usize) {
            let piece = start..range.end.min(start + PIECE_BYTES);
            self.read_back(buffer, piece, &mut |bytes| whole.extend_from_slice(bytes))?;
        }
        Ok(whole)
    }

    /// Waits until all launches and uploads are known to have run.
    fn prove(&mut self) -> Result<(), GpuError> {
        self.read_back(&self.code.scratch.clone(), 0..0, &mut |_| {})
    }

    /// Their fault, or the device's failure, is reported later.
    fn submit_held_frames(&mut self) {
        if self.code.pacer.holds_frames() && self.code.program.gpu.check().is_ok() {
            let work = self.sign();
            self.code.status.submit(&self.code.program.gpu, work, false);
            self.code.pacer.submitted(None);
        }
    }

    /// Unless it ends a frame, this waits for the device.
    fn submit(&mut self, ends_frame: bool) -> Result<(), Stop> {
        let Code { program: GpuProgram { gpu, plan, .. }, status, pacer, .. } = &mut self.code;
        let is_timed = pacer.wants_timing();
        // Earlier work must not count towards the time.
        let earlier = if is_timed { status.collect(gpu, plan, true) } else { Ok(()) };
        gpu.check()?;
        // Lines that were printed before a wait in the middle of the frame are still to be read.
        let has_work = self.recording.is_some() || (ends_frame && status.line_stride > 0);
        let (began, work) = (Instant::now(), has_work.then(|| self.sign()));
        let Code { program: GpuProgram { gpu, plan, .. }, status, pacer, .. } = &mut self.code;
        if let Some(work) = work {
            status.submit(gpu, work, ends_frame);
        }
        let outcome = status.collect(gpu, plan, !ends_frame || is_timed);
        pacer.submitted(is_timed.then(|| began.elapsed()));
        earlier.and(outcome)
    }
}

/// The whole words around some bytes, as a copy needs them, and where the bytes lie in those.
fn in_words(bytes: Range<u64>) -> (Range<u64>, Range<usize>) {
    let start = bytes.start / 4 * 4;
    (start..bytes.end.next_multiple_of(4), (bytes.start - start) as usize..(bytes.end - start) as usize)
}

fn begin_pass(gpu: &Gpu) -> (wgpu::ComputePass<'static>, wgpu::CommandEncoder) {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    (encoder.begin_compute_pass(&Default::default()).forget_lifetime(), encoder)
}

impl Device for GpuDevice {
    fn launch(&mut self, launch: &Launch, args: &[u64], homes: &[FieldId], frame: i32) -> Result<(), Stop> {
        let compiled = self.code.program.launches[launch.id].clone();
        let (groups, iterations) = compiled.interface.groups(args).ok_or_else(|| too_many_iterations(launch))?;
        let bind_group = self.bind_group(launch, &compiled, homes);
        let mut first = 0;
        while first < groups {
            let most = (groups - first).min(self.max_dispatch).min(compiled.interface.max_groups_a_dispatch());
            let count = self.code.pacer.slice(launch.id, most, iterations as f64 / f64::from(groups));
            let offset = self.push_uniforms(launch, args, homes, [frame as u32, first, groups]);
            self.dispatch(&compiled.main, &bind_group, offset, count)?;
            first += count;
        }
        let Some(finish) = &compiled.finish else { return Ok(()) };
        let offset = self.push_uniforms(launch, args, homes, [frame as u32, 0, groups]);
        self.dispatch(finish, &bind_group, offset, 1)
    }

    fn reserve(&mut self, buffer: usize, bytes: u64) -> Result<(), Stop> {
        let (gpu, most) = (&self.code.program.gpu, self.code.program.gpu.max_buffer_bytes());
        if bytes > most {
            return Err(Stop::Device(format!(
                "a sparse tensor needs a buffer of {bytes} bytes, and this adapter allows {most}; use `--backend cpu`"
            )));
        }
        if self.buffers[buffer].size() < bytes {
            self.buffers[buffer] = gpu.buffer(with_headroom(bytes).min(most), STORAGE).map_err(|error| {
                Stop::Device(format!("a sparse tensor grew to {bytes} bytes, and {error}; use `--backend cpu`"))
            })?;
            self.code.bind_groups.retain(|(_, buffers), _| !buffers.contains(&buffer));
        }
        Ok(())
    }

    fn fetch(&mut self, slot: Slot) -> Result<u64, Stop> {
        self.finish()?;
        self.counters.readbacks += 1;
        let (start, mut bits) = (8 * u64::from(slot.0), 0);
        self.read_back(&self.code.scratch.clone(), start..start + 8, &mut |bytes| {
            bits = bytemuck::pod_read_unaligned(bytes)
        })?;
        Ok(bits)
    }

    fn end_frame(&mut self) -> Result<(), Stop> {
        let Code { program: GpuProgram { gpu, plan, .. }, status, pacer, .. } = &mut self.code;
        // The status has room for the lines of one frame.
        let is_held = self.recording.is_some() && status.line_stride == 0 && pacer.hold_frame();
        if is_held { status.collect(gpu, plan, false) } else { self.submit(true) }
    }

    fn finish(&mut self) -> Result<(), Stop> {
        self.submit(false)
    }

    fn take_prints(&mut self) -> Vec<Prints> {
        std::mem::take(&mut self.code.status.printed)
    }

    fn read(&mut self, buffer: usize, range: Range<u64>, reader: &mut dyn FnMut(&[u8])) -> Result<(), Stop> {
        self.counters.readbacks += 1;
        let (words, own) = in_words(range);
        Ok(self.read_back(&self.buffers[buffer].clone(), words, &mut |bytes| reader(&bytes[own.clone()]))?)
    }

    fn modify(&mut self, buffer: usize, range: Range<u64>, writer: &mut dyn FnMut(&mut [u8])) -> Result<(), Stop> {
        let ((range, own), mut bytes) = (in_words(range), Vec::new());
        self.read(buffer, range.clone(), &mut |old| bytes = old.to_vec())?;
        writer(&mut bytes[own]);
        // wgpu gives the device up if it has no memory for an upload.
        for (start, piece) in range.step_by(PIECE_BYTES as usize).zip(bytes.chunks(PIECE_BYTES as usize)) {
            self.code.program.gpu.queue().write_buffer(&self.buffers[buffer], start, piece);
            // At once, or the upload could go with a picture's submission, which proves nothing about it.
            self.prove()?;
        }
        Ok(())
    }

    fn time_round_trip(&mut self) -> Result<Duration, Stop> {
        let began = Instant::now();
        self.recording.get_or_insert_with(|| begin_pass(&self.code.program.gpu));
        self.finish().map(|()| began.elapsed())
    }

    fn time_copy(&mut self, bytes: u64) -> Result<Duration, Stop> {
        const COPIES: u32 = 8;
        let gpu = &self.code.program.gpu;
        let (source, target) = (gpu.buffer(bytes, STORAGE)?, gpu.buffer(bytes, STORAGE)?);
        let copy = |times: u32| {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            (0..times).for_each(|_| encoder.copy_buffer_to_buffer(&source, 0, &target, 0, None));
            let began = Instant::now();
            gpu.wait(Some(gpu.queue().submit([encoder.finish()]))).map(|()| began.elapsed() / times)
        };
        // The first copy also pays for zeroing the buffers, and the others share the cost of their submission.
        Ok(copy(1).and_then(|_| copy(COPIES))?)
    }
}
