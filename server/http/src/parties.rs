//! Routes about a user's party.

use crate::access::AnyUser;
use crate::request::{JsonBody, Named, PathParams};
use crate::{ApiState, Routes};
use axum::Json;
use axum::response::NoContent;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::Parties;
use vivarium_base::error::ServerResult;
use vivarium_sync::UserId;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(party, leave_party))
        .routes(routes!(invite_to_party))
        .routes(routes!(accept_party))
        .routes(routes!(decline_party))
        .routes(routes!(expel_from_party))
        .routes(routes!(hand_over_party))
}

/// The user's party, and who has invited them to one. Asking counts as being online.
#[utoipa::path(get, path = "/api/v1/party", security(("login" = [])), responses((status = 200, body = Parties)))]
async fn party(api: ApiState, AnyUser(user): AnyUser) -> ServerResult<Json<Parties>> {
    api.center.party(user).await.map(Json)
}

/// Leaves the party. The senior member succeeds a leader.
#[utoipa::path(delete, path = "/api/v1/party", security(("login" = [])))]
async fn leave_party(api: ApiState, AnyUser(user): AnyUser) -> ServerResult<NoContent> {
    api.center.leave_party(user).await.map(|()| NoContent)
}

/// For a leader, or a user with no party: invites an account, a character or a guest who is online.
#[utoipa::path(post, path = "/api/v1/party/invitations", security(("login" = [])), request_body = Named)]
async fn invite_to_party(
    api: ApiState,
    AnyUser(user): AnyUser,
    JsonBody(request): JsonBody<Named>,
) -> ServerResult<NoContent> {
    api.center.invite_to_party(user, request.name).await.map(|()| NoContent)
}

/// Joins the party of the user who has given this invitation.
#[utoipa::path(post, path = "/api/v1/party/invitations/{id}/acceptance", security(("login" = [])))]
async fn accept_party(
    api: ApiState,
    AnyUser(user): AnyUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<NoContent> {
    api.center.answer_party_invitation(user, UserId(id), true).await.map(|()| NoContent)
}

/// Declines an invitation.
#[utoipa::path(delete, path = "/api/v1/party/invitations/{id}", security(("login" = [])))]
async fn decline_party(
    api: ApiState,
    AnyUser(user): AnyUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<NoContent> {
    api.center.answer_party_invitation(user, UserId(id), false).await.map(|()| NoContent)
}

/// For the leader: puts a member out of the party.
#[utoipa::path(delete, path = "/api/v1/party/members/{id}", security(("login" = [])))]
async fn expel_from_party(
    api: ApiState,
    AnyUser(user): AnyUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<NoContent> {
    api.center.expel_from_party(user, UserId(id)).await.map(|()| NoContent)
}

#[derive(Deserialize, ToSchema)]
struct PartyLeader {
    /// The member's id.
    id: u64,
}

/// For the leader: makes another member the leader.
#[utoipa::path(put, path = "/api/v1/party/leader", security(("login" = [])), request_body = PartyLeader)]
async fn hand_over_party(
    api: ApiState,
    AnyUser(user): AnyUser,
    JsonBody(leader): JsonBody<PartyLeader>,
) -> ServerResult<NoContent> {
    api.center.hand_over_party(user, UserId(leader.id)).await.map(|()| NoContent)
}
