//! Freezing and exporting a contest's entries.

use crate::access::AdminOnly;
use crate::ladders::GameQuery;
use crate::request::{JsonBody, QueryParams, Switch};
use crate::{ApiState, Routes};
use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, NoContent};
use std::io::Seek;
use tokio::runtime::Handle;
use tokio_util::io::ReaderStream;
use utoipa_axum::routes;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_contest::write_entries;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(freeze)).routes(routes!(export_entries))
}

/// While a game's contest is frozen, none of its bots can be made, changed or deleted. Its ladder plays on. With no `game`, this is
/// for all ladders.
#[utoipa::path(put, path = "/api/v1/admin/contest/freeze", security(("admin" = [])), params(GameQuery), request_body = Switch)]
async fn freeze(
    api: ApiState,
    admin: AdminOnly,
    QueryParams(query): QueryParams<GameQuery>,
    JsonBody(switch): JsonBody<Switch>,
) -> ServerResult<NoContent> {
    let first = api.ladder(query.game.as_deref())?;
    let ladders = if query.game.is_some() { vec![first] } else { api.catalog.get().ladders.all().to_vec() };
    let games = Vec::from_iter(ladders.iter().map(|ladder| ladder.game()));
    let audit = admin.audit_record(if switch.on { "freeze" } else { "thaw" }, games.join(", "));
    api.store.freeze(&games, switch.on, audit).await.map(|()| NoContent)
}

/// A zip file of the version that plays of each of a game's bots, with a list of them.
#[utoipa::path(
    get, path = "/api/v1/admin/contest/entries", security(("admin" = [])), params(GameQuery),
    responses((status = 200, content_type = "application/zip")),
)]
async fn export_entries(
    api: ApiState,
    admin: AdminOnly,
    QueryParams(query): QueryParams<GameQuery>,
) -> ServerResult<impl IntoResponse> {
    let ladder = api.ladder(query.game.as_deref())?;
    api.store.note(admin.audit_record("export entries", ladder.game())).await?;
    let write = move || {
        let mut file = tempfile::tempfile_in(&api.config.data)?;
        write_entries(&api.store, &Handle::current(), ladder.game(), &mut file)?;
        let length = file.stream_position()?;
        file.rewind()?;
        anyhow::Ok((length, file))
    };
    let written = tokio::task::spawn_blocking(write).await.map_err(Into::into).flatten();
    let (length, file) =
        written.map_err(|why| ErrorKind::Unavailable.because(format!("the entries cannot be exported: {why:#}")))?;
    let fields = [
        (header::CONTENT_TYPE, "application/zip".into()),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"entries.zip\"".into()),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((fields, Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 64 * 1024))))
}
