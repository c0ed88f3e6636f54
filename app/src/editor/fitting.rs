//! Runs a fit on a thread and a simulation of its own, so that the scene plays on beside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;

use vortica_runtime::{Canceller, Const, Error, Program, Simulation};
use vortica_services::fit::{Fitted, Goal, fit};

use super::background::{self, Waker};

pub enum News {
    Gain(Fitted),
    Ended(Result<(), Error>),
}

pub struct Fitting {
    pub goal: Goal,
    pub best: Option<Fitted>,
    pub news: Receiver<News>,
    is_stopped: Arc<AtomicBool>,
    canceller: Canceller,
    thread: JoinHandle<()>,
}

impl Fitting {
    /// `values` are those that the parameters start from.
    pub fn start(program: &Program, values: &[Vec<Const>], goal: Goal, waker: Waker) -> Result<Fitting, Error> {
        let mut simulation = Simulation::new(program.clone());
        program
            .scene()
            .params()
            .iter()
            .zip(values)
            .try_for_each(|(param, value)| simulation.set_param(&param.name, value))?;
        let ((outbox, news), is_stopped, canceller) =
            (mpsc::channel(), Arc::<AtomicBool>::default(), simulation.canceller());
        let (own_goal, stops) = (goal.clone(), Arc::clone(&is_stopped));
        let thread = background::spawn("fit", move || {
            let tell = |news: News| {
                // Nobody listens once the fit has been stopped.
                outbox.send(news).ok();
                waker.wake();
            };
            tell(News::Ended(fit(&mut simulation, &own_goal, &|| !stops.load(Relaxed), |best| tell(News::Gain(best)))));
        });
        Ok(Fitting { goal, best: None, news, is_stopped, canceller, thread })
    }
}

impl Drop for Fitting {
    fn drop(&mut self) {
        self.is_stopped.store(true, Relaxed);
        background::await_end(&self.thread, || self.canceller.cancel());
    }
}
