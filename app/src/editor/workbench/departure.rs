//! Asks about all that a step would lose, one thing after another, and only then takes it.

use vortica_files::unused_path;

use super::Workbench;
use crate::editor::background;
use crate::editor::document::Document;
use crate::editor::panels::question::{Question, Stake};

use crate::editor::recovery::Orphan;
use crate::editor::runner::{Order, Task};
use crate::editor::session::Session;
use crate::scene_source::SceneSource;

pub(super) enum Goal {
    Open(SceneSource),
    Recover(Orphan),
    Quit,
    /// One that replaces the take, and leaves the scene open.
    Order(Order),
}

pub(super) struct Departure {
    goal: Goal,
    given_up: Vec<Stake>,
    /// Whether it waits for a capture to end.
    awaits_task: bool,
}

impl Workbench {
    pub(super) fn ask_to_depart(&mut self, goal: Goal) {
        self.departure = Some(Departure { goal, given_up: Vec::new(), awaits_task: false });
        self.go_on_departing();
    }

    pub(super) fn give_up(&mut self, stake: Stake) {
        self.departure.iter_mut().for_each(|departure| departure.given_up.push(stake));
        self.go_on_departing();
    }

    pub(super) fn end_task(&mut self, order: Order) {
        self.session.runner.order(order);
        self.departure.iter_mut().for_each(|departure| departure.awaits_task = true);
    }

    /// Once what it waited for is over. After a failure the user must hear of that first, and then decide again.
    pub(super) fn resume_departure(&mut self) {
        let Some(departure) = &mut self.departure else { return };
        let has_task_ended = self.session.task.is_none() && std::mem::take(&mut departure.awaits_task);
        let is_written = |question: &mut _| matches!(question, Question::Writing) && !self.session.runner.is_writing();
        if self.question.take_if(is_written).is_some() || has_task_ended {
            self.departure.take_if(|_| self.session.failure.is_some());
            self.go_on_departing();
        }
    }

    pub(super) fn go_on_departing(&mut self) {
        let Some(Departure { goal, given_up, .. }) = &self.departure else { return };
        let (session, is_at_stake) = (&self.session, |stake| !given_up.contains(&stake));
        let closes = !matches!(goal, Goal::Order(_));
        let capture = session.task.map(|progress| progress.task).filter(|&task| task != Task::FindingNan);
        self.question = Some(match capture {
            Some(task) if closes || task == Task::Recording => Question::Unfinished(task),
            _ if session.runner.is_writing() && is_at_stake(Stake::File) => Question::Writing,
            _ if session.is_take_unsaved && is_at_stake(Stake::Take) => Question::UnsavedTake,
            _ if closes && session.documents().any(Document::is_unsaved) && is_at_stake(Stake::Text) => {
                Question::Unsaved
            }
            _ => return self.depart(),
        });
    }

    fn depart(&mut self) {
        let (document, orphan) = match self.departure.take().map(|departure| departure.goal) {
            Some(Goal::Open(source)) => (Document::new(source), None),
            Some(Goal::Recover(orphan)) => (Document::recovered(orphan.draft.clone()), Some(orphan)),
            Some(Goal::Quit) => {
                self.has_quit = true;
                return self.keep_draft();
            }
            Some(Goal::Order(order)) => return self.session.runner.order(order),
            None => return,
        };
        let session = Session::new(document, self.options.clone(), &self.session.services, orphan.is_none());
        let closed = std::mem::replace(&mut self.session, session);
        // Dropping a session waits for its threads.
        background::spawn("closing", || drop(closed));
        // A question or a dialog that is still open was about the old scene.
        (self.question, self.dialog) = (None, None);
        self.panes.turn_to(&self.session, &self.folders);
        self.settle_in(orphan);
    }

    /// For an end that leaves no time to ask. It keeps the text for the next start, finishes a recording and saves the
    /// take. Returns what the user should be told.
    pub fn rescue(&mut self) -> Vec<String> {
        if self.has_quit {
            return Vec::new();
        }
        self.keep_draft();
        let session = &mut self.session;
        session.close();
        let text = session
            .documents()
            .any(Document::is_unsaved)
            .then(|| "note: unsaved text comes back at the next start".into());
        let take = session.take.as_ref().filter(|_| session.is_take_unsaved).map(|take| {
            let path = unused_path(&self.panes.record.folder().join(format!("{}.take", session.document.stem())));
            match take.save(&path) {
                Ok(()) => format!("note: the take is saved as {}", path.display()),
                Err(error) => format!("error: {error}"),
            }
        });
        let failure = session.failure.take().map(|why| format!("error: {why}"));
        [text, take, failure].into_iter().flatten().collect()
    }
}
