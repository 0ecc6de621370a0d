//! Reading the parts of a request, within limits of size and time.

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use utoipa::{IntoParams, ToSchema};
use vivarium_base::error::{ErrorKind, Refusal, ServerResult, require};

/// A body has this long to arrive, and a second more for each `MIN_BYTES_PER_SECOND` that have come.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const MIN_BYTES_PER_SECOND: u32 = 64 * 1024;

pub async fn read_body(body: Body, max_bytes: usize) -> ServerResult<Vec<u8>> {
    let check = |length: u64| {
        let (count, unit) = if max_bytes >> 20 > 0 { (max_bytes >> 20, "MB") } else { (max_bytes >> 10, "KB") };
        require!(length <= max_bytes as u64, TooLarge, "this route takes at most {count} {unit}");
        Ok(())
    };
    check(body.size_hint().lower())?;
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();
    let began = Instant::now();
    loop {
        let deadline = began + BODY_TIMEOUT + Duration::from_secs(bytes.len() as u64) / MIN_BYTES_PER_SECOND;
        let next = timeout_at(deadline, chunks.next())
            .await
            .map_err(|_| ErrorKind::TooSlow.because("the body came too slowly"))?;
        let Some(chunk) = next else { return Ok(bytes) };
        bytes.extend(chunk.map_err(|error| ErrorKind::Invalid.because(format!("the body was cut short: {error}")))?);
        check(bytes.len() as u64)?;
    }
}

/// A body of JSON, whatever the content type says, as `curl -d` sets another. No body counts as `{}`.
pub struct JsonBody<T, const MAX_BYTES: usize = { 16 * 1024 }>(pub T);

impl<T: DeserializeOwned, S: Sync, const MAX_BYTES: usize> FromRequest<S> for JsonBody<T, MAX_BYTES> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> ServerResult<Self> {
        let body = read_body(request.into_body(), MAX_BYTES).await?;
        let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
        serde_json::from_slice(if text.is_empty() { b"{}" } else { text }).map(Self).map_err(|error| {
            ErrorKind::Invalid.because(format!("the body is not the JSON that this route takes: {error}"))
        })
    }
}

/// Like axum's `Path`, but it rejects with one of our refusals.
pub struct PathParams<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathParams<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ServerResult<Self> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(value)| Self(value)).map_err(|why| ErrorKind::Invalid.because(why.body_text()))
    }
}

/// Like axum's `Query`, but it rejects with one of our refusals.
pub struct QueryParams<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for QueryParams<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ServerResult<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(value)| Self(value))
            .map_err(|why| ErrorKind::Invalid.because(why.body_text()))
    }
}

#[derive(Deserialize, ToSchema)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Switch {
    pub on: bool,
}

/// Chooses a page of a list that has the newest first.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Before {
    /// The `number` of the last entry of the page before.
    before: Option<u64>,
}

impl Before {
    pub fn number(&self) -> u64 {
        self.before.unwrap_or(u64::MAX)
    }
}
