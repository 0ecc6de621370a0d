//! Teams, and what only some players are sent. A body is split into copies: one for everyone, unless it is hidden, and one
//! for each team or player who sees more of it.

use crate::fields::Encoded;
use crate::hashes::Concern;
use crate::schedule::{Encoding, Publish};
use crate::seating::Setting;
use crate::state::Watch;
use crate::touched::Touched;
use crate::{AppState, Owner, Player, Players};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use vivarium_sync::fields::write_block;
use vivarium_sync::{Body, Manifest, PlayerId, SeenBy, Seer, TeamId};

/// The most teams and players that one hidden body can name.
pub const MAX_SEERS: usize = 256;

/// On a seat: its player's team. On a body: the team that is sent its fields for a team, in place of its owner's.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Team(pub u16);

impl From<Team> for Seer {
    fn from(team: Team) -> Self {
        Self::Team(TeamId(team.0))
    }
}

/// On a body: it is sent only to its owner, and to the teams and players that are named here.
#[derive(Component, Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden(BTreeSet<Seer>);

impl Hidden {
    /// Hidden from all but these, which are [`Team`]s or `PlayerId`s.
    pub fn except_from(seers: impl IntoIterator<Item = impl Into<Seer>>) -> Self {
        Self(seers.into_iter().map(Into::into).collect())
    }

    pub fn show_to(&mut self, seer: impl Into<Seer>) {
        self.0.insert(seer.into());
    }

    pub fn hide_from(&mut self, seer: impl Into<Seer>) {
        self.0.remove(&seer.into());
    }

    pub fn is_shown_to(&self, seer: impl Into<Seer>) -> bool {
        self.0.contains(&seer.into())
    }

    /// True if a player with these layers is sent the body.
    pub(crate) fn lets_see(&self, owner: Option<PlayerId>, layers: [Option<Seer>; 2]) -> bool {
        layers.into_iter().flatten().any(|seer| self.0.contains(&seer) || Some(seer) == owner.map(Seer::Player))
    }
}

/// A body, with all that decides who sees how much of it.
pub(crate) struct Whole<'a> {
    /// Its data is only the bytes of its [`Data`](crate::Data).
    pub body: Body,
    pub values: &'a [Option<Vec<u8>>],
    pub team: Option<Team>,
    pub hidden: Option<&'a Hidden>,
}

impl<'a> Whole<'a> {
    pub fn of(world: &'a World, entity: Entity, body: Body) -> Self {
        let owners_seat = || world.resource::<Players>().entity(body.owner?);
        Self {
            values: world.resource::<Encoded>().bodies.get(&entity).map_or(&[], Vec::as_slice),
            team: world.get::<Team>(entity).or_else(|| world.get(owners_seat()?)).copied(),
            hidden: world.get(entity),
            body,
        }
    }

    /// The body with those of its fields that are `wanted`. Its own bytes go with the fields for all.
    pub fn with_fields(&self, manifest: &Manifest, wanted: &[SeenBy]) -> Body {
        let mut body = self.body.clone();
        body.data = body.data.filter(|_| wanted.contains(&SeenBy::All));
        let fields = manifest.fields_of_kind(body.kind);
        if !fields.is_empty() {
            let value =
                |index: usize| self.values.get(index)?.as_deref().filter(|_| wanted.contains(&fields[index].seen_by));
            body.data = write_block((0..fields.len()).map(value), body.data.as_deref());
        }
        body
    }

    /// What a player with these layers has of the body, once those are merged.
    pub fn as_seen(&self, manifest: &Manifest, layers: [Option<Seer>; 2]) -> Option<Body> {
        let is_among = |seer: Option<Seer>| seer.is_some() && layers.contains(&seer);
        let wanted: &[SeenBy] = match (is_among(self.body.owner.map(Seer::Player)), is_among(self.team.map(Seer::from)))
        {
            (true, _) => &[SeenBy::All, SeenBy::Team, SeenBy::Owner],
            (_, true) => &[SeenBy::All, SeenBy::Team],
            _ => &[SeenBy::All],
        };
        self.hidden
            .is_none_or(|hidden| hidden.lets_see(self.body.owner, layers))
            .then(|| self.with_fields(manifest, wanted))
    }

    /// The public copy and the secret ones.
    ///
    /// # Panics
    /// If the body is shown to more than [`MAX_SEERS`].
    pub fn split(
        &self,
        manifest: &Manifest,
        team_of: impl Fn(PlayerId) -> Option<Team>,
    ) -> (Option<Body>, Vec<(Seer, Body)>) {
        let team = self.team.map(Seer::from);
        let owner = self.body.owner.map(Seer::Player);
        let mut copies = Vec::new();
        let mut add = |seer: Option<Seer>, wanted: &[SeenBy]| {
            let Some(seer) = seer.filter(|_| !wanted.is_empty()) else { return };
            let copy = self.with_fields(manifest, wanted);
            if copy.data.is_some() || wanted.contains(&SeenBy::All) {
                copies.push((seer, copy));
            }
        };
        let Some(hidden) = self.hidden else {
            if manifest
                .body_fields
                .iter()
                .zip(self.values)
                .any(|(field, value)| field.seen_by != SeenBy::All && value.is_some())
            {
                add(team, &[SeenBy::Team]);
                let is_in_team = team.is_some() && self.body.owner.and_then(&team_of) == self.team;
                add(owner, if is_in_team { &[SeenBy::Owner] } else { &[SeenBy::Team, SeenBy::Owner] });
            }
            return (Some(self.with_fields(manifest, &[SeenBy::All])), copies);
        };
        assert!(hidden.0.len() <= MAX_SEERS, "a hidden body is shown to more than {MAX_SEERS} teams and players");
        for &seer in hidden.0.iter().filter(|seer| Some(**seer) != owner) {
            let seers_team = match seer {
                Seer::Team(team) => Some(Team(team.0)),
                Seer::Player(player) => team_of(player),
            };
            let is_in_team = team.is_some() && seers_team == self.team;
            add(Some(seer), if is_in_team { &[SeenBy::All, SeenBy::Team] } else { &[SeenBy::All] });
        }
        add(owner, &[SeenBy::All, SeenBy::Team, SeenBy::Owner]);
        (None, copies)
    }
}

/// A change of team changes who is sent what, although no field has changed.
fn follow_teams(
    setting: Res<Setting>,
    mut touched: ResMut<Touched>,
    mut encoded: ResMut<Encoded>,
    changed: Query<Entity, Changed<Team>>,
    mut removed: RemovedComponents<Team>,
    seats: Query<Has<Player>>,
    dependent: Query<Entity, Or<(With<Owner>, With<Hidden>)>>,
) {
    let mut has_seat_changed = false;
    for entity in changed.iter().chain(removed.read()) {
        match seats.get(entity) {
            Ok(false) => touched.bodies.note_change(entity),
            Ok(true) => {
                touched.seats.note_change(entity);
                encoded.changed.extend((0..setting.manifest.seat_fields.len()).map(|index| (Some(entity), index)));
                has_seat_changed = true;
            }
            // It may have been a seat.
            Err(_) => has_seat_changed = true,
        }
    }
    for body in dependent.iter().filter(|_| has_seat_changed) {
        touched.bodies.note_change(body);
    }
}

pub(crate) fn register(app: &mut App) {
    app.init_resource::<Encoded>()
        .state::<Team>("vivarium: team")
        .watched::<Hidden>("vivarium: hidden", Concern::Body)
        .add_systems(Publish, follow_teams.in_set(Encoding));
}
