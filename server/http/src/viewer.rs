//! The routes through which the page watches a replay. Rooms are simulated here, on one thread, and the page is sent
//! the scene of each tick that it asks for.

use crate::request::{PathParams, QueryParams};
use crate::{origin, page};
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use tokio::sync::oneshot;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_replay::{Notes, Outline, Viewer};
use vivarium_sim::Games;
use vivarium_sync::{PlayerId, codec};

const MAX_OPEN_REPLAYS: usize = 16;
const MAX_WAITING_REQUESTS: usize = 64;

pub struct OpenReplay {
    pub viewer: Viewer,
    pub notes: Notes,
}

type Job = (String, Box<dyn FnOnce(ServerResult<&mut OpenReplay>) + Send>);

/// Keeps open the replays that were last asked for, on a thread that ends when the last clone is dropped.
#[derive(Clone)]
pub struct ViewerCache(SyncSender<Job>);

impl ViewerCache {
    /// `open` finds a game by its id.
    pub fn start(open: impl Fn(&str) -> ServerResult<OpenReplay> + Send + 'static) -> Self {
        let (sender, jobs) = mpsc::sync_channel::<Job>(MAX_WAITING_REQUESTS);
        std::thread::spawn(move || {
            let mut recent = VecDeque::<(String, OpenReplay)>::new();
            for (id, job) in jobs {
                let known = recent.iter().position(|(other, _)| *other == id).and_then(|at| recent.remove(at));
                match known.map_or_else(|| open(&id), |(_, opened)| Ok(opened)) {
                    Ok(mut opened) => {
                        job(Ok(&mut opened));
                        recent.push_front((id, opened));
                        recent.truncate(MAX_OPEN_REPLAYS);
                    }
                    Err(refusal) => job(Err(refusal)),
                }
            }
        });
        Self(sender)
    }

    async fn with<T: Send + 'static>(
        &self,
        id: String,
        work: impl FnOnce(&mut OpenReplay) -> ServerResult<T> + Send + 'static,
    ) -> ServerResult<T> {
        let busy = || ErrorKind::Busy.because("too many people are watching replays: try again soon");
        let (sender, answer) = oneshot::channel();
        self.0.try_send((id, Box::new(|opened| drop(sender.send(opened.and_then(work)))))).map_err(|_| busy())?;
        answer.await.map_err(|_| busy())?
    }
}

pub fn routes<S: Clone + Send + Sync + 'static>(viewer_cache: ViewerCache) -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(outline)).routes(routes!(scene)).with_state(viewer_cache)
}

/// For the page alone, and may change in any release: a finished game's span, players, deaths and result.
#[utoipa::path(
    get, path = "/page/games/{game}",
    responses((status = 200, body = Object)),
)]
async fn outline(
    State(viewer_cache): State<ViewerCache>,
    PathParams(id): PathParams<String>,
) -> ServerResult<Json<Outline>> {
    viewer_cache.with(id, |opened| Ok(Json(opened.viewer.outline().clone()))).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SceneQuery {
    tick: u64,
    follow: Option<u32>,
    /// Leave out what the followed player could not see.
    #[serde(default)]
    seen: bool,
}

/// For the page alone, and may change in any release: one tick of a finished game.
#[utoipa::path(
    get, path = "/page/games/{game}/scene", params(SceneQuery),
    responses((status = 200, content_type = "application/octet-stream")),
)]
async fn scene(
    State(viewer_cache): State<ViewerCache>,
    PathParams(id): PathParams<String>,
    QueryParams(SceneQuery { tick, follow, seen }): QueryParams<SceneQuery>,
) -> ServerResult<Vec<u8>> {
    let work = move |OpenReplay { viewer, notes }: &mut OpenReplay| {
        let scene =
            viewer.scene(tick, follow.map(PlayerId), seen).map_err(|error| ErrorKind::Invalid.because(error.fault))?;
        Ok(codec::encode(&(notes.at(scene.tick), scene)))
    };
    viewer_cache.with(id, work).await
}

/// Serves the page with this one replay, and what its bots printed.
pub fn router_for_file(games: Games, file: PathBuf) -> Router {
    let open = move || Ok(OpenReplay { viewer: Viewer::open(&games, &file)?, notes: Notes::beside(&file)? });
    let viewer_cache = ViewerCache::start(move |id| match id {
        "file" => open().map_err(|error: vivarium_replay::Error| ErrorKind::Invalid.because(error)),
        _ => Err(ErrorKind::NotFound.because("this viewer has only the file that it was started with")),
    });
    let index = async |request: Request| match request.uri().query() {
        Some(query) if query.contains("game=") => page::index(request.headers().clone()).await,
        query => Redirect::temporary(format!("?game=file&{}", query.unwrap_or_default()).trim_end_matches('&'))
            .into_response(),
    };
    let router: Router = routes(viewer_cache).into();
    router.route("/", get(index)).route("/page/{file}", get(page::file)).layer(middleware::from_fn(refuse_other_names))
}

/// Another site could point a name of its own at this machine, and so read the replay through a visitor's browser.
async fn refuse_other_names(request: Request, next: Next) -> Response {
    match origin::host_of(request.headers()) {
        Some(host) if origin::is_address_or_localhost(&host) => next.run(request).await,
        _ => ErrorKind::Forbidden.because("open the viewer by its IP address, or as localhost").into_response(),
    }
}
