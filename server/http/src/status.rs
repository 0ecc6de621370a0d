//! Routes about the server itself.

use crate::ApiState;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use utoipa::openapi::OpenApi;
use vivarium_api::{About, Language};
use vivarium_base::error::ServerResult;

/// Answers while the process lives.
#[utoipa::path(get, path = "/healthz", responses((status = 200, body = String)))]
pub async fn health() -> &'static str {
    "ok\n"
}

/// Says whether the server takes new clients, or else what it lacks.
#[utoipa::path(get, path = "/readyz", responses((status = 200, body = String), (status = 503, body = String)))]
pub async fn readiness(api: ApiState) -> (StatusCode, String) {
    let fault = if api.ready.load(Ordering::Relaxed) { api.readiness.fault() } else { Some("stopping") };
    match fault {
        Some(fault) => (StatusCode::SERVICE_UNAVAILABLE, format!("{fault}\n")),
        None => (StatusCode::OK, "ready\n".into()),
    }
}

/// Metrics for Prometheus.
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(api: ApiState) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], api.metrics.render())
}

/// This document.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = 200, body = Object)))]
pub async fn openapi(Extension(document): Extension<Arc<OpenApi>>) -> Json<Arc<OpenApi>> {
    Json(document)
}

/// What this server offers.
#[utoipa::path(get, path = "/api/v1/server", responses((status = 200, body = About)))]
pub async fn about(api: ApiState) -> ServerResult<Json<About>> {
    let login = &api.config.login;
    let ladders = &api.catalog.get().ladders;
    let first = ladders.all().first();
    Ok(Json(About {
        version: env!("CARGO_PKG_VERSION").into(),
        guests: login.guests,
        registration: login.registration,
        min_client_version: login.min_client_version.as_ref().map(ToString::to_string),
        ladder_off: ladders.why_none(),
        editor_off: match ladders.why_none() {
            None => api.contests.workers.fault(Language::Javascript).await,
            why => why,
        },
        house_bots: first.map(|ladder| ladder.house_bots()).unwrap_or_default(),
        frozen: api.store.is_frozen(first.map_or("", |ladder| ladder.game())).await?,
    }))
}
