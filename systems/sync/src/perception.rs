//! What a bot is told: all that a client in its seat would have, and no more.

use crate::{Body, Manifest, Notice, PlayerId, Rect, Seat, SectorGrid, Tick, View};
use std::sync::Arc;

/// One player's knowledge at one tick.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Perception {
    pub manifest: Arc<Manifest>,
    pub tick: Tick,
    pub player: PlayerId,
    pub seat: Seat,
    /// The part of the world that is in view.
    pub area: Rect,
    /// Each body in view, once, in no order.
    pub bodies: Vec<Body>,
    /// Every notice but the names, of which a large room has too many to repeat. Of the fields of seats it has the player's own,
    /// those for the team, and those for all of the players whose bodies are in view.
    pub notices: Vec<Notice>,
}

impl Perception {
    /// What `view` covers of the world.
    pub fn area_of(manifest: &Manifest, grid: &SectorGrid, view: View) -> Rect {
        let end = grid.corner((view.right + 1, view.bottom + 1)).min(manifest.world);
        Rect { min: grid.corner((view.left, view.top)), max: end - crate::Vec2::splat(1) }
    }
}
