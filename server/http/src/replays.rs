//! Routes about rooms' logs. A running room's reveals all that its players cannot see, so they are for admins alone.

use crate::access::AdminOnly;
use crate::request::PathParams;
use crate::{Api, ApiState};
use axum::Json;
use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_scene::segment_named;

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
