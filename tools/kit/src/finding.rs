//! What a check found, and how it is put to the game's author.

use std::collections::BTreeSet;
use std::fmt;
use vivarium_sim::{Difference, Unsaved};
use vivarium_sync::Event;
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// Two rooms with one seed and the same inputs differ.
    Runs,
    /// A room that was restored at this tick has come to differ from the one that ran on.
    Restore(Tick),
    /// The snapshot does not give back the state that it was taken of. Holds the error, if it cannot be read at all.
    Snapshot(Option<String>),
    /// A component changed, and bevy did not note it.
    Unnoted,
    /// An entity was not made by `Spawner`.
    Stray,
    Panic(String),
    /// A handler of a script failed, or hit a limit. The message begins with the file and the line.
    Script {
        handler: String,
        message: String,
        stack: String,
    },
}

impl Cause {
    /// The first error of a script among a tick's events.
    pub(crate) fn of_script(events: &[Event]) -> Option<Self> {
        events.iter().find_map(|event| match event.clone() {
            Event::ScriptError { handler, message, stack } => Some(Self::Script { handler, message, stack }),
            _ => None,
        })
    }
    pub fn name(&self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Restore(_) => "restore",
            Self::Snapshot(_) => "snapshot",
            Self::Unnoted => "unnoted",
            Self::Stray => "stray",
            Self::Panic(_) => "panic",
            Self::Script { .. } => "script",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    /// Of the room in which it was found.
    pub seed: u64,
    pub tick: Tick,
    /// Where two rooms differ and this is empty, it is their events that do.
    pub differences: Vec<Difference>,
    /// What the snapshot lacked.
    pub unsaved: Unsaved,
}

fn listed(names: &BTreeSet<String>) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
}

impl Finding {
    fn parts(&self) -> String {
        let part = |difference: &Difference| match difference.entity {
            Some(id) => format!("`{}` of entity {}", difference.part, id.0),
            None => format!("`{}`", difference.part),
        };
        if self.differences.is_empty() {
            "the events".into()
        } else {
            Vec::from_iter(self.differences.iter().map(part)).join(", ")
        }
    }

    fn write_suspects(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Unsaved { components, resources, .. } = &self.unsaved;
        if !components.is_empty() {
            write!(f, "\nSnapshots miss the component {}: register it with `app.state`.", listed(components))?;
        }
        if !resources.is_empty() {
            let names = listed(resources);
            write!(
                f,
                "\nSnapshots miss the resource {names}: unless each tick fills it afresh, use `app.state_resource`."
            )?;
        }
        let opening = if components.is_empty() && resources.is_empty() { "Look for" } else { "Or look for" };
        write!(
            f,
            "\n{opening} a query whose order matters (sort it by `Id`), a `Local`, a `Changed` or `Added` filter,"
        )?;
        write!(f, " or a field that serde skips.")
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "At tick {} of seed {}, ", self.tick, self.seed)?;
        match &self.cause {
            Cause::Runs => write!(
                f,
                "two runs with the same inputs differ in {}.\n\
                 Look for a clock, a static, a `HashMap` or `HashSet` that is iterated or saved, or chance that is not \
                 from `Dice`.",
                self.parts()
            ),
            Cause::Restore(at) => {
                write!(f, "a room that was restored at tick {at} differs in {}.", self.parts())?;
                self.write_suspects(f)
            }
            Cause::Snapshot(None) => write!(
                f,
                "a snapshot does not give back {}.\nLook for a `HashMap` or `HashSet`, or a value that serde changes.",
                self.parts()
            ),
            Cause::Snapshot(Some(error)) => write!(
                f,
                "{}.\nState is kept as bincode, which cannot read serde's `untagged`, `tag` or `skip_serializing_if`.",
                Printable(error)
            ),
            Cause::Unnoted => write!(
                f,
                "{} changed, and the hash did not follow.\nLook for `bypass_change_detection`, or a cell or an atomic in it.",
                self.parts()
            ),
            Cause::Stray => write!(
                f,
                "an entity with {} has no `Id`, so clients and snapshots miss it.\nSpawn it with `Spawner`, not `Commands`.",
                listed(&self.unsaved.strays)
            ),
            Cause::Script { handler, message, stack } => {
                write!(f, "{} failed: {}", Printable(handler), Printable(message))?;
                stack.lines().try_for_each(|line| write!(f, "\n  {}", Printable(line.trim())))
            }
            Cause::Panic(message) => write!(f, "the game panicked: {}", Printable(message)),
        }
    }
}
