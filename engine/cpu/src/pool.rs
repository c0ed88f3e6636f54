//! Threads that share out the chunks of a launch.
//!
//! Launches follow each other within microseconds, less than it takes to wake a sleeping thread, so workers spin for
//! a short while before they sleep. Each starts on its own share of the chunks, which keeps the same data in the same
//! core's cache from launch to launch, and then helps with the others'. The caller never waits for a worker that has
//! not begun. Long jobs go through the shares forward and backward by turns, so each begins on what the last left in
//! the cache.

use std::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

const SPIN_TIME: Duration = Duration::from_micros(150);
const SPINS_BEFORE_YIELDING: u32 = 2000;

/// The state is a job's number, this flag while workers may join it, and how many are in it.
const OPEN: u64 = 1 << 16;
const NEXT_JOB: u64 = 1 << 17;

/// A job with fewer chunks leaves too little in the cache to turn around for.
const LONG_JOB: usize = 64;

/// Takes the number of a chunk.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

struct Shared {
    state: CachePadded<AtomicU64>,
    job: UnsafeCell<(Option<Job<'static>>, usize)>,
    /// How many chunks of each thread's share have been taken.
    taken: Vec<CachePadded<AtomicUsize>>,
    sleepers: CachePadded<AtomicUsize>,
    goes_backward: AtomicBool,
    is_closing: AtomicBool,
}

// SAFETY: `job` is written only while the state is closed with no worker in it, and read only by workers that are in
// it.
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
            state: CachePadded::default(),
            job: UnsafeCell::new((None, 0)),
            taken: (0..threads.clamp(1, OPEN as usize - 1)).map(|_| CachePadded::default()).collect(),
            sleepers: CachePadded::default(),
            goes_backward: AtomicBool::new(false),
            is_closing: AtomicBool::new(false),
        };
        Pool { shared: Arc::new(shared), workers: Mutex::default() }
    }

    pub fn threads(&self) -> usize {
        self.shared.taken.len()
    }

    pub fn run_each<T: Send>(&self, items: impl Iterator<Item = T>, job: impl Fn(&mut T) + Sync) {
        let items: Vec<Mutex<T>> = items.map(Mutex::new).collect();
        self.run(items.len(), &|k| job(&mut items[k].lock().expect("jobs do not panic")));
    }

    /// Runs `job` once for each chunk. If it panics among several threads, the process aborts.
    pub fn run(&self, chunks: usize, job: Job) {
        // One thread keeps to the order of the chunks, so all that it does repeats. It takes no lock, so simulations
        // that share a program can run side by side.
        if self.threads() == 1 {
            return (0..chunks).for_each(job);
        }
        let (shared, mut workers) = (&self.shared, self.workers.lock().expect("jobs do not panic"));
        if workers.is_empty() {
            // If the system gives fewer threads, the others take over their shares.
            workers.extend((1..self.threads()).map_while(|number| {
                let shared = shared.clone();
                Some(thread::Builder::new().spawn(move || shared.serve(number)).ok()?.thread().clone())
            }));
        }
        shared.taken.iter().for_each(|taken| taken.store(0, Relaxed));
        if chunks >= LONG_JOB {
            shared.goes_backward.fetch_not(Relaxed);
        }
        // SAFETY: no worker is in a job, as the last call waited for them and the lock keeps out other callers. The
        // borrow is not used after this call, which closes the job and waits again.
        unsafe { *shared.job.get() = (Some(std::mem::transmute::<Job, Job<'static>>(job)), chunks) };
        shared.state.fetch_add(NEXT_JOB | OPEN, SeqCst);
        if shared.sleepers.load(SeqCst) > 0 {
            workers.iter().for_each(Thread::unpark);
        }
        shared.work(0, chunks, job);
        shared.state.fetch_sub(OPEN, Relaxed);
        wait_until(|| shared.state.load(Acquire) % OPEN == 0);
    }
}

/// For what another thread is already doing.
pub fn wait_until(is_done: impl Fn() -> bool) {
    let mut spins = 0;
    while !is_done() {
        if spins < SPINS_BEFORE_YIELDING {
            spins += 1;
            std::hint::spin_loop();
        } else {
            thread::yield_now();
        }
    }
}

impl Shared {
    fn work(&self, number: usize, chunks: usize, job: Job) {
        let (threads, goes_backward) = (self.taken.len(), chunks >= LONG_JOB && self.goes_backward.load(Relaxed));
        for owner in (number..threads).chain(0..number) {
            let (first, end) = (chunks * owner / threads, chunks * (owner + 1) / threads);
            loop {
                let taken = self.taken[owner].fetch_add(1, Relaxed);
                if first + taken >= end {
                    break;
                }
                let chunk = if goes_backward { end - 1 - taken } else { first + taken };
                // Unwinding would end the borrow of the job while other threads are still in it.
                catch_unwind(AssertUnwindSafe(|| job(chunk))).unwrap_or_else(|_| std::process::abort());
            }
        }
    }

    fn serve(&self, number: usize) {
        let mut last_job = 0;
        while let Some(state) = self.wait_for_job(last_job) {
            if self.state.compare_exchange(state, state + 1, Acquire, Relaxed).is_ok() {
                last_job = state / NEXT_JOB;
                // SAFETY: this worker is counted in the open job, so the caller is still inside `run`.
                let (job, chunks) = unsafe { *self.job.get() };
                self.work(number, chunks, job.expect("an open job is set"));
                self.state.fetch_sub(1, Release);
            }
        }
    }

    /// The state of an open job other than the last, or none when the pool is dropped.
    fn wait_for_job(&self, last_job: u64) -> Option<u64> {
        let new_job =
            || Some(self.state.load(SeqCst)).filter(|state| state & OPEN != 0 && state / NEXT_JOB != last_job);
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
            self.sleepers.fetch_add(1, SeqCst);
            if new_job().is_none() {
                thread::park();
            }
            self.sleepers.fetch_sub(1, SeqCst);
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
