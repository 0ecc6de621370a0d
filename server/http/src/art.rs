//! The pictures and the maps' scenery that clients draw with.

use crate::ApiState;
use crate::request::PathParams;
use axum::http::header;
use axum::response::IntoResponse;
use vivarium_base::error::{OrNotFound, ServerResult};
use vivarium_map::Art;

/// A file of art that a manifest names: a PNG picture, or a map's scenery. Its id is its hash, in 32 hexadecimal digits,
/// so it can be cached for ever.
#[utoipa::path(
    get, path = "/api/v1/art/{hash}",
    responses((status = 200, content(("image/png"), ("application/octet-stream")))),
)]
pub async fn art(api: ApiState, PathParams(hash): PathParams<String>) -> ServerResult<impl IntoResponse> {
    let file = hash.parse().ok().and_then(|id| api.config.art.get(id)).or_not_found("such art")?;
    let media_type = if vivarium_sync::is_picture(&file) { "image/png" } else { "application/octet-stream" };
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")], file))
}
