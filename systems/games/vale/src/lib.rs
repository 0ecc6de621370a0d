//! Internal to Vivarium: Vale, a small online world. The game is the folder `game`, in Luau. This crate only compiles it in.

/// All of the folder but its tests. A test fails if the folder has a file that is not here.
pub const FILES: &[(&str, &[u8])] = vivarium_map::files!["../game/" =>
    "art/bolt.png", "art/boom.png", "art/door.png", "art/folk.png", "art/frost.png", "art/glory.png",
    "art/heroes.png", "art/hurt.png", "art/icons.png", "art/king.png", "art/monsters.png", "art/note.png",
    "art/puff.png", "art/slash.png", "art/tiles.png", "art/warning.png", "art/whirl.png", "content.luau",
    "data/folk.toml", "data/heroes.toml", "data/items.toml", "data/looks.toml", "data/monsters.toml",
    "data/quests.toml", "data/words.toml", "exchange.luau", "folk.luau", "game.luau", "heroes.luau", "items.luau",
    "maps/crypt.tmx", "maps/field.tmx", "maps/tiles.tsx", "maps/town.tmx", "monsters.luau", "rooms.toml",
    "stats.luau", "travel.luau", "ui.luau", "world.luau",
];
