//! The order in which a tick happens.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel, SingleThreadedExecutor};
use serde::{Deserialize, Serialize};
use vivarium_sync::Tick;

/// Runs once, when a room is built from its seed. It does not run on a restore.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct Start;

/// Runs once a tick. Put each system in one [`Step`].
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct FixedTick;

/// The last step, which is the room's own: hash what changed, bring the grid up to date, make the frame. It is a
/// schedule apart because it also runs after [`Start`] and after a restore.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Publish;

/// The systems of [`Publish`] that encode the fields which have changed.
#[derive(SystemSet, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Encoding;

/// The sets of [`FixedTick`], in the order they run. Commands take effect between them. Two systems in one set
/// that touch the same data must be ordered, or the room is refused when it is built.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    /// Act on [`Seating`](crate::Seating) and [`Inputs`](crate::Inputs).
    Inputs,
    /// Set velocities. Right after this set every body moves by its velocity, and the grid follows.
    Movement,
    Collision,
    /// Spawn and despawn.
    Spawning,
    /// Say what each player can see. Right after this set, cameras and views follow.
    Interest,
    /// Let creatures and bots decide.
    Bots,
}

/// The tick being made.
#[derive(Resource, Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Now(pub Tick);

pub(crate) fn add_schedules(app: &mut App) {
    for label in [Start.intern(), crate::Leaving.intern(), crate::Admit.intern(), FixedTick.intern(), Publish.intern()]
    {
        let mut schedule = Schedule::new(label);
        // Not `default()`, which leaves the commands of the last systems unapplied.
        schedule.set_executor(SingleThreadedExecutor::new());
        if label != Publish.intern() {
            // An order that bevy picks could differ in its next release, and old logs would no longer play.
            schedule.set_build_settings(ScheduleBuildSettings {
                ambiguity_detection: LogLevel::Error,
                ..Default::default()
            });
        }
        app.add_schedule(schedule);
    }
    app.configure_sets(
        FixedTick,
        (Step::Inputs, Step::Movement, Step::Collision, Step::Spawning, Step::Interest, Step::Bots).chain(),
    );
}
