//! Short effects, such as a puff of smoke. Each is a body, so that it is sent, hidden, recorded and drawn as any other is.

use crate::seating::Setting;
use crate::{AppState, Data, FixedTick, Kind, Now, questions};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sync::{Manifest, Tick};

/// On a body whose kind is [an effect](vivarium_sync::KindStyle::as_effect). The room despawns it when its time is over.
#[derive(Component, Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Effect {
    began: Option<Tick>,
}

fn age(now: Res<Now>, setting: Res<Setting>, mut effects: Query<(Entity, &Kind, &mut Effect)>, mut commands: Commands) {
    for (entity, kind, mut effect) in &mut effects {
        let ticks = setting.manifest.kinds.get(usize::from(kind.0)).and_then(|style| style.effect_ticks).unwrap_or(1);
        match effect.began {
            Some(began) if now.0 >= began.saturating_add(ticks.into()) => commands.entity(entity).despawn(),
            Some(_) => {}
            None => {
                effect.began = Some(now.0);
                commands.entity(entity).insert(Data((now.0 as u16).to_le_bytes().into()));
            }
        }
    }
}

pub(crate) fn register(app: &mut App, manifest: &Manifest) {
    if manifest.kinds.iter().any(|kind| kind.effect_ticks.is_some()) {
        app.state::<Effect>("vivarium: effect").add_systems(FixedTick, age.after(questions::ask));
    }
}
