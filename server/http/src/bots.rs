//! Routes about an account's own bots.

use crate::access::AccountUser;
use crate::request::{JsonBody, PathParams};
use crate::{ApiState, Routes};
use axum::body::{Body, HttpBody};
use axum::response::NoContent;
use axum::{Extension, Json};
use futures_util::TryStreamExt;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::{Bot, Language, Source, Trial, Version};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::names::line;
use vivarium_contest::Code;

/// JSON's escapes make a source longer.
const MAX_SOURCE_BODY_BYTES: usize = 1 << 20;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(bots, create_bot))
        .routes(routes!(edit_bot, delete_bot))
        .routes(routes!(versions))
        .routes(routes!(upload_component))
        .routes(routes!(upload_source))
        .routes(routes!(source))
        .routes(routes!(choose_version))
        .routes(routes!(try_bot))
}

/// Does slow work, and stops it if the caller disconnects. The guard gives each request the token that says so.
async fn unless_disconnected<T>(
    disconnected: CancellationToken,
    work: impl Future<Output = ServerResult<T>>,
) -> ServerResult<T> {
    disconnected
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(ErrorKind::TooSlow.because("the caller has gone")))
}

/// The account's bots.
#[utoipa::path(get, path = "/api/v1/bots", security(("account" = [])), responses((status = 200, body = Vec<Bot>)))]
async fn bots(api: ApiState, AccountUser(user): AccountUser) -> ServerResult<Json<Vec<Bot>>> {
    api.store.bots(user.id).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
struct BotText {
    /// From 1 to 100 characters.
    title: String,
    /// Up to 300 characters.
    #[serde(default)]
    description: String,
    /// The game that a new bot plays. By default it is that of the first ladder.
    game: Option<String>,
}

impl BotText {
    fn checked(self) -> ServerResult<(String, String)> {
        let description = self.description.replace(['\r', '\n', '\t'], " ");
        Ok((line("a title", &self.title, 1, 100)?, line("a description", &description, 0, 300)?))
    }
}

/// Makes a bot, which has no code yet. An account has up to ten.
#[utoipa::path(
    post, path = "/api/v1/bots", security(("account" = [])), request_body = BotText,
    responses((status = 200, body = Bot)),
)]
async fn create_bot(
    api: ApiState,
    AccountUser(user): AccountUser,
    JsonBody(text): JsonBody<BotText>,
) -> ServerResult<Json<Bot>> {
    let ladder = api.ladder(text.game.as_deref())?;
    let (title, description) = text.checked()?;
    api.store.create_bot(user.id, ladder.game(), &title, &description).await.map(Json)
}

/// Changes a bot's title and description.
#[utoipa::path(
    put, path = "/api/v1/bots/{id}", security(("account" = [])), request_body = BotText,
    responses((status = 200, body = Bot)),
)]
async fn edit_bot(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
    JsonBody(text): JsonBody<BotText>,
) -> ServerResult<Json<Bot>> {
    let (title, description) = text.checked()?;
    api.store.edit_bot(user.id, id, title, description).await.map(Json)
}

/// Deletes a bot, with its versions and its rating.
#[utoipa::path(delete, path = "/api/v1/bots/{id}", security(("account" = [])))]
async fn delete_bot(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<NoContent> {
    api.store.delete_bot(user.id, id).await?;
    api.replays.delete_logs_of(&api.store, vec![id]).await;
    // The center also checks each bot before its game, so this only saves its owner some waiting.
    drop(api.center.withdraw_bot(id).await);
    Ok(NoContent)
}

/// The versions that are kept of a bot, newest first.
#[utoipa::path(
    get, path = "/api/v1/bots/{id}/versions", security(("account" = [])),
    responses((status = 200, body = Vec<Version>)),
)]
async fn versions(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<Json<Vec<Version>>> {
    api.store.versions(user.id, id).await.map(Json)
}

/// Makes a WebAssembly component, of up to 64 MB, the version that plays.
///
/// One that is kept already makes no new version.
#[utoipa::path(
    post, path = "/api/v1/bots/{id}/component", security(("account" = [])),
    request_body(content = String, content_type = "application/wasm"), responses((status = 200, body = Version)),
)]
async fn upload_component(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
    Extension(disconnected): Extension<CancellationToken>,
    body: Body,
) -> ServerResult<Json<Version>> {
    let announced_bytes = body.size_hint().lower();
    let cut_short = |error| ErrorKind::Invalid.because(format!("the body was cut short: {error}"));
    let chunks = body.into_data_stream().map_err(cut_short);
    unless_disconnected(disconnected, api.contests.upload_component(user.id, id, announced_bytes, chunks))
        .await
        .map(Json)
}

/// Builds up to 256 KB of JavaScript, Python or Java, and makes it the version that plays.
///
/// Text that is kept already makes no new version.
#[utoipa::path(
    post, path = "/api/v1/bots/{id}/source", security(("account" = [])), request_body = Source,
    responses((status = 200, body = Version)),
)]
async fn upload_source(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
    Extension(disconnected): Extension<CancellationToken>,
    JsonBody(request): JsonBody<Source, MAX_SOURCE_BODY_BYTES>,
) -> ServerResult<Json<Version>> {
    unless_disconnected(disconnected, api.contests.upload_source(user.id, id, request)).await.map(Json)
}

/// The source that a version was built from.
#[utoipa::path(
    get, path = "/api/v1/bots/{id}/versions/{number}/source", security(("account" = [])),
    responses((status = 200, body = Source)),
)]
async fn source(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams((id, number)): PathParams<(u64, u64)>,
) -> ServerResult<Json<Source>> {
    api.store.source(user.id, id, number).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
struct VersionChoice {
    number: u64,
}

/// Makes an earlier version the one that plays.
#[utoipa::path(
    put, path = "/api/v1/bots/{id}/version", security(("account" = [])), request_body = VersionChoice,
    responses((status = 200, body = Bot)),
)]
async fn choose_version(
    api: ApiState,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
    JsonBody(choice): JsonBody<VersionChoice>,
) -> ServerResult<Json<Bot>> {
    api.contests.choose_version(user.id, id, choice.number).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
struct TrialRequest {
    /// One of the account's bots.
    bot: Option<u64>,
    /// One of that bot's versions. By default it is the one that plays.
    version: Option<u64>,
    /// Source to try in place of `bot`. It is not kept.
    source: Option<String>,
    /// That of the source. By default it is JavaScript.
    language: Option<Language>,
    /// The game that the source plays. By default it is that of the first ladder.
    game: Option<String>,
    /// A house bot, which takes all the other sides.
    against: String,
}

/// Plays one unrated game against a house bot.
#[utoipa::path(
    post, path = "/api/v1/trials", security(("account" = [])), request_body = TrialRequest,
    responses((status = 200, body = Trial)),
)]
async fn try_bot(
    api: ApiState,
    AccountUser(user): AccountUser,
    Extension(disconnected): Extension<CancellationToken>,
    JsonBody(request): JsonBody<TrialRequest, MAX_SOURCE_BODY_BYTES>,
) -> ServerResult<Json<Trial>> {
    let candidate = match (request.bot, request.source) {
        (Some(bot), None) => Code::Stored { bot, version: request.version },
        (None, Some(source)) => Code::Source(Source { source, language: request.language.unwrap_or_default() }),
        _ => return Err(ErrorKind::Invalid.because("give either `bot` or `source`")),
    };
    let trial = api.contests.play_trial((user.id, &user.name), request.game.as_deref(), candidate, request.against);
    unless_disconnected(disconnected, trial).await.map(Json)
}
