//! Lets the interpreter find two iterations of a `forall` whose order would matter.
//!
//! It watches only code with *marks*: checks that always hold. The first in an iteration names that iteration, and each
//! later one names the element that the next accesses are to.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::interp::Scalar;
use crate::{Const, ReduceOp, SiteId};

/// A site, with the values that its text shows.
pub type Mark = (SiteId, Vec<u64>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    Read,
    Write(Const),
    Update(ReduceOp),
}

impl Deed {
    pub fn verb(self) -> &'static str {
        match self {
            Deed::Read => "reads",
            Deed::Write(_) => "writes",
            Deed::Update(_) => "updates",
        }
    }

    fn commutes_with(self, other: Deed) -> bool {
        match (self, other) {
            (Deed::Update(a), Deed::Update(b)) => a.commutes_with(b),
            _ => self == other,
        }
    }
}

/// One side of a race.
#[derive(Clone, Debug, PartialEq)]
pub struct Racer {
    pub iteration: Mark,
    pub element: Mark,
    pub deed: Deed,
}

/// What the first iteration to do so did to a scalar.
struct Record {
    iteration: Rc<Mark>,
    element: Rc<Mark>,
    deed: Deed,
}

/// Of one `forall`.
#[derive(Default)]
pub(crate) struct Watch {
    iteration: Option<Rc<Mark>>,
    element: Option<Rc<Mark>>,
    records: FxHashMap<Scalar, SmallVec<[Record; 1]>>,
}

impl Watch {
    pub fn begin_iteration(&mut self) {
        (self.iteration, self.element) = (None, None);
    }

    pub fn pass(&mut self, mark: Mark) {
        *(if self.iteration.is_none() { &mut self.iteration } else { &mut self.element }) = Some(Rc::new(mark));
    }

    /// Gives the race that the access makes, if any.
    pub fn note(&mut self, scalar: Scalar, deed: Deed) -> Option<Box<[Racer; 2]>> {
        let new = Record { iteration: self.iteration.clone()?, element: self.element.clone()?, deed };
        let records = self.records.entry(scalar).or_default();
        let is_rival = |old: &&Record| !Rc::ptr_eq(&old.iteration, &new.iteration) && !old.deed.commutes_with(deed);
        if let Some(old) = records.iter().find(is_rival) {
            let racer = |it: &Record| Racer {
                iteration: (*it.iteration).clone(),
                element: (*it.element).clone(),
                deed: it.deed,
            };
            return Some(Box::new([racer(old), racer(&new)]));
        }
        // Only an iteration's last write is left for others to differ from.
        let is_write = |deed: Deed| matches!(deed, Deed::Write(_));
        records.retain(|old| !(is_write(deed) && is_write(old.deed) && Rc::ptr_eq(&old.iteration, &new.iteration)));
        if !records.iter().any(|old| old.deed == deed) {
            records.push(new);
        }
        None
    }
}
