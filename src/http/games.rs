//! Finished games. Their logs hold no secret any more, so anyone who has a game's id can watch it.

use super::viewer::{Opened, Shelf};
use super::{Api, Refused, Shared};
use crate::scene::{FinishedGame, file_name};
use axum::Json;
use axum::http::StatusCode;
use std::path::PathBuf;
use vivarium_replay::{Notes, Viewer};

/// A game has another segment for each restart of the server.
const MAX_SEGMENTS: u32 = 8;

/// The last games that ended in listed rooms since the server started, newest first.
#[utoipa::path(get, path = "/api/v1/games", operation_id = "games", responses((status = 200, body = Vec<FinishedGame>)))]
pub async fn list(api: Shared) -> Json<Vec<FinishedGame>> {
    Json(api.directory.finished())
}

pub fn shelf(api: &Api) -> Shelf {
    let folders: Vec<PathBuf> = api.config.rooms.keys().map(|room| api.config.replay_folder().join(room)).collect();
    let games = api.games.clone();
    Shelf::start(move |id| {
        let find = || {
            let instance = u64::from_str_radix(id, 16).ok()?;
            let folder = folders.iter().find(|folder| folder.join(file_name(instance, 0)).is_file())?;
            let segments =
                (0..MAX_SEGMENTS).map_while(|it| Viewer::open(&games, &folder.join(file_name(instance, it))).ok());
            segments
                .reduce(Viewer::followed_by)
                .filter(|viewer| viewer.outline().marks.iter().any(|mark| mark.is_result))
        };
        let missing = "there is no such finished game: it is still being played, or its log has been deleted";
        // What a bot prints is for its owner alone.
        Ok(Opened { viewer: find().ok_or(Refused::new(StatusCode::NOT_FOUND, missing))?, notes: Notes::default() })
    })
}
