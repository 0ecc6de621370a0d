use crate::{PlayerId, Rect, Vec2};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

/// The most game bytes that one body can carry.
pub const MAX_BODY_DATA_BYTES: usize = 64 * 1024;

/// Names a body. Never reused within a room.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BodyId(pub u64);

impl fmt::Display for BodyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A thing with a place in the world, as one viewer has it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Body {
    pub id: BodyId,
    /// An index into the manifest's kinds.
    pub kind: u8,
    pub owner: Option<PlayerId>,
    /// The centre.
    pub position: Vec2,
    /// The step it takes each tick.
    pub velocity: Vec2,
    /// A disc's radius, or half a square's side.
    pub size: i32,
    /// Another body, such as a snake's next segment.
    pub link: Option<BodyId>,
    /// Its [`fields`](Self::fields), encoded, and then any bytes of the game's own; at most [`MAX_BODY_DATA_BYTES`] in all.
    pub data: Option<Arc<[u8]>>,
}

impl Body {
    /// A body at rest that nobody owns.
    pub fn new(id: BodyId, kind: u8, position: Vec2, size: i32) -> Self {
        Self { id, kind, position, size, ..Self::default() }
    }

    /// The box that decides which sectors list this body.
    #[inline]
    pub fn bounds(&self) -> Rect {
        Rect::around(self.position, self.size)
    }

    #[inline]
    pub(crate) fn moves(&self) -> bool {
        self.velocity != Vec2::ZERO
    }

    /// Whether this is `old` a tick later, with no change but to its velocity, if any.
    #[inline]
    pub(crate) fn only_turns_from(&self, old: &Self) -> bool {
        self.position == old.position + self.velocity && self.has_the_looks_of(old)
    }

    /// Whether the two differ at most in id, position and velocity.
    #[inline]
    pub(crate) fn has_the_looks_of(&self, old: &Self) -> bool {
        (self.size, self.kind, self.owner, self.link) == (old.size, old.kind, old.owner, old.link)
            && self.data == old.data
    }

    /// This body after `ticks` on its straight line.
    pub fn advanced(&self, ticks: u64) -> Self {
        Self { position: self.position.advanced(self.velocity, ticks), ..self.clone() }
    }
}
