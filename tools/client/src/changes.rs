//! Turns one look at the mirror after another into enter, update and leave.

use vivarium_sync::{Body, Manifest, Mirror, Run, Tick, Value};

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

/// One field of a body that has a new value. A value is `None` where the body lacks the field, or the field is secret.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldChange<'a> {
    pub name: &'a str,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

impl Change<'_> {
    /// The fields that differ, in the order of the manifest. A body that enters or leaves gains or loses all that it has.
    ///
    /// ```no_run
    /// # let mut client = vivarium_client::Client::connect("http://127.0.0.1:7700", Default::default())?;
    /// client.join("bazaar")?;
    /// let manifest = client.mirror().expect("it has joined").manifest().clone();
    /// client.changes(|change| {
    ///     for field in change.fields(&manifest) {
    ///         println!("{} was {:?}, and is {:?}", field.name, field.old, field.new);
    ///     }
    /// });
    /// # Ok::<(), vivarium_client::Error>(())
    /// ```
    pub fn fields<'m>(&self, manifest: &'m Manifest) -> Vec<FieldChange<'m>> {
        let bodies = match *self {
            Self::Enter(body) => [None, Some(body)],
            Self::Update { old, new } if old.data == new.data => return Vec::new(),
            Self::Update { old, new } => [Some(old), Some(new)],
            Self::Leave(body) => [Some(body), None],
        };
        let [mut old, mut new] = bodies.map(|body| body.map(|body| body.fields(manifest)).unwrap_or_default());
        let names = manifest.body_fields.iter().map(|field| field.name.as_str());
        let all = names.map(|name| FieldChange { name, old: old.remove(name), new: new.remove(name) });
        all.filter(|field| field.old != field.new).collect()
    }
}

/// Remembers what was last seen. A client that never asks for changes pays nothing for them.
#[derive(Default)]
pub struct Watcher {
    seen: Option<(Run, Tick)>,
    bodies: Vec<Body>,
    reloads: u64,
}

impl Watcher {
    /// Only the old manifest could read the fields of what was seen before a reload, so those are forgotten.
    pub fn note_reloads(&mut self, reloads: u64) {
        if std::mem::replace(&mut self.reloads, reloads) != reloads {
            self.bodies.iter_mut().for_each(|body| body.data = None);
        }
    }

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
