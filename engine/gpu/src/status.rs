//! The small buffer in which shaders report faults and printed lines, and reading it without stalling.

use std::collections::VecDeque;

use vortica_ir::device::{MAX_PRINTS, Prints, Stop};
use vortica_ir::plan::{Launch, Plan};
use vortica_wgsl::interface::MAX_ITERATIONS;
use vortica_wgsl::status::{
    self, CLAIMED, FRAME, LAUNCH, LINES, LOOPS_CUT, PRINT_COUNT, SITE, TOO_MANY_ITERATIONS, VALUES,
};
use wgpu::BufferUsages;

use crate::receipt::{Delivery, RECEIPT_BYTES, Signed};
use crate::{Gpu, GpuError};

/// How many submissions the host may be ahead of the device.
const MAX_IN_FLIGHT: usize = 2;
/// How many may follow a `collect`: one of frames that were held back, and the next.
const MAX_UNCOLLECTED: usize = 2;

pub struct Status {
    pub buffer: wgpu::Buffer,
    /// In words; 0 if nothing prints.
    pub line_stride: usize,
    free: Vec<wgpu::Buffer>,
    in_flight: VecDeque<Readback>,
    pub printed: Vec<Prints>,
}

struct Readback {
    delivery: Delivery,
    ends_frame: bool,
}

pub fn too_many_iterations(launch: &Launch) -> Stop {
    Stop::Device(format!(
        "a `forall` in `{}` has more than {MAX_ITERATIONS} iterations, which only the CPU back end can run",
        launch.name
    ))
}

impl Status {
    pub fn new(gpu: &Gpu, plan: &Plan) -> Result<Status, GpuError> {
        let line_stride = status::line_stride(plan);
        let bytes = status::bytes(line_stride);
        let staging = |_| gpu.buffer(bytes + RECEIPT_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let free = (0..MAX_IN_FLIGHT + MAX_UNCOLLECTED).map(staging);
        Ok(Status {
            buffer: gpu.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?,
            line_stride,
            free: free.collect::<Result<_, _>>()?,
            in_flight: VecDeque::new(),
            printed: Vec::new(),
        })
    }

    /// Submits the work with a copy of the status at its end. The device must not have failed.
    pub fn submit(&mut self, gpu: &Gpu, mut work: Signed, ends_frame: bool) {
        let staging = self.free.pop().expect("`collect` leaves enough free, unless the device fails");
        work.encoder.copy_buffer_to_buffer(&self.buffer, 0, &staging, 0, None);
        if ends_frame && self.line_stride > 0 {
            work.encoder.clear_buffer(&self.buffer, 4 * PRINT_COUNT as u64, Some(4));
        }
        self.in_flight.push_back(Readback { delivery: work.submit(gpu, staging), ends_frame });
    }

    /// Reads the copies that have arrived, or with `waits` all of them. Gives the first fault.
    pub fn collect(&mut self, gpu: &Gpu, plan: &Plan, waits: bool) -> Result<(), Stop> {
        gpu.poll(wgpu::PollType::Poll)?;
        let mut outcome = Ok(());
        while let Some(Readback { delivery, ends_frame }) = self.in_flight.pop_front_if(|oldest| {
            waits || outcome.is_err() || self.free.len() < MAX_UNCOLLECTED || oldest.delivery.has_arrived()
        }) {
            let mut words: Vec<u32> = Vec::new();
            self.free.push(delivery.open(gpu, |bytes| words = bytemuck::pod_collect_to_vec(bytes))?);
            if ends_frame && words[PRINT_COUNT] > 0 {
                self.printed.push(self.prints(&words, plan));
            }
            outcome = outcome.and_then(|()| fault(&words, gpu, plan));
        }
        outcome
    }

    fn prints(&self, words: &[u32], plan: &Plan) -> Prints {
        let count = words[PRINT_COUNT] as usize;
        let line = |line: &[u32]| {
            let values = line[2..].chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32);
            (plan.launches[line[0] as usize].sites[line[1] as usize], values.collect())
        };
        let lines = words[LINES..].chunks(self.line_stride).take(count.min(MAX_PRINTS)).map(line).collect();
        Prints { lines, dropped: count.saturating_sub(MAX_PRINTS) as u64 }
    }
}

fn fault(words: &[u32], gpu: &Gpu, plan: &Plan) -> Result<(), Stop> {
    if words[CLAIMED] == 0 {
        return Ok(());
    }
    let launch = &plan.launches[words[LAUNCH] as usize];
    Err(match words[SITE] {
        LOOPS_CUT => Stop::LoopsCut {
            driver: format!("{} of {}", gpu.name(), gpu.adapter().get_info().driver_info),
            span: launch.span,
        },
        TOO_MANY_ITERATIONS => too_many_iterations(launch),
        site => Stop::Fault {
            site: launch.sites[site as usize],
            values: words[VALUES..PRINT_COUNT].iter().map(|&word| word.into()).collect(),
            frame: Some(words[FRAME] as i32),
        },
    })
}
