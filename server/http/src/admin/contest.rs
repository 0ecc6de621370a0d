//! Freezing and exporting a contest's entries.

use crate::access::AdminOnly;
use crate::request::{JsonBody, Switch};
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

/// While a contest is frozen, no bot can be made, changed or deleted. The ladder plays on.
#[utoipa::path(put, path = "/api/v1/admin/contest/freeze", security(("admin" = [])), request_body = Switch)]
async fn freeze(api: ApiState, admin: AdminOnly, JsonBody(switch): JsonBody<Switch>) -> ServerResult<NoContent> {
    api.store
        .freeze(switch.on, admin.audit_record(if switch.on { "freeze" } else { "thaw" }, ""))
        .await
        .map(|()| NoContent)
}

/// A zip file of the version of each bot that plays, with a list of them.
#[utoipa::path(
    get, path = "/api/v1/admin/contest/entries", security(("admin" = [])),
    responses((status = 200, content_type = "application/zip")),
)]
async fn export_entries(api: ApiState, admin: AdminOnly) -> ServerResult<impl IntoResponse> {
    api.store.note(admin.audit_record("export entries", "")).await?;
    let write = move || {
        let mut file = tempfile::tempfile_in(&api.config.data)?;
        write_entries(&api.store, &Handle::current(), &mut file)?;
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
