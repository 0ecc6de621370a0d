//! The first version of Snowfight, which had no map. It is here to open the replays and configurations of that version, and to
//! show that a game without fields or commands still works. Copy the one in `src`, and not this.

mod running;
mod snowballs;
mod teams;
#[cfg(test)]
mod tests;
mod victory;

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

#[global_allocator]
static ALLOCATOR: vivarium::Allocator = vivarium::Allocator;

fn main() -> std::process::ExitCode {
    vivarium::run(Games::new().with::<Snowfight>())
}

const TICK_RATE: u32 = 30;
/// A player's body has the kind of its team.
const TEAMS: [Kind; 2] = [Kind(0), Kind(1)];
const TEAM_NAMES: [&str; 2] = ["red", "blue"];
const SNOWBALL: Kind = Kind(2);
const FORT: Kind = Kind(3);

#[derive(Resource, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    /// In units. The field is five eighths as high.
    width: i32,
    /// On each side.
    forts: u32,
    /// The points that win.
    goal: i64,
    /// The room that winners are sent to, if any.
    winners_go_to: String,
}

impl Default for Rules {
    fn default() -> Self {
        Self { width: 160, forts: 4, goal: 20, winners_go_to: String::new() }
    }
}

impl Rules {
    fn field(&self) -> Rect {
        Rect { min: Vec2::ZERO, max: Vec2::new(self.width * UNIT, self.width * UNIT * 5 / 8) }
    }
}

struct Snowfight;

impl Game for Snowfight {
    type Rules = Rules;
    const NAME: &str = "snowfight";
    const DEFAULT_ROOMS: &str = include_str!("rooms.toml");

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        RuleError::unless_within("width", rules.width, 80..=4000)?;
        RuleError::unless_within("forts", rules.forts, 0..=5000)?;
        RuleError::unless_within("goal", rules.goal, 1..=1_000_000)?;
        Ok(rules)
    }

    fn manifest(rules: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, rules.field().max, TICK_RATE);
        let style = |name, shape, colour| KindStyle::new(name, shape, colour).with_tint(Tint::Kind);
        manifest.kinds = vec![
            style(TEAM_NAMES[0], Shape::Disc, [232, 98, 84]),
            style(TEAM_NAMES[1], Shape::Disc, [86, 160, 240]),
            style("snowball", Shape::Disc, [245, 250, 255]),
            style("fort", Shape::Square, [150, 172, 196]),
        ];
        (manifest.view, manifest.rewind) = (manifest.view.min(320 * UNIT), TICK_RATE / 4);
        (manifest.controls.steer, manifest.controls.actions) = (true, vec!["throw".into()]);
        manifest.seat_values = teams::SEAT_VALUES.map(String::from).into();
        manifest
    }

    fn build(rules: Rules, _rules_version: u32, app: &mut App) {
        app.insert_resource(rules)
            .state::<teams::Member>("member")
            .state::<running::Runner>("runner")
            .state::<snowballs::Snowball>("snowball")
            .state_resource("tally", victory::Tally::default())
            .add_systems(Start, running::build_forts)
            .add_systems(FixedTick, (teams::come_and_go, running::turn, snowballs::throw).chain().in_set(Step::Inputs))
            .add_systems(FixedTick, running::run.in_set(Step::Movement))
            .add_systems(FixedTick, snowballs::land.in_set(Step::Collision))
            .add_systems(FixedTick, (teams::choose_marks, victory::judge).chain().in_set(Step::Spawning))
            .add_systems(FixedTick, (teams::tell_secrets, victory::show_points).in_set(Step::Interest));
    }

    fn sized_for(rules: Rules, players: u32) -> Rules {
        let width = rules.width.max(50 * players.isqrt() as i32).min(4000);
        Rules {
            width,
            forts: rules.forts.max(players / 2).min(5000),
            goal: rules.goal.max(20 * i64::from(players)),
            ..rules
        }
    }
}
