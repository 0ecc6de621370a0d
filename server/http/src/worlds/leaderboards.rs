//! Reading a game's leaderboards.

use super::World;
use super::belongings::own_character_name;
use crate::access::{AccountUser, Caller};
use crate::request::{PathParams, QueryParams};
use crate::{Api, ApiState, Routes};
use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use vivarium_api::{BoardPart, KeptScore, LeaderboardInfo, Scores, SeasonInfo, SeasonLength};
use vivarium_base::error::{OrNotFound, ServerResult, require};
use vivarium_store::{ScoresQuery, WhichSeason};
use vivarium_world::{Around, Keep, Leaderboard, MAX_RANKS, Season};

const USUAL_COUNT: u32 = 25;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(leaderboard)).routes(routes!(seasons)).routes(routes!(own_leaderboard))
}

pub fn board_named(world: &World, name: &str) -> ServerResult<Leaderboard> {
    world.schema.leaderboard(name).cloned().or_not_found("such leaderboard in that game")
}

pub fn board_info(board: &Leaderboard) -> LeaderboardInfo {
    LeaderboardInfo {
        name: board.name.clone(),
        label: board.label.clone(),
        keep: match board.keep {
            Keep::Best => KeptScore::Best,
            Keep::Sum => KeptScore::Sum,
            Keep::Latest => KeptScore::Latest,
        },
        is_lowest_best: board.is_lowest_best,
        season: match board.season {
            Season::Open => SeasonLength::Open,
            Season::Day => SeasonLength::Day,
            Season::Week => SeasonLength::Week,
            Season::Month => SeasonLength::Month,
        },
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct BoardQuery {
    /// The name of a season. The default is the current one.
    season: Option<String>,
    /// From 1 to 100. The default is 25.
    count: Option<u32>,
    /// For the top of a board: the `next` of the page before.
    after: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PartQuery {
    /// The default is `top`.
    #[param(inline)]
    around: Option<BoardPart>,
}

async fn read(
    api: &Api,
    game: &str,
    board: &str,
    query: BoardQuery,
    around: Around,
    character: Option<u64>,
) -> ServerResult<Json<Scores>> {
    let board = board_named(&api.world(game).await?, board)?;
    let count = query.count.unwrap_or(USUAL_COUNT);
    require!((1..=MAX_RANKS).contains(&count), Invalid, "`count` must be from 1 to {MAX_RANKS}");
    require!(query.after.is_none() || around == Around::Top, Invalid, "only the top of a board has pages");
    let season = query.season.as_deref().map_or(WhichSeason::Ago(0), WhichSeason::Named);
    let query = ScoresQuery { season, character, around, count, after: query.after.as_deref() };
    api.store.scores(game, &board, query).await.map(Json)
}

/// One page of a leaderboard, from the top. A season that has no scores is empty.
#[utoipa::path(
    get, path = "/api/v1/worlds/{game}/leaderboards/{board}", params(BoardQuery),
    responses((status = 200, body = Scores)),
)]
async fn leaderboard(
    api: ApiState,
    caller: Caller,
    PathParams((game, board)): PathParams<(String, String)>,
    QueryParams(query): QueryParams<BoardQuery>,
) -> ServerResult<Json<Scores>> {
    caller.count_against(&api.limits.searches)?;
    read(&api, &game, &board, query, Around::Top, None).await
}

/// A leaderboard as one of the account's characters sees it: the top, the ranks round its own, or its friends'.
#[utoipa::path(
    get, path = "/api/v1/characters/{id}/worlds/{game}/leaderboards/{board}", security(("account" = [])),
    params(BoardQuery, PartQuery), responses((status = 200, body = Scores)),
)]
async fn own_leaderboard(
    api: ApiState,
    caller: Caller,
    AccountUser(user): AccountUser,
    PathParams((id, game, board)): PathParams<(u64, String, String)>,
    QueryParams(query): QueryParams<BoardQuery>,
    QueryParams(part): QueryParams<PartQuery>,
) -> ServerResult<Json<Scores>> {
    caller.count_against(&api.limits.searches)?;
    own_character_name(&api, user.id, id).await?;
    let around = match part.around.unwrap_or_default() {
        BoardPart::Top => Around::Top,
        BoardPart::Me => Around::Me,
        BoardPart::Friends => Around::Friends,
    };
    read(&api, &game, &board, query, around, Some(id)).await
}

/// A leaderboard's current season, and then the last 1,000 that have had a score, newest first.
#[utoipa::path(
    get, path = "/api/v1/worlds/{game}/leaderboards/{board}/seasons", responses((status = 200, body = Vec<SeasonInfo>)),
)]
async fn seasons(
    api: ApiState,
    caller: Caller,
    PathParams((game, board)): PathParams<(String, String)>,
) -> ServerResult<Json<Vec<SeasonInfo>>> {
    caller.count_against(&api.limits.searches)?;
    let board = board_named(&api.world(&game).await?, &board)?;
    api.store.seasons(&game, &board).await.map(Json)
}
