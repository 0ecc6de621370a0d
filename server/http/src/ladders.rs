//! Routes about the games at which the server rates players and bots.

use crate::request::PathParams;
use crate::{ApiState, Routes};
use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use vivarium_api::{BotKit, Ladder};
use vivarium_base::error::ServerResult;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(ladders)).routes(routes!(kit))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GameQuery {
    /// The game, or the name of its ladder.
    pub game: Option<String>,
}

/// The server's ladders. A route that takes a `game`, and is given none, means the first.
#[utoipa::path(get, path = "/api/v1/ladders", responses((status = 200, body = Vec<Ladder>)))]
async fn ladders(api: ApiState) -> ServerResult<Json<Vec<Ladder>>> {
    let mut all = Vec::new();
    for ladder in api.catalog.get().ladders.all() {
        all.push(api.contests.describe(ladder).await?);
    }
    Ok(Json(all))
}

/// A game's page of rules, and a starter in each language that the server could build for it.
#[utoipa::path(get, path = "/api/v1/ladders/{game}/kit", responses((status = 200, body = BotKit)))]
async fn kit(api: ApiState, PathParams(game): PathParams<String>) -> ServerResult<Json<BotKit>> {
    api.contests.kit(&*api.ladder(Some(&game))?).await.map(Json)
}
