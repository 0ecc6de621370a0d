//! The starter in Luau: the game of `examples/luau-starter`, with the API's types.

use super::{ADVICE, Arguments, Starter};
use anyhow::ensure;
use std::path::Path;
use vivarium_sim::Games;

macro_rules! starter_files {
    ($($file:literal),*) => {
        &[$(($file, include_bytes!(concat!("../../../examples/luau-starter/", $file)))),*]
    };
}

const GAME: &str = include_str!("../../../examples/luau-starter/game.luau");
const FILES: &[(&str, &[u8])] = starter_files![
    ".luaurc",
    "game.test.luau",
    "map.tmx",
    "art/bolt.png",
    "art/coin.png",
    "art/puff.png",
    "art/slime.png",
    "art/tiles.png",
    "art/wizard.png"
];

pub fn starter(arguments: &Arguments, name: &str, folder: &str, games: &Games) -> anyhow::Result<Starter> {
    ensure!(
        arguments.path.is_none() && arguments.git.is_none(),
        "a game in Luau is not compiled, so it takes neither --path nor --git"
    );
    ensure!(!games.names().any(|taken| taken == name), "this program has a game named {name} already: {ADVICE}");
    let mut files = Vec::from_iter(FILES.iter().map(|&(file, bytes)| (file, bytes.to_vec())));
    files.push(("vivarium.luau", vivarium_script::DEFINITIONS.into()));
    files.push((".gitignore", "/vivarium-data\n".into()));
    // A game and its room have their folder's name unless its files say otherwise.
    if super::folder_name(&arguments.dir)? == name {
        files.push(("game.luau", GAME.into()));
    } else {
        files.push((
            "game.luau",
            GAME.replace("vivarium.game {", &format!("vivarium.game {{ name = \"{name}\",")).into(),
        ));
        files.push(("rooms.toml", format!("[rooms.{name}]\ngame = \"{name}\"\n").into()));
    }
    let quoted = shlex::try_quote(folder)?;
    let next_steps = format!(
        "Your game is {}. Next:\n  \
           vivarium dev {quoted}             play at http://127.0.0.1:7700, and see each change as you save it\n  \
           vivarium test {quoted}            run the tests in game.test.luau\n  \
           vivarium serve --game {quoted}    serve it\n\
         The file vivarium.luau describes all that a script can do, and the editor Tiled opens map.tmx.\n",
        Path::new(folder).join("game.luau").display()
    );
    Ok(Starter { files, next_steps })
}
