//! Starts a fit, and moves the sliders as it goes.

use vortica_services::fit::{Fitted, Goal};

use super::Session;
use crate::editor::fitting::{Fitting, News};
use crate::editor::runner::Order;

impl Session {
    pub fn start_fit(&mut self, goal: Goal) {
        let Some(program) = &self.program else { return };
        match Fitting::start(program, &self.param_values, goal, self.services.waker.clone()) {
            Ok(fitting) => self.fitting = Some((fitting, self.load_count)),
            Err(error) => self.failure = Some(error.to_string()),
        }
    }

    /// The sliders stay at the best that was found, and the run starts again from them.
    pub fn end_fit(&mut self) {
        let Some(Fitted { first_cost, cost, runs, .. }) =
            self.fitting.take().and_then(|(fitting, _)| fitting.best.clone())
        else {
            return;
        };
        if cost < first_cost {
            self.notice = Some(format!("the fit went from {first_cost:.4e} to {cost:.4e} in {runs} runs"));
            self.runner.reset();
        } else {
            self.failure =
                Some("The fit found nothing lower. Small moves of these sliders do not lower that value.".into());
        }
    }

    /// Says whether there was any news.
    pub(super) fn follow_fit(&mut self) -> bool {
        // It is of the old code.
        if self.fitting.take_if(|(_, load)| *load != self.load_count).is_some() {
            self.notice = Some("the fit stopped, as the scene changed".into());
        }
        let (Some((fitting, _)), Some(program)) = (&mut self.fitting, &self.program) else { return false };
        let (mut has_news, mut outcome) = (false, None);
        for news in fitting.news.try_iter() {
            has_news = true;
            match news {
                News::Gain(best) => {
                    for &param in &fitting.goal.params {
                        self.param_values[param].clone_from(&best.values[param]);
                        self.runner.order(Order::Set(
                            program.scene().params()[param].name.clone(),
                            best.values[param].clone(),
                        ));
                    }
                    fitting.best = Some(best);
                }
                News::Ended(how) => outcome = Some(how),
            }
        }
        match outcome {
            Some(Ok(())) => self.end_fit(),
            Some(Err(error)) => (self.fitting, self.failure) = (None, Some(format!("The fit failed: {error}"))),
            None => {}
        }
        has_news
    }
}
