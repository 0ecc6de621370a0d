//! Making accounts, and changing them.

use super::users::{label, person};
use crate::access::AdminOnly;
use crate::request::{JsonBody, PathParams, Switch, read_body};
use crate::{ApiState, Routes};
use axum::Json;
use axum::body::Body;
use axum::response::NoContent;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::{Enrolment, Password};
use vivarium_base::error::{ServerResult, require};
use vivarium_base::random;
use vivarium_login::read_accounts;
use vivarium_sync::UserId;

const MAX_CSV_BYTES: usize = 4 << 20;
const MAX_CODES: u32 = 5000;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(reset_password))
        .routes(routes!(set_master))
        .routes(routes!(enrol))
        .routes(routes!(make_codes))
}

/// Gives an account a new password, and ends its sessions.
#[utoipa::path(
    post, path = "/api/v1/admin/users/{id}/password", security(("admin" = [])),
    responses((status = 200, body = Password)),
)]
async fn reset_password(
    api: ApiState,
    admin: AdminOnly,
    PathParams(id): PathParams<u64>,
) -> ServerResult<Json<Password>> {
    let audit = admin.audit_record("reset password", label(&person(&api, id).await?));
    let password = random::code();
    api.accounts.set_password(UserId(id), &password, None, Some(audit)).await?;
    api.expel(UserId(id), None, "your password has been reset: log in again").await?;
    Ok(Json(Password { password }))
}

/// Makes an account a game master, or an ordinary one.
#[utoipa::path(put, path = "/api/v1/admin/users/{id}/master", security(("admin" = [])), request_body = Switch)]
async fn set_master(
    api: ApiState,
    admin: AdminOnly,
    PathParams(id): PathParams<u64>,
    JsonBody(switch): JsonBody<Switch>,
) -> ServerResult<NoContent> {
    let audit =
        admin.audit_record(if switch.on { "grant master" } else { "revoke master" }, label(&person(&api, id).await?));
    api.store.set_master(UserId(id), switch.on, audit).await.map(|()| NoContent)
}

/// Makes an account for each row of a CSV file with a column `name`, and perhaps one `password`. If a row is wrong,
/// none is made.
#[utoipa::path(
    post, path = "/api/v1/admin/accounts", security(("admin" = [])),
    request_body(content = String, content_type = "text/csv"), responses((status = 200, body = Vec<Enrolment>)),
)]
async fn enrol(api: ApiState, _: AdminOnly, body: Body) -> ServerResult<Json<Vec<Enrolment>>> {
    api.accounts.enrol(read_accounts(&read_body(body, MAX_CSV_BYTES).await?)?).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
struct CodeRequest {
    /// Up to 5,000.
    count: u32,
    /// How many accounts each can make.
    uses: u32,
}

/// Makes activation codes.
#[utoipa::path(
    post, path = "/api/v1/admin/codes", security(("admin" = [])), request_body = CodeRequest,
    responses((status = 200, body = Vec<String>)),
)]
async fn make_codes(
    api: ApiState,
    admin: AdminOnly,
    JsonBody(request): JsonBody<CodeRequest>,
) -> ServerResult<Json<Vec<String>>> {
    let CodeRequest { count, uses } = request;
    require!(
        (1..=MAX_CODES).contains(&count) && uses > 0,
        Invalid,
        "ask for from 1 to {MAX_CODES} codes, each with at least one use"
    );
    let codes: Vec<String> = (0..count).map(|_| random::code()).collect();
    api.store
        .add_codes(&codes, uses.into(), admin.audit_record("make codes", format!("{count}, each for {uses}")))
        .await?;
    Ok(Json(codes))
}
