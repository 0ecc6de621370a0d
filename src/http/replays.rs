//! Routes about rooms' logs. A running room's reveals all that its players cannot see, so they are for admins alone.

use super::access::Admin;
use super::request::At;
use super::{Api, Shared};
use crate::refused::{Answer, Ground};
use crate::scene::segments_of;
use axum::Json;
use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;
use std::path::PathBuf;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Segment {
    file: String,
    bytes: u64,
    #[serde(skip)]
    path: PathBuf,
}

async fn segments(api: &Api, room: &str) -> Answer<Vec<Segment>> {
    if !api.config.rooms.contains_key(room) {
        return Err(Ground::Missing.because("there is no such room"));
    }
    let folder = api.config.replay_folder().join(room);
    let found = tokio::task::spawn_blocking(move || segments_of(&folder)).await.unwrap_or_default();
    let segment =
        |(path, bytes): (PathBuf, u64)| Some(Segment { file: path.file_name()?.to_str()?.into(), bytes, path });
    Ok(found.into_iter().filter_map(segment).collect())
}

/// The files of a room's log, oldest first. A room on demand has those of all its games.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays", security(("admin" = [])),
    responses((status = 200, body = Vec<Segment>)),
)]
pub async fn replays(api: Shared, _: Admin, At(room): At<String>) -> Answer<Json<Vec<Segment>>> {
    segments(&api, &room).await.map(Json)
}

/// One file of a room's log, as far as it has been written.
#[utoipa::path(
    get, path = "/api/v1/rooms/{room}/replays/{file}",
    security(("admin" = [])),
    responses((status = 200, content_type = "application/octet-stream")),
)]
pub async fn replay_file(api: Shared, _: Admin, At((room, file)): At<(String, String)>) -> Answer<impl IntoResponse> {
    let missing = || Ground::Missing.because("the room has no such log");
    let segment = segments(&api, &room).await?.into_iter().find(|it| it.file == file).ok_or_else(missing)?;
    let file = tokio::fs::File::open(segment.path).await.map_err(|_| missing())?;
    let body = Body::from_stream(ReaderStream::with_capacity(file.take(segment.bytes), 64 * 1024));
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], body))
}
