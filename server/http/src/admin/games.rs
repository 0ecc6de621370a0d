//! Showing and reloading scripted games. Whoever can reload decides all of a game's rules, so these need the admin secret.

use crate::request::{PathParams, QueryParams, read_body};
use crate::{AdminOnly, ApiState, Routes};
use axum::Json;
use axum::body::Body;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use vivarium_api::{Reloaded, ScriptedGame};
use vivarium_base::error::ServerResult;
use vivarium_center::VersionSource;
use vivarium_script::MAX_PACKAGE_BYTES;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(scripted_games)).routes(routes!(reload)).routes(routes!(go_back))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReloadQuery {
    /// Let rooms drop the state that the version has no place for, and close the rooms that it lacks.
    #[serde(default)]
    drop: bool,
}

/// The games that can be reloaded, each with its versions and the latest errors of its scripts.
#[utoipa::path(
    get,
    path = "/api/v1/admin/games",
    security(("admin" = [])),
    responses((status = 200, body = Vec<ScriptedGame>)),
)]
async fn scripted_games(api: ApiState, _: AdminOnly) -> ServerResult<Json<Vec<ScriptedGame>>> {
    api.center.scripted_games().await.map(Json)
}

/// Tries a version of a game, puts it in play, and answers once the game's rooms have it. The body is a game's folder as
/// `vivarium admin reload` packs it, of up to 16 MB. With no body, the server reads the folder that it was started with.
/// A version that does not load, or fails its trial, gets 400 and changes nothing.
#[utoipa::path(
    post,
    path = "/api/v1/admin/games/{game}/reload",
    security(("admin" = [])),
    params(ReloadQuery),
    request_body(content_type = "application/octet-stream"),
    responses((status = 200, body = Reloaded)),
)]
async fn reload(
    api: ApiState,
    _: AdminOnly,
    PathParams(game): PathParams<String>,
    QueryParams(query): QueryParams<ReloadQuery>,
    body: Body,
) -> ServerResult<Json<Reloaded>> {
    let package = read_body(body, MAX_PACKAGE_BYTES).await?;
    let source = if package.is_empty() { VersionSource::Folder } else { VersionSource::package(&package) };
    api.center.reload(game, source, query.drop).await.map(Json)
}

/// Reloads the version before the one in play, which is forgotten.
#[utoipa::path(
    post,
    path = "/api/v1/admin/games/{game}/back",
    security(("admin" = [])),
    params(ReloadQuery),
    responses((status = 200, body = Reloaded)),
)]
async fn go_back(
    api: ApiState,
    _: AdminOnly,
    PathParams(game): PathParams<String>,
    QueryParams(query): QueryParams<ReloadQuery>,
) -> ServerResult<Json<Reloaded>> {
    api.center.reload(game, VersionSource::Back, query.drop).await.map(Json)
}
