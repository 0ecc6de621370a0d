//! What there is to show of a room at one moment, whether it comes from a mirror or from a replay.

use crate::{Body, Fields, Finish, Manifest, Notice, Panel, PlayerId, Rect, Score, Seat, Tick, Vec2};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scene {
    pub manifest: Arc<Manifest>,
    pub tick: Tick,
    /// Whose view it is, if anyone's.
    pub me: Option<(PlayerId, Seat)>,
    /// In a replay that follows a player: where that player's camera was.
    pub camera: Option<Vec2>,
    /// The part of the world that is known.
    pub area: Rect,
    /// In order of id.
    pub bodies: Vec<Body>,
    /// Of those who own one of the bodies, or are in the scores, the result or the seat.
    pub names: BTreeMap<PlayerId, String>,
    /// Best first.
    pub scores: Vec<Score>,
    /// Whose each colour number of a bitmap is.
    pub colours: Vec<(PlayerId, u8)>,
    pub status: Vec<(String, i64)>,
    pub result: Option<Finish>,
    /// The tick at which others' bodies are shown, which is what animations count by. In live play it lags `tick` a little.
    pub shown_tick: Tick,
    /// The fields of the room and of seats, encoded.
    fields: Vec<Notice>,
}

impl Scene {
    /// The whole world, as nobody's view. `bodies` are in order of id.
    pub fn new<'a>(
        manifest: Arc<Manifest>,
        tick: Tick,
        bodies: Vec<Body>,
        notices: impl IntoIterator<Item = &'a Notice>,
    ) -> Self {
        let area = Rect { min: Vec2::ZERO, max: manifest.world - Vec2::splat(1) };
        let (names, scores, colours, status) = Default::default();
        let mut scene = Self {
            manifest,
            tick,
            me: None,
            camera: None,
            area,
            bodies,
            names,
            scores,
            colours,
            status,
            result: None,
            shown_tick: tick,
            fields: Vec::new(),
        };
        let mut names = Vec::new();
        for notice in notices {
            match notice {
                Notice::Name { player, name } => names.push((*player, name)),
                Notice::Scores(scores) => scene.scores.clone_from(scores),
                Notice::Colours(colours) => scene.colours.clone_from(colours),
                Notice::Status(status) => scene.status.clone_from(status),
                Notice::Result(finish) => scene.result = Some(finish.clone()),
                Notice::Field { .. } => scene.fields.push(notice.clone()),
                Notice::Game { .. } => {}
            }
        }
        let wanted = scene.mentioned();
        names.retain(|(player, _)| wanted.binary_search(player).is_ok());
        scene.names = names.into_iter().map(|(player, name)| (player, name.clone())).collect();
        scene
    }

    /// In order, once each.
    fn mentioned(&self) -> Vec<PlayerId> {
        let mut players = Vec::new();
        for body in &self.bodies {
            players.extend(body.players(&self.manifest));
        }
        for field in &self.fields {
            field.find_players(&self.manifest, &mut players);
        }
        players.extend(self.scores.iter().map(|score| score.player));
        players.extend(self.result.iter().flat_map(|finish| &finish.winners));
        players.extend(self.me.iter().flat_map(|(_, seat)| self.manifest.players_in(seat)));
        players.sort_unstable();
        players.dedup();
        players
    }

    /// Names those who have no name yet: whom the seat mentions, and who have left but still own a body or have won.
    #[doc(hidden)]
    pub fn recall_names<'a>(&mut self, name_of: impl Fn(PlayerId) -> Option<&'a str>) {
        for player in self.mentioned() {
            if let Some(name) = name_of(player) {
                self.names.entry(player).or_insert_with(|| name.into());
            }
        }
    }

    pub fn room_fields(&self) -> Fields {
        self.manifest.read_fields(None, &self.fields)
    }

    /// The fields of a player's seat that are known.
    pub fn seat_fields(&self, player: PlayerId) -> Fields {
        self.manifest.read_fields(Some(player), &self.fields)
    }

    /// The panel of the player whose view it is, if there is one.
    pub fn panel(&self) -> Option<Panel> {
        Panel::of(&self.seat_fields(self.player()?))
    }

    pub fn player(&self) -> Option<PlayerId> {
        self.me.as_ref().map(|(player, _)| *player)
    }

    /// Whether this is the view of someone who plays now, and not of a spectator or in a replay.
    pub fn is_playing(&self) -> bool {
        let is_player = self.me.as_ref().is_some_and(|(_, seat)| seat.role.is_person_playing());
        is_player && self.camera.is_none() && self.result.is_none()
    }

    /// The bodies of the player whose view it is.
    pub fn own_bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.iter().filter(|body| body.owner.is_some() && body.owner == self.player())
    }
}
