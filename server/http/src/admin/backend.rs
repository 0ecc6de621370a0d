//! Routes for a studio's own backend, which knows who its users are.

use super::users::{label, person};
use crate::access::{AdminOnly, Caller};
use crate::request::{JsonBody, PathParams};
use crate::{ApiState, Routes, accounts, tickets};
use axum::Json;
use axum::response::NoContent;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::Vouched;
use vivarium_base::error::{ServerResult, require};
use vivarium_sync::UserId;
use vivarium_sync::login::{Ticket, TicketRequest};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(vouch)).routes(routes!(delete_user))
}

#[derive(Deserialize, ToSchema)]
struct BackendLoginRequest {
    /// The backend's own id for the user: up to 256 bytes, compared exactly.
    user: String,
    /// The name of the new account, if this is the first call for that user.
    name: String,
    /// With this, the answer has a ticket too.
    ticket: Option<TicketRequest>,
}

#[derive(Serialize, ToSchema)]
struct BackendLogin {
    #[serde(flatten)]
    login: Vouched,
    ticket: Option<Ticket>,
}

/// Logs in a user whom the caller knows by an id of its own. The first call makes the account, with no password.
#[utoipa::path(
    post, path = "/api/v1/admin/logins", security(("admin" = [])), request_body = BackendLoginRequest,
    responses((status = 200, body = BackendLogin)),
)]
async fn vouch(
    api: ApiState,
    _: AdminOnly,
    caller: Caller,
    JsonBody(request): JsonBody<BackendLoginRequest>,
) -> ServerResult<Json<BackendLogin>> {
    let issued_at = api.clock.now();
    let token = api.accounts.backend_login(&request.user, &request.name).await?;
    // The user is looked up by the new token, because a ticket for the caller would be an admin's.
    let user = api.accounts.user(Some(&token)).await?;
    let id = user.id.0;
    let name = user.name.clone();
    let ticket = match request.ticket {
        Some(request) => Some(tickets::issue(&api, &caller, user, issued_at, request).await?),
        None => None,
    };
    Ok(Json(BackendLogin { login: Vouched { id, name, token }, ticket }))
}

/// Deletes an account, with its characters, bots and ratings. Finished games and the audit keep its name.
#[utoipa::path(delete, path = "/api/v1/admin/users/{id}", security(("admin" = [])))]
async fn delete_user(api: ApiState, admin: AdminOnly, PathParams(id): PathParams<u64>) -> ServerResult<NoContent> {
    let person = person(&api, id).await?;
    require!(!person.is_guest, NotFound, "there is no such account");
    accounts::delete_and_disconnect(&api, UserId(id), Some(admin.audit_record("delete account", label(&person)))).await
}
