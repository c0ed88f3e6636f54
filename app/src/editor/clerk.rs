//! Answers a panel's questions on a thread of its own. Only the newest question counts.

use std::sync::mpsc::{self, Receiver, Sender};

use super::background::{self, Waker};
use crate::panics::contain_panic;

pub struct Clerk<Q, A> {
    queries: Sender<Q>,
    answers: Receiver<(Q, A)>,
    asked: Option<Q>,
    latest: Option<(Q, A)>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Clerk<Q, A> {
    pub fn new(waker: &Waker, answer: impl Fn(&Q) -> A + Send + 'static) -> Clerk<Q, A> {
        let ((queries, inbox), (outbox, answers), waker) = (mpsc::channel::<Q>(), mpsc::channel(), waker.clone());
        background::spawn("clerk", move || {
            while let Ok(question) = inbox.recv() {
                let question = inbox.try_iter().last().unwrap_or(question);
                // The compiler's thread reports a bug that the same text brings out.
                if let Ok(answer) = contain_panic(|| answer(&question))
                    && outbox.send((question, answer)).is_ok()
                {
                    waker.redraw();
                }
            }
        });
        Clerk { queries, answers, asked: None, latest: None }
    }

    /// Gives the latest answer, which may be to an earlier question.
    pub fn ask(&mut self, question: Q) -> Option<&(Q, A)> {
        if self.asked.as_ref() != Some(&question) {
            self.asked = Some(question.clone());
            self.queries.send(question).expect("the thread outlives its handle");
        }
        self.latest = self.answers.try_iter().last().or(self.latest.take());
        self.latest.as_ref()
    }

    /// Gives the answer to just this question, once it is there.
    pub fn answer_to(&mut self, question: Q) -> Option<&A> {
        self.ask(question.clone()).filter(|(answered, _)| *answered == question).map(|(_, answer)| answer)
    }
}
