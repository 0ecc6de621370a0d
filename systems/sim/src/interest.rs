//! Area of interest: which sectors each player sees.

use crate::hashes::Concern;
use crate::seating::Setting;
use crate::state::Watch;
use crate::{AppState, Kind, Owner, Player, Position};
use bevy_app::App;
use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use vivarium_sync::{Malformed, PlayerId, Rect, Vec2, View};

/// The middle of a player's view. If the manifest says `follow`, and the player owns bodies, it is the middle of
/// the box round their centres. Otherwise it stays where it was, or where the game or a `Look` puts it.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Camera(pub Vec2);

/// The side of the box that a player sees round the camera. It starts as the manifest's `view`; never set it lower.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sight(pub i32);

#[derive(Component, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SeatView(pub View);

pub(crate) fn register(app: &mut App) {
    app.state::<Camera>("camera").state::<Sight>("sight").watched::<SeatView>("view", Concern::Seat);
}

/// Of a snapshot, as sectors are looked up by these.
pub(crate) fn check_views(world: &mut World) -> Result<(), Malformed> {
    let sectors = world.resource::<Setting>().sectors;
    let are_inside = world.query::<&SeatView>().iter(world).all(|view| sectors.holds(view.0));
    are_inside.then_some(()).ok_or(Malformed("a view is outside the world"))
}

/// After a reload, which may have made the world smaller. The next tick sets each view again.
pub(crate) fn fit_views(world: &mut World) {
    let sectors = world.resource::<Setting>().sectors;
    for mut view in world.query::<&mut SeatView>().iter_mut(world).filter(|view| !sectors.holds(view.0)) {
        *view = SeatView::default();
    }
}

pub(crate) fn follow_players(
    setting: Res<Setting>,
    bodies: Query<(&Owner, &Position), With<Kind>>,
    mut players: Query<(&Player, &Sight, &mut Camera, &mut SeatView)>,
    mut spans: Local<FxHashMap<PlayerId, Rect>>,
) {
    spans.clear();
    if setting.manifest.follow {
        for (owner, position) in &bodies {
            let point = Rect { min: position.0, max: position.0 };
            spans.entry(owner.0).and_modify(|span| *span = span.union(point)).or_insert(point);
        }
    }
    for (player, sight, mut camera, mut view) in &mut players {
        if let Some(span) = spans.get(&player.id) {
            camera.set_if_neq(Camera(span.centre()));
        }
        let wanted = Rect::around(camera.0, sight.0 / 2).grown(1);
        view.set_if_neq(SeatView(setting.sectors.follow(view.0, wanted)));
    }
}
