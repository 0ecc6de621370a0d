//! The pictures and the maps' scenery that clients draw with.

use crate::ApiState;
use crate::request::PathParams;
use axum::http::header;
use axum::response::IntoResponse;
use vivarium_base::error::{OrNotFound, ServerResult};

/// A file of art that a manifest names: a PNG picture, or a map's scenery. Its id is its hash, in 32 hexadecimal digits,
/// so it can be cached for ever.
#[utoipa::path(
    get, path = "/api/v1/art/{hash}",
    responses((status = 200, content(("image/png"), ("application/octet-stream")))),
)]
pub async fn art(api: ApiState, PathParams(hash): PathParams<String>) -> ServerResult<impl IntoResponse> {
    let id = hash.parse().ok().or_not_found("such art")?;
    if api.config.bus.is_some() && api.catalog.art(id).is_none() {
        // A room may have a new version before this node has.
        api.catalog.try_to_catch_up().await;
    }
    let file = api.catalog.art(id).or_not_found("such art")?;
    let media_type = if vivarium_sync::is_picture(&file) { "image/png" } else { "application/octet-stream" };
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")], file))
}
