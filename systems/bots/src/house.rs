//! The bots that come with Vivarium. `house/rebuild` makes these files from the source in `house/`.

use crate::World;

macro_rules! house {
    ($($name:literal: $world:ident for $game:literal, $manner:literal;)*) => {
        /// The name and world of each house bot.
        pub const HOUSE: &[(&str, World)] = &[$(($name, World::$world)),*];
        const MANNERS: [&str; HOUSE.len()] = [$($manner),*];
        const GAMES: [&str; HOUSE.len()] = [$($game),*];
        pub(crate) static COMPONENTS: [&[u8]; HOUSE.len()] = [$(include_bytes!(concat!("../built/", $name, ".wasm"))),*];
    };
}

house! {
    "random": Duel for "snake", "Very weak. It takes any free cell.";
    "first-free": Duel for "snake", "Weak. It takes the first free cell of up, right, down and left.";
    "flood": Duel for "snake", "Fair. It takes the move that leaves it the most room.";
    "search": Duel for "snake", "Strong. It looks several steps ahead, and tries to reach more cells than its opponent.";
    "grazer": Scene for "balls", "Fair. It eats, hunts smaller balls, flees larger ones, and avoids viruses and rocks.";
    "gardener": Scene for "life", "It plants an acorn in the emptiest place in view.";
    "wanderer": Room for "", "Very weak. It knows nothing of the game: it heads for what is near, and acts at random.";
    "hunter": Room for "vale", "It hunts monsters, gathers loot, and uses its skill and its drinks.";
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

/// How strong a house bot is, and how it plays.
pub fn describe_house_bot(name: &str) -> Option<&'static str> {
    HOUSE.iter().zip(MANNERS).find(|((own, _), _)| *own == name).map(|(_, manner)| manner)
}
