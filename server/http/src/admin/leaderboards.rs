//! Ending a leaderboard's season, and removing a score.

use super::ledger::character_label;
use crate::access::{AdminOnly, GameMaster};
use crate::request::PathParams;
use crate::worlds::board_named;
use crate::{ApiState, Routes};
use axum::Json;
use axum::response::NoContent;
use utoipa_axum::routes;
use vivarium_api::SeasonInfo;
use vivarium_base::error::ServerResult;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(end_season)).routes(routes!(remove_score))
}

/// Ends a season now, and answers with the next. Its scores stay readable. A season that is not under way gets 409, so
/// a repeated request ends only one.
#[utoipa::path(
    post, path = "/api/v1/admin/worlds/{game}/leaderboards/{board}/seasons/{season}/end", security(("admin" = [])),
    responses((status = 200, body = SeasonInfo)),
)]
async fn end_season(
    api: ApiState,
    admin: AdminOnly,
    PathParams((game, board, season)): PathParams<(String, String, String)>,
) -> ServerResult<Json<SeasonInfo>> {
    let board = board_named(&api.newest_world(&game).await?, &board)?;
    let audit = admin.audit_record("end season", format!("{season} of {} in {game}", board.name));
    api.store.end_season(&game, &board, &season, audit).await.map(Json)
}

/// Removes a character's score from one season. The character can earn another.
#[utoipa::path(
    delete, path = "/api/v1/admin/worlds/{game}/leaderboards/{board}/seasons/{season}/scores/{id}",
    security(("master" = [])),
)]
async fn remove_score(
    api: ApiState,
    master: GameMaster,
    PathParams((game, board, season, id)): PathParams<(String, String, String, u64)>,
) -> ServerResult<NoContent> {
    let board = board_named(&api.newest_world(&game).await?, &board)?;
    let detail = format!("{}, {season} of {} in {game}", character_label(&api, id).await?, board.name);
    api.store.remove_score(&game, &board, &season, id, master.audit_record("remove score", detail)).await?;
    Ok(NoContent)
}
