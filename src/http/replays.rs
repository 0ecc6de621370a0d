//! Routes about rooms' logs.

use super::{Api, Refused, Shared};
use crate::scene::segments_of;
use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;
use std::path::PathBuf;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use vivarium_sync::login::Refusal;

#[derive(Serialize, ToSchema)]
pub struct Segment {
    file: String,
    bytes: u64,
    #[serde(skip)]
    path: PathBuf,
}

/// A running room's log reveals all that its players cannot see, so it is for admins alone.
async fn segments(api: &Api, headers: &HeaderMap, room: &str) -> Result<Vec<Segment>, Refused> {
    if !api.is_admin(headers) {
        return Err(Refused::new(StatusCode::UNAUTHORIZED, "a room's log needs the server's VIVARIUM_ADMIN_TOKEN"));
    }
    if !api.config.rooms.contains_key(room) {
        return Err(Refused::new(StatusCode::NOT_FOUND, "there is no such room"));
    }
    let folder = api.config.replay_folder().join(room);
    let found = tokio::task::spawn_blocking(move || segments_of(&folder)).await.unwrap_or_default();
    let segment =
        |(path, bytes): (PathBuf, u64)| Some(Segment { file: path.file_name()?.to_str()?.into(), bytes, path });
    Ok(found.into_iter().filter_map(segment).collect())
}

/// The files of a room's log, oldest first. A room on demand has those of all its games.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays", operation_id = "replays",
    params(("room" = String, Path)), security(("admin" = [])),
    responses((status = 200, body = Vec<Segment>), (status = 401, body = Refusal), (status = 404, body = Refusal)),
)]
pub async fn list(api: Shared, headers: HeaderMap, Path(room): Path<String>) -> Result<Json<Vec<Segment>>, Refused> {
    segments(&api, &headers, &room).await.map(Json)
}

/// One file of a room's log, as far as it has been written.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays/{file}", params(("room" = String, Path), ("file" = String, Path)),
    security(("admin" = [])),
    responses(
        (status = 200, content_type = "application/octet-stream"),
        (status = 401, body = Refusal),
        (status = 404, body = Refusal),
    ),
)]
pub async fn file(
    api: Shared,
    headers: HeaderMap,
    Path((room, file)): Path<(String, String)>,
) -> Result<impl IntoResponse, Refused> {
    let missing = || Refused::new(StatusCode::NOT_FOUND, "the room has no such log");
    let segment = segments(&api, &headers, &room).await?.into_iter().find(|it| it.file == file).ok_or_else(missing)?;
    let file = tokio::fs::File::open(segment.path).await.map_err(|_| missing())?;
    let body = Body::from_stream(ReaderStream::with_capacity(file.take(segment.bytes), 64 * 1024));
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], body))
}
