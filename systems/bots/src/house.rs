//! The bots that come with Vivarium. `house/rebuild` makes these files from the source in `house/`.

use crate::World;

macro_rules! house {
    ($($name:literal: $world:ident for $game:literal,)*) => {
        /// The name and world of each house bot.
        pub const HOUSE: &[(&str, World)] = &[$(($name, World::$world)),*];
        const GAMES: [&str; HOUSE.len()] = [$($game),*];
        pub(crate) static COMPONENTS: [&[u8]; HOUSE.len()] = [$(include_bytes!(concat!("../built/", $name, ".wasm"))),*];
    };
}

house! {
    "random": Duel for "snake",
    "first-free": Duel for "snake",
    "flood": Duel for "snake",
    "search": Duel for "snake",
    "grazer": Scene for "balls",
    "gardener": Scene for "life",
    "wanderer": Room for "",
    "hunter": Room for "vale",
}

/// The house bots that were written for a game, weakest first. A game with none has those that play any.
pub fn house_bots_for(game: &str) -> impl Iterator<Item = &'static str> {
    let game = if GAMES.contains(&game) { game } else { "" };
    HOUSE.iter().zip(GAMES).filter(move |(_, theirs)| *theirs == game).map(|((name, _), _)| *name)
}

/// The game that a house bot was written for. It is `None` for one that plays any.
pub fn game_of_house_bot(name: &str) -> Option<&'static str> {
    HOUSE.iter().zip(GAMES).find(|((own, _), _)| *own == name).map(|(_, game)| game).filter(|game| !game.is_empty())
}
