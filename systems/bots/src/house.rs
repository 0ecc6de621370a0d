//! The bots that come with Vivarium. `house/rebuild` makes these files from the source in `house/`.

use crate::World;

macro_rules! house {
    ($($name:literal: $world:ident,)*) => {
        /// The name and world of each house bot.
        pub const HOUSE: &[(&str, World)] = &[$(($name, World::$world)),*];
        pub(crate) static COMPONENTS: [&[u8]; HOUSE.len()] = [$(include_bytes!(concat!("../built/", $name, ".wasm"))),*];
    };
}

house! {
    "random": Duel,
    "first-free": Duel,
    "flood": Duel,
    "search": Duel,
    "grazer": Scene,
    "gardener": Scene,
}
