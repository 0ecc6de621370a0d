//! What the directory knows of scripted games: their rooms' plans under each version, and how the rooms have fared.

use super::{Directory, Family};
use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use vivarium_api::{GameKind, ScriptError};
use vivarium_base::lock;
use vivarium_bus::center::RoomRoute;
use vivarium_scene::{RoomCatalog, ScriptStatus};

/// The most errors that are kept for one game.
const MAX_ERRORS: usize = 20;

/// An open room of a scripted game.
pub struct ScriptedRoom {
    pub route: RoomRoute,
    pub family: String,
    pub is_rated: bool,
    /// The rules that it has over those of its family, as TOML.
    pub own_rules: String,
    pub status: Option<ScriptStatus>,
}

impl Directory {
    /// Takes the plans of the scripted games, and opens their rooms that are new. Returns the open rooms that those
    /// games no longer have, which are to be told to close.
    pub fn follow(&self, catalog: &RoomCatalog) -> Vec<RoomRoute> {
        let state = &mut *lock(&self.0);
        let is_scripted = |game: &str| catalog.scripted.contains_key(game);
        state
            .families
            .retain(|name, family| !is_scripted(&family.plan.spec.game) || catalog.scripted_rules(name).is_some());
        for plan in catalog.plans.iter().filter(|plan| is_scripted(&plan.spec.game)) {
            if let Some(family) = state.families.get_mut(&plan.name) {
                family.plan = plan.clone();
            } else if !state.rooms.contains_key(&plan.name) {
                let family = Family { plan: plan.clone(), filling: VecDeque::new(), made: 0, is_closed: false };
                state.families.insert(plan.name.clone(), family);
                if !plan.on_demand {
                    let id = state.platform.random_number();
                    state.launch(plan.clone(), id);
                }
            }
        }
        let mut removed = Vec::new();
        // Many instances have the same rules, which take a while to resolve.
        let mut resolved = HashMap::new();
        for room in state.rooms.values_mut().filter(|room| is_scripted(&room.plan.spec.game)) {
            match state.families.get(&room.plan.family) {
                Some(family) => {
                    let own = room.plan.own_rules().to_owned();
                    let rules = resolved.entry((room.plan.family.clone(), own));
                    let rules = rules.or_insert_with(|| room.plan.rules_under(&catalog.games, &family.plan.spec));
                    room.plan.spec.rules.clone_from(rules);
                }
                None => removed.push(room.route.clone()),
            }
        }
        removed
    }

    /// The open rooms of a game: first those that last, and then the fullest.
    pub fn rooms_of(&self, game: &str) -> Vec<ScriptedRoom> {
        let state = lock(&self.0);
        let mut rooms = Vec::from_iter(state.rooms.values().filter(|room| room.plan.spec.game == game));
        rooms.sort_by_key(|room| (room.plan.on_demand, Reverse(room.seated.len())));
        Vec::from_iter(rooms.into_iter().map(|room| ScriptedRoom {
            route: room.route.clone(),
            family: room.plan.family.to_string(),
            is_rated: room.plan.pairing().is_some_and(|pairing| pairing.kind == GameKind::Match),
            own_rules: room.plan.own_rules().into(),
            status: room.script.clone(),
        }))
    }

    pub fn script_errors(&self, game: &str) -> Vec<ScriptError> {
        lock(&self.0).script_errors.get(game).into_iter().flatten().cloned().collect()
    }

    /// An error that has come before moves to the front.
    pub(super) fn keep_errors(&self, room: &str, errors: Vec<ScriptError>) {
        for error in errors {
            let state = &mut *lock(&self.0);
            let Some(room) = state.rooms.get(room) else { return };
            let kept = state.script_errors.entry(room.plan.spec.game.clone()).or_default();
            kept.retain(|other| other.message != error.message);
            kept.push_front(ScriptError { at: state.platform.wall_time().as_secs(), ..error });
            kept.truncate(MAX_ERRORS);
        }
    }
}
