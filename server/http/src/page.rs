//! The page's files, which are part of the program.

use crate::request::PathParams;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};
use std::io::Write;
use std::sync::LazyLock;
use vivarium_base::error::ErrorKind;
use vivarium_page::{FILES, File};

/// Nothing is loaded from elsewhere, no text can become a script, and no other site can put the page in a frame.
const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; object-src 'none'; base-uri 'none'; \
                      frame-ancestors 'self'";

/// Lets the page connect to these sources too, as a ticket may name them.
pub fn allow_gates(headers: &mut HeaderMap, sources: impl FnOnce() -> String) {
    if let Some(policy) = headers.get_mut(header::CONTENT_SECURITY_POLICY) {
        *policy = format!("{POLICY}; connect-src 'self' {}", sources()).parse().expect("it is plain ASCII");
    }
}

struct Prepared {
    file: &'static File,
    tag: String,
    gzipped: Vec<u8>,
}

static PREPARED: LazyLock<Vec<Prepared>> = LazyLock::new(|| {
    let prepare = |file: &'static File| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let gzipped = encoder.write_all(file.bytes).and_then(|()| encoder.finish()).expect("a vector takes any bytes");
        Prepared { file, tag: format!("W/\"{}\"", hex::encode(&digest(&SHA256, file.bytes).as_ref()[..8])), gzipped }
    };
    FILES.iter().map(prepare).collect()
});

/// The page.
#[utoipa::path(get, path = "/", responses((status = 200, content_type = "text/html")))]
pub async fn index(headers: HeaderMap) -> Response {
    file(PathParams("index.html".into()), headers).await
}

/// A file of the page. Their names may change in any release.
#[utoipa::path(
    get, path = "/page/{file}", operation_id = "page_file",
    responses((status = 200)),
)]
pub async fn file(PathParams(name): PathParams<String>, headers: HeaderMap) -> Response {
    let Some(Prepared { file, tag, gzipped }) = PREPARED.iter().find(|prepared| prepared.file.name == name) else {
        return ErrorKind::NotFound.because("the page has no such file").into_response();
    };
    let has = |name, text: &str| {
        headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok()).is_some_and(|value| value.contains(text))
    };
    let fields = [
        (header::CONTENT_TYPE, file.media_type),
        (header::ETAG, tag),
        (header::CACHE_CONTROL, "no-cache"),
        (header::VARY, "accept-encoding"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    if has(header::IF_NONE_MATCH, tag) {
        (StatusCode::NOT_MODIFIED, fields).into_response()
    } else if has(header::ACCEPT_ENCODING, "gzip") {
        (fields, [(header::CONTENT_ENCODING, "gzip")], &gzipped[..]).into_response()
    } else {
        (fields, file.bytes).into_response()
    }
}
