//! Threads that share out the chunks of a launch.
//!
//! Launches follow each other within microseconds, less than it takes to wake a sleeping thread, so workers spin for
//! a short while before they sleep. Each starts on its own share of the chunks, which keeps the same data in the same
//! core's cache from launch to launch, and then helps with the others'. The caller never waits for a worker that has
//! not begun.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const SPIN_TIME: Duration = Duration::from_micros(150);
const SPINS_BEFORE_YIELDING: u32 = 2000;

/// The state is a job's number, this flag while workers may join it, and how many are in it.
const OPEN: u64 = 1 << 16;
const NEXT_JOB: u64 = 1 << 17;

/// Takes the number of a chunk.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[repr(align(128))]
#[derive(Default)]
struct CacheLine<T>(T);

struct Shared {
    state: CacheLine<AtomicU64>,
    job: UnsafeCell<(Option<Job<'static>>, usize)>,
    /// How many chunks of each thread's share have been taken.
    taken: Vec<CacheLine<AtomicUsize>>,
    sleepers: CacheLine<AtomicUsize>,
    is_closing: AtomicBool,
}

// SAFETY: `job` is written only while the state is closed with no worker in it, and read only by workers that are in it.
unsafe impl Sync for Shared {}

pub struct Pool {
    shared: Arc<Shared>,
    /// Locked for the length of a job.
    workers: Mutex<Vec<Thread>>,
}

impl Pool {
    /// Threads start with the first job.
    pub fn new(threads: usize) -> Pool {
        let shared = Shared {
            state: CacheLine::default(),
            job: UnsafeCell::new((None, 0)),
            taken: (0..threads.clamp(1, OPEN as usize - 1)).map(|_| CacheLine::default()).collect(),
            sleepers: CacheLine::default(),
            is_closing: AtomicBool::new(false),
        };
        Pool { shared: Arc::new(shared), workers: Mutex::default() }
    }

    pub fn threads(&self) -> usize {
        self.shared.taken.len()
    }

    /// Runs `job` once for each chunk. It must not panic.
    pub fn run(&self, chunks: usize, job: Job) {
        let (shared, mut workers) = (&self.shared, self.workers.lock().expect("jobs do not panic"));
        if workers.is_empty() {
            // If the system gives fewer threads, the others take over their shares.
            workers.extend((1..self.threads()).map_while(|number| {
                let shared = shared.clone();
                Some(thread::Builder::new().spawn(move || shared.serve(number)).ok()?.thread().clone())
            }));
        }
        shared.taken.iter().for_each(|taken| taken.0.store(0, Relaxed));
        // SAFETY: no worker is in a job, as the last call waited for them and the lock keeps out other callers. The
        // borrow is not used after this call, which closes the job and waits again.
        unsafe { *shared.job.get() = (Some(std::mem::transmute::<Job, Job<'static>>(job)), chunks) };
        shared.state.0.fetch_add(NEXT_JOB | OPEN, SeqCst);
        if shared.sleepers.0.load(SeqCst) > 0 {
            workers.iter().for_each(Thread::unpark);
        }
        shared.work(0, chunks, job);
        shared.state.0.fetch_sub(OPEN, Relaxed);
        let mut spins = 0;
        while shared.state.0.load(Acquire) % OPEN != 0 {
            spins += 1;
            if spins < SPINS_BEFORE_YIELDING { std::hint::spin_loop() } else { thread::yield_now() }
        }
    }
}

impl Shared {
    fn work(&self, number: usize, chunks: usize, job: Job) {
        let threads = self.taken.len();
        for owner in (number..threads).chain(0..number) {
            let (first, end) = (chunks * owner / threads, chunks * (owner + 1) / threads);
            loop {
                let chunk = first + self.taken[owner].0.fetch_add(1, Relaxed);
                if chunk >= end {
                    break;
                }
                job(chunk);
            }
        }
    }

    fn serve(&self, number: usize) {
        let mut last_job = 0;
        while let Some(state) = self.wait_for_job(last_job) {
            if self.state.0.compare_exchange(state, state + 1, Acquire, Relaxed).is_ok() {
                last_job = state / NEXT_JOB;
                // SAFETY: this worker is counted in the open job, so the caller is still inside `run`.
                let (job, chunks) = unsafe { *self.job.get() };
                self.work(number, chunks, job.expect("an open job is set"));
                self.state.0.fetch_sub(1, Release);
            }
        }
    }

    /// The state of an open job other than the last, or none when the pool is dropped.
    fn wait_for_job(&self, last_job: u64) -> Option<u64> {
        let new_job =
            || Some(self.state.0.load(SeqCst)).filter(|state| state & OPEN != 0 && state / NEXT_JOB != last_job);
        while !self.is_closing.load(Acquire) {
            let began = Instant::now();
            while began.elapsed() < SPIN_TIME {
                for _ in 0..32 {
                    if let Some(state) = new_job() {
                        return Some(state);
                    }
                    std::hint::spin_loop();
                }
            }
            self.sleepers.0.fetch_add(1, SeqCst);
            if new_job().is_none() {
                thread::park();
            }
            self.sleepers.0.fetch_sub(1, SeqCst);
        }
        None
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Release);
        self.workers.get_mut().into_iter().flatten().for_each(|worker| worker.unpark());
    }
}
