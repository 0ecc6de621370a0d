//! Routes about rooms' logs. A running room's reveals all that its players cannot see, so they are for admins alone.

use crate::access::AdminOnly;
use crate::request::{PathParams, QueryParams};
use crate::{Api, ApiState};
use axum::Json;
use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};
use vivarium_api::ReplayPlace;
use vivarium_base::error::OrNotFound;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_replay::Log;
use vivarium_scene::segment_named;
use vivarium_sync::Tick;

#[derive(Serialize, ToSchema)]
pub struct Segment {
    file: String,
    bytes: u64,
}

fn require_room(api: &Api, room: &str) -> ServerResult<()> {
    require!(api.catalog.get().config.rooms.contains_key(room), NotFound as NoSuchRoom, "there is no such room");
    Ok(())
}

/// The files of a room's log, oldest first. A room on demand has those of all its games.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays", security(("admin" = [])),
    responses((status = 200, body = Vec<Segment>)),
)]
pub async fn replays(
    api: ApiState,
    _: AdminOnly,
    PathParams(room): PathParams<String>,
) -> ServerResult<Json<Vec<Segment>>> {
    require_room(&api, &room)?;
    Ok(Json(api.replays.segments(&room).await?.into_iter().map(|(file, bytes)| Segment { file, bytes }).collect()))
}

/// One file of a room's log, as far as it has been written.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays/{file}",
    security(("admin" = [])),
    responses((status = 200, content_type = "application/octet-stream")),
)]
pub async fn replay_file(
    api: ApiState,
    _: AdminOnly,
    PathParams((room, file)): PathParams<(String, String)>,
) -> ServerResult<impl IntoResponse> {
    let missing = || ErrorKind::NotFound.because("the room has no such log");
    require_room(&api, &room)?;
    segment_named(&file).ok_or_else(missing)?;
    let fetched = api.replays.fetch(&room, &file, true).await?.ok_or_else(missing)?;
    let file = tokio::fs::File::open(&fetched).await.map_err(|_| missing())?;
    let bytes = file.metadata().await.map_err(|_| missing())?.len();
    let body = Body::from_stream(ReaderStream::with_capacity(file.take(bytes), 64 * 1024));
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], body))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TickQuery {
    #[param(value_type = u64)]
    tick: Tick,
}

/// The first tick and the last of a file, unless it has gone or is damaged.
async fn span_of(api: &Api, room: &str, file: &str) -> ServerResult<Option<(Tick, Tick)>> {
    let Some(fetched) = api.replays.fetch(room, file, true).await? else { return Ok(None) };
    let read = move || Log::open(fetched.as_ref()).and_then(|mut log| log.span()).ok();
    tokio::task::spawn_blocking(read).await.map_err(|error| ErrorKind::Failed.because(error))
}

/// Finds which of one log's `files`, which are in order, has a tick.
async fn file_with(api: &Api, room: &str, mut files: Vec<String>, tick: Tick) -> ServerResult<Option<String>> {
    while !files.is_empty() {
        let middle = files.len() / 2;
        match span_of(api, room, &files[middle]).await? {
            Some((first, _)) if tick < first => files.truncate(middle),
            Some((_, last)) if tick > last => drop(files.drain(..=middle)),
            Some(_) => return Ok(Some(files.remove(middle))),
            None => drop(files.remove(middle)),
        }
    }
    Ok(None)
}

/// Finds the file that has one tick of a room's instance, as a transfer in the ledger names them.
#[utoipa::path(
    get, path = "/api/v1/admin/replays/{instance}", security(("admin" = [])), params(TickQuery),
    responses((status = 200, body = ReplayPlace)),
)]
pub async fn find_replay(
    api: ApiState,
    _: AdminOnly,
    PathParams(instance): PathParams<String>,
    QueryParams(query): QueryParams<TickQuery>,
) -> ServerResult<Json<ReplayPlace>> {
    let instance = u64::from_str_radix(&instance, 16).ok().or_not_found("such replay: its id is hexadecimal")?;
    for room in api.catalog.get().config.rooms.keys() {
        let mut files = Vec::from_iter(api.replays.segments(room).await?.into_iter().map(|(file, _)| file));
        files.retain(|file| segment_named(file).is_some_and(|(of_file, _)| of_file == instance));
        files.sort_by_key(|file| segment_named(file));
        if let Some(file) = file_with(&api, room, files, query.tick).await? {
            return Ok(Json(ReplayPlace { room: room.clone(), file }));
        }
    }
    Err(ErrorKind::NotFound.because("no log has that tick: the disk budget may have deleted it"))
}
