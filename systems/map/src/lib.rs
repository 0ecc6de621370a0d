//! Maps from the Tiled editor, and the art that a server hands out.
//!
//! A map's files become two things. The [`Map`] has the walls and the objects: it is one of a room's rules, so the log
//! holds it. The [`Art`] has the layers and their pictures, which no rule depends on.

mod art;
mod files;
mod image;
mod map;
mod object;
mod picture;
mod placed;
mod tiled;

pub use art::Art;
pub use files::is_map_file;
pub use image::Image;
pub use map::{Map, TILE};
pub use object::{MapObject, Properties, Property};
pub use tiled::TiledMap;

/// Compiles files into a game, as its `FILES`. The folder is relative to the source file, and ends in a slash. The names
/// are relative to the folder.
///
/// ```text
/// const FILES: Files = files!["../art/" => "town.tmx", "tiles.tsx", "tiles.png", "hero.png"];
/// ```
#[macro_export]
macro_rules! files {
    ($folder:literal => $($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!($folder, $name)) as &[u8])),*]
    };
}
