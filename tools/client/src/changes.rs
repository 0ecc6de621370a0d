//! Turns one look at the mirror after another into enter, update and leave.

use vivarium_sync::{Body, Mirror, Run, Tick};

/// What happened to one body since the last look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change<'a> {
    /// It came into view, or into being.
    Enter(&'a Body),
    /// It moved, or changed in any other way.
    Update { old: &'a Body, new: &'a Body },
    /// It went out of view, or is gone. Holds how it last was.
    Leave(&'a Body),
}

/// Remembers what was last seen. A client that never asks for changes pays nothing for them.
#[derive(Default)]
pub struct Watcher {
    seen: Option<(Run, Tick)>,
    bodies: Vec<Body>,
}

impl Watcher {
    /// Reports the leaves, and then the others, each in order of id.
    pub fn look(&mut self, mirror: Option<&Mirror>, mut report: impl FnMut(Change)) {
        let seen = mirror.map(|mirror| (mirror.run(), mirror.tick()));
        if seen == self.seen {
            return;
        }
        // Each room has ids of its own.
        let same_room = seen.map(|(run, _)| run.instance) == self.seen.map(|(run, _)| run.instance);
        let old = std::mem::replace(&mut self.bodies, mirror.map(Mirror::bodies).unwrap_or_default());
        let find = |bodies: &[Body], body: &Body| {
            bodies.binary_search_by_key(&body.id, |other| other.id).ok().filter(|_| same_room)
        };
        old.iter().filter(|body| find(&self.bodies, body).is_none()).for_each(|body| report(Change::Leave(body)));
        for new in &self.bodies {
            match find(&old, new).map(|at| &old[at]) {
                None => report(Change::Enter(new)),
                Some(old) if old != new => report(Change::Update { old, new }),
                Some(_) => {}
            }
        }
        self.seen = seen;
    }
}
