//! What one player may know, worked out from the room's components by the rules as the guide states them.

use std::collections::BTreeMap;
use vivarium_sim::{Hidden, Id, Player, Room, Team};
use vivarium_sync::fields::{read_block, write_block};
use vivarium_sync::{Body, BodyId, FieldKey, Notice, PlayerId, Role, SeenBy};

/// The bodies that have a team of their own, and those that are hidden.
pub struct Secrecy {
    teams: BTreeMap<BodyId, Team>,
    hidden: BTreeMap<BodyId, Hidden>,
}

pub fn of_bodies(room: &Room) -> Secrecy {
    let world = room.world();
    let mut teams = world.try_query::<(&Id, &Team)>().expect("every room has teams");
    let mut hidden = world.try_query::<(&Id, &Hidden)>().expect("every room can hide bodies");
    Secrecy {
        teams: teams.iter(world).map(|(id, team)| ((*id).into(), *team)).collect(),
        hidden: hidden.iter(world).map(|(id, hidden)| ((*id).into(), hidden.clone())).collect(),
    }
}

pub struct Viewer<'a> {
    room: &'a Room,
    secrecy: &'a Secrecy,
    player: PlayerId,
    is_spectator: bool,
}

impl<'a> Viewer<'a> {
    pub fn of(room: &'a Room, player: PlayerId, secrecy: &'a Secrecy) -> Self {
        let is_spectator = room.seat::<Player>(player).is_none_or(|player| player.role == Role::Spectator);
        Self { room, secrecy, player, is_spectator }
    }

    fn team(&self) -> Option<Team> {
        self.room.seat(self.player).copied().filter(|_| !self.is_spectator)
    }

    fn may_see(&self, seen_by: SeenBy, is_own: bool, team: Option<Team>) -> bool {
        is_own || seen_by == SeenBy::All || seen_by == SeenBy::Team && team.is_some() && team == self.team()
    }

    /// The body with only the fields that this player may see, unless it is hidden from them.
    pub fn share_of(&self, body: &Body) -> Option<Body> {
        let is_own = body.owner == Some(self.player) && !self.is_spectator;
        if let Some(hidden) = self.secrecy.hidden.get(&body.id) {
            let is_shown = hidden.is_shown_to(self.player) || self.team().is_some_and(|team| hidden.is_shown_to(team));
            (is_own || is_shown && !self.is_spectator).then_some(())?;
        }
        let mut share = body.clone();
        let declared = self.room.manifest().fields_of_kind(body.kind);
        if let Some(data) = body.data.as_ref().filter(|_| !declared.is_empty()) {
            let team = self.secrecy.teams.get(&body.id).or_else(|| self.room.seat(body.owner?)).copied();
            let (values, rest) = read_block(declared, data).expect("the room has encoded it");
            let values = values
                .into_iter()
                .zip(declared)
                .map(|(value, field)| value.filter(|_| self.may_see(field.seen_by, is_own, team)));
            share.data = write_block(values, Some(rest).filter(|rest| !rest.is_empty()));
        }
        Some(share)
    }

    /// Checks the fields of the room and of seats that a mirror `held`. One that is behind may have old values, and old teams'.
    pub fn check_fields(&self, held: &[Notice], is_behind: bool) -> Result<(), String> {
        let manifest = self.room.manifest();
        if held.is_empty() && manifest.seat_fields.is_empty() && manifest.room_fields.is_empty() {
            return Ok(());
        }
        let key_of = |notice: &Notice| if let Notice::Field { key, .. } = notice { Some(*key) } else { None };
        let field =
            |key: FieldKey| manifest.fields_of(key.player).get(usize::from(key.field)).ok_or("a field is not declared");
        let is_own = |key: FieldKey| key.player.is_none_or(|player| player == self.player);
        let team_of = |key: FieldKey| self.room.seat::<Team>(key.player?).copied();
        let truth = self.room.fields();
        for (notice, key) in held.iter().filter_map(|notice| Some((notice, key_of(notice)?))) {
            let field = field(key)?;
            let team = if is_behind { key.team.map(|team| Team(team.0)) } else { team_of(key) };
            if !self.may_see(field.seen_by, is_own(key), team) {
                return Err(format!("the mirror has the secret `{}` of {:?}", field.name, key.player));
            }
            if !is_behind && !truth.contains(notice) {
                return Err(format!("the field `{}` of {:?} differs", field.name, key.player));
            }
        }
        for (notice, key) in truth.iter().filter(|_| !is_behind).filter_map(|notice| Some((notice, key_of(notice)?))) {
            let field = field(key)?;
            let is_owed =
                is_own(key) || field.seen_by == SeenBy::Team && self.may_see(field.seen_by, false, team_of(key));
            if is_owed && !held.contains(notice) {
                return Err(format!("the mirror lacks the field `{}` of {:?}", field.name, key.player));
            }
        }
        Ok(())
    }
}
