//! A picture of each game for the lobby. It is of a room made for the purpose, so it gives nothing away.

use crate::request::PathParams;
use crate::{Api, ApiState};
use anyhow::Context;
use axum::http::header;
use axum::response::IntoResponse;
use bytes::Bytes;
use std::collections::HashMap;
use tokio::sync::Mutex;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult};
use vivarium_bots::{Bot, house_bots_for};
use vivarium_draw::{Art, Gesture, Stage};
use vivarium_picture::Size;
use vivarium_sim::{Entry, Room, RoomSpec};
use vivarium_sync::{PlayerId, Role, UserId};

const SIZE: Size = Size { width: 640, height: 400 };
const TICKS_PLAYED: u32 = 300;
/// A game of turns is played for fewer ticks, as it could otherwise end.
const TICKS_OF_TURNS: u32 = 60;

/// The pictures by room name, each with the number of its game's release. Each is made once, and only one is made at a time.
#[derive(Default)]
pub struct Previews(Mutex<HashMap<String, (Option<u64>, Bytes)>>);

/// For the page alone, and may change in any release: what a room of the configuration looks like.
#[utoipa::path(
    get, path = "/page/previews/{room}",
    responses((status = 200, content_type = "image/png")),
)]
pub async fn preview(api: ApiState, PathParams(room): PathParams<String>) -> ServerResult<impl IntoResponse> {
    let catalog = api.catalog.get();
    let release = catalog.scripted_rules(&room).map(|(_, release)| release.number);
    let spec = catalog.config.rooms.get(&room).and_then(|room| room.spec.clone());
    let spec = spec.ok_or_else(Refusal::no_such_room)?;
    // On a task of its own, a picture is finished and kept even if whoever asked for it goes away.
    let made = tokio::task::spawn_blocking(move || {
        let mut pictures = api.previews.0.blocking_lock();
        if pictures.get(&room).is_none_or(|(drawn, _)| *drawn != release) {
            pictures.insert(room.clone(), (release, picture(&api, RoomSpec { seed: 1, ..spec })?.into()));
        }
        anyhow::Ok(pictures[&room].1.clone())
    });
    let picture = made.await.map_err(Into::into).flatten().map_err(|why| ErrorKind::Failed.because(why))?;
    let caching = if release.is_some() { "no-cache" } else { "max-age=600" };
    Ok(([(header::CONTENT_TYPE, "image/png"), (header::CACHE_CONTROL, caching)], picture))
}

/// Two of the game's best house bot play for a while. With none, two players stand idle.
fn picture(api: &Api, spec: RoomSpec) -> anyhow::Result<Vec<u8>> {
    let mut room = Room::new(&api.catalog.get().games, &spec, None)?;
    let name = house_bots_for(&spec.game).last();
    let program = name.and_then(|name| api.bots.house(name)).transpose()?;
    let mut bots = [1, 2].map(|seed| program.as_ref().map(|program| program.instance(seed)));
    let join = |user| Entry::Join { user: UserId(user), name: name.unwrap_or("player").into(), role: Role::Bot };
    let mut entries = vec![join(1), join(2)];
    let mut number = 0;
    for _ in 0..if room.manifest().controls.turns { TICKS_OF_TURNS } else { TICKS_PLAYED } {
        for player in room.step(&std::mem::take(&mut entries))?.questions {
            let Some(Some(bot)) = bots.get_mut(player.0 as usize - 1) else { continue };
            for input in bot.ask(&room.perception(player).context("a bot has no seat")?).inputs.unwrap_or_default() {
                number += 1;
                entries.push(Entry::Input { player, number, input });
            }
        }
    }
    let mut scene = room.scene(Some(PlayerId(1)), false);
    let mut stage = Stage::default();
    let mut art = Art::default();
    art.load(&scene.manifest, |id| api.catalog.art(id));
    scene.names.clear();
    let screen = [SIZE.width, SIZE.height].map(f32::from);
    stage.frame(&scene, &art, screen, 0.0);
    // Small things need a closer look, and a board should fill the picture.
    if !scene.manifest.controls.turns {
        stage.take(&scene, Gesture::Zoom { at: screen.map(|side| side / 2.0), factor: 1.75 });
    }
    vivarium_picture::png(&stage.frame(&scene, &art, screen, 0.0), SIZE)
}
