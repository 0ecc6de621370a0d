use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use vivarium_sync::login::Refusal;

/// An error status, with `{"error": why}` as its body.
pub struct Refused(StatusCode, String);

impl Refused {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        Self(status, why.to_string())
    }

    pub fn bad_request(why: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, why)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        (self.0, Json(Refusal { error: self.1 })).into_response()
    }
}

/// A request's body, or why it could not be had.
pub type RawBody = Result<Bytes, BytesRejection>;

/// Reads JSON whatever the content type says, as `curl -d` sets another. No body counts as `{}`.
pub fn read_json<T: DeserializeOwned>(body: RawBody) -> Result<T, Refused> {
    let body = body.map_err(|rejection| Refused::new(rejection.status(), rejection.body_text()))?;
    serde_json::from_slice(if body.is_empty() { b"{}" } else { &body })
        .map_err(|error| Refused::bad_request(format!("the body is not the JSON that this route takes: {error}")))
}
