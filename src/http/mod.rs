//! The HTTP routes. Each one is in the OpenAPI document because the router is made from it.

mod games;
mod login;
mod page;
mod previews;
mod refusal;
mod replays;
mod rooms;
mod socket;
mod status;
mod viewer;

pub use login::{Entrance, Limiter};
pub use previews::Previews;
pub use viewer::router_for_file;

use crate::center::Directory;
use crate::clock::Clock;
use crate::config::Config;
use crate::gate::web::WebDoor;
use crate::login::Guests;
use crate::metrics::Metrics;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode, header};
use axum::{Extension, Router};
use refusal::Refused;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ComponentsBuilder, Info, OpenApiBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use vivarium_bots::Host;
use vivarium_client::internal::ADMIN_HEADER;
use vivarium_sim::Games;

const MAX_BODY_BYTES: usize = 16 * 1024;

/// What the routes share.
pub struct Api {
    pub config: Config,
    pub clock: Clock,
    pub metrics: Arc<Metrics>,
    pub guests: Guests,
    pub entrance: Entrance,
    pub web: WebDoor,
    pub previews: Previews,
    pub limiter: Limiter,
    pub games: Games,
    pub bots: Host,
    pub directory: Arc<Directory>,
    pub ready: AtomicBool,
}

type Shared = axum::extract::State<Arc<Api>>;

impl Api {
    fn is_admin(&self, headers: &HeaderMap) -> bool {
        // Comparing digests takes the same time wherever a guess goes wrong.
        let digest = |bytes: &[u8]| ring::digest::digest(&ring::digest::SHA256, bytes);
        let mut offered = headers
            .get(ADMIN_HEADER)
            .map(|value| value.as_bytes())
            .into_iter()
            .chain(bearer(headers).map(str::as_bytes));
        (self.config.admin_token.as_ref())
            .is_some_and(|secret| offered.any(|token| digest(token).as_ref() == digest(secret.as_bytes()).as_ref()))
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

pub fn router(api: Arc<Api>) -> Router {
    let bearer = || SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let schemes = ComponentsBuilder::new().security_scheme("login", bearer()).security_scheme("admin", bearer());
    let document =
        OpenApiBuilder::new().info(Info::new("Vivarium", env!("CARGO_PKG_VERSION"))).components(Some(schemes.build()));
    let (router, document) = OpenApiRouter::with_openapi(document.build())
        .routes(routes!(status::health))
        .routes(routes!(status::readiness))
        .routes(routes!(status::metrics))
        .routes(routes!(status::openapi))
        .routes(routes!(login::guests))
        .routes(routes!(login::me))
        .routes(routes!(login::tickets))
        .routes(routes!(socket::socket))
        .routes(routes!(rooms::list, rooms::open))
        .routes(routes!(previews::preview))
        .routes(routes!(games::list))
        .routes(routes!(page::index))
        .routes(routes!(page::file))
        .merge(viewer::routes(games::shelf(&api)))
        .routes(routes!(replays::list))
        .routes(routes!(replays::file))
        .split_for_parts();
    router
        .fallback(async || {
            Refused::new(StatusCode::NOT_FOUND, "there is no such route; /api/v1/openapi.json lists them")
        })
        .layer(Extension(Arc::new(document)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(api)
}
