//! Two games with one name.

use super::dots::{Dots, Rules, games};
use bevy_app::App;
use vivarium_sim::vocabulary::Manifest;
use vivarium_sim::{Game, Games, RuleError};

struct Namesake;

impl Game for Namesake {
    type Rules = Rules;

    const NAME: &'static str = Dots::NAME;
    const RULES_VERSION: u32 = 7;
    const DEFAULT_ROOMS: &'static str = "";

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        Ok(rules)
    }

    fn manifest(rules: &Rules) -> Manifest {
        Dots::manifest(rules)
    }

    fn build(_: Rules, _: u32, _: &mut App) {}
}

#[test]
fn with_replaces_a_game_of_that_name_and_or_keeps_it() {
    let version = |games: Games| games.spec("dots", "").unwrap().rules_version;
    assert_eq!(version(games().with::<Namesake>()), 7);
    assert_eq!(version(games().or::<Namesake>()), 1);
    assert_eq!(version(Games::new().or::<Namesake>()), 7);
}
