//! Routes about an account's characters.

use crate::access::AccountUser;
use crate::request::{JsonBody, Named, PathParams};
use crate::{ApiState, Routes};
use axum::Json;
use axum::response::NoContent;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::Character;
use vivarium_base::error::ServerResult;
use vivarium_base::names::Name;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(characters, create_character))
        .routes(routes!(delete_character))
        .routes(routes!(choose_character))
}

/// The account's characters, with their progress up to the last tick.
#[utoipa::path(
    get, path = "/api/v1/characters", security(("account" = [])), responses((status = 200, body = Vec<Character>)),
)]
async fn characters(api: ApiState, AccountUser(user): AccountUser) -> ServerResult<Json<Vec<Character>>> {
    let mut characters = api.store.characters(user.id).await?;
    for character in &mut characters {
        character.progress = api.center.progress(character.id).await?;
    }
    Ok(Json(characters))
}

/// Makes a character. An account's first is chosen.
#[utoipa::path(
    post, path = "/api/v1/characters", security(("account" = [])), request_body = Named,
    responses((status = 200, body = Character)),
)]
async fn create_character(
    api: ApiState,
    AccountUser(user): AccountUser,
    JsonBody(request): JsonBody<Named>,
) -> ServerResult<Json<Character>> {
    api.store.create_character(user.id, Name::permanent(&request.name)?).await.map(Json)
}

/// Deletes a character, with its progress. A connection that plays as it is ended.
#[utoipa::path(delete, path = "/api/v1/characters/{id}", security(("account" = [])))]
async fn delete_character(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<NoContent> {
    api.store.delete_character(user.id, id).await?;
    if api.center.plays_as(user.id, id).await? {
        api.expel(user.id, None, "your character has been deleted").await?;
    }
    Ok(NoContent)
}

#[derive(Deserialize, ToSchema)]
struct CharacterChoice {
    /// The character's id. Without one, the account plays under its own name, and no progress is kept.
    id: Option<u64>,
}

/// Chooses the character that the next connection plays as.
#[utoipa::path(put, path = "/api/v1/me/character", security(("account" = [])), request_body = CharacterChoice)]
async fn choose_character(
    api: ApiState,
    AccountUser(user): AccountUser,
    JsonBody(choice): JsonBody<CharacterChoice>,
) -> ServerResult<NoContent> {
    api.store.choose_character(user.id, choice.id).await.map(|()| NoContent)
}
