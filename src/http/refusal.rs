//! A refusal is an error status, with `{"error": why}` as its body.

use crate::refused::{Ground, Refused};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use vivarium_sync::login::Refusal;

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let status = match self.ground {
            Ground::Invalid => StatusCode::BAD_REQUEST,
            Ground::Stranger => StatusCode::UNAUTHORIZED,
            Ground::Forbidden => StatusCode::FORBIDDEN,
            Ground::Missing => StatusCode::NOT_FOUND,
            Ground::Conflict => StatusCode::CONFLICT,
            Ground::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Ground::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Ground::Busy => StatusCode::TOO_MANY_REQUESTS,
            Ground::Queued(_) | Ground::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Ground::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let queue = if let Ground::Queued(queued) = self.ground { Some(queued) } else { None };
        (status, Json(Refusal { error: self.why, queue })).into_response()
    }
}
