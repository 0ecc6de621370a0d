use crate::Events;
use crate::state::{Part, Watch, hash_value};
use bevy_app::App;
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{Audience, Finish, Notice, NoticeKey, PlayerId, Score};

/// The rows that [`Notices::set_scores`] keeps.
const MAX_SCORES: usize = 10;

/// The room's state that has no position. Setting a notice to the value it has costs no bytes.
#[derive(Resource, Default)]
pub struct Notices {
    all: BTreeMap<NoticeKey, Notice>,
    hash: u64,
    pub(crate) changed: Vec<NoticeKey>,
    /// True once a contest has been ended from outside the game, which can then give no other result.
    pub(crate) is_result_final: bool,
}

fn hash(notice: &Notice) -> u64 {
    hash_value(0, notice, &mut Vec::new())
}

impl Notices {
    pub fn get(&self, key: NoticeKey) -> Option<&Notice> {
        self.all.get(&key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Notice> {
        self.all.values()
    }

    /// Every notice but the names.
    pub(crate) fn unnamed(&self) -> impl Iterator<Item = &Notice> {
        self.all.range(NoticeKey::Scores..).map(|(_, notice)| notice)
    }

    /// How the game ended, once it has.
    pub fn result(&self) -> Option<&Finish> {
        match self.get(NoticeKey::Result)? {
            Notice::Result(finish) => Some(finish),
            _ => None,
        }
    }

    /// Ends the game. The room goes on ticking for a little, so that everyone learns of it. It does nothing once a
    /// [contest](crate::Contest) has ended at its limit.
    pub fn finish(&mut self, events: &mut Events, finish: Finish) {
        if self.is_result_final {
            return;
        }
        events.send(Audience::Nobody, vivarium_sync::Event::Result(finish.clone()));
        self.set(Notice::Result(finish));
    }

    /// Shows the best ten of these, in any order. Of two with equal points, the earlier player is first.
    pub fn set_scores(&mut self, scores: impl IntoIterator<Item = (PlayerId, i64)>) {
        let mut rows = Vec::from_iter(scores.into_iter().map(|(player, points)| Score { player, points }));
        rows.sort_unstable_by_key(|row| (std::cmp::Reverse(row.points), row.player));
        rows.truncate(MAX_SCORES);
        self.set(Notice::Scores(rows));
    }

    /// # Panics
    /// If it is a [`Notice::Field`]. The room makes those from the fields that the game declares.
    pub fn set(&mut self, notice: Notice) {
        assert!(!matches!(notice, Notice::Field { .. }), "a field is set through its component or its resource");
        let key = notice.key();
        if self.get(key) != Some(&notice) {
            self.remove(key);
            self.hash = self.hash.wrapping_add(hash(&notice));
            self.all.insert(key, notice);
            self.changed.push(key);
        }
    }

    pub fn remove(&mut self, key: NoticeKey) {
        if let Some(old) = self.all.remove(&key) {
            self.hash = self.hash.wrapping_sub(hash(&old));
            self.changed.push(key);
        }
    }
}

pub(crate) fn register(app: &mut App) {
    let component = app.world_mut().register_component::<Notices>();
    app.init_resource::<Notices>().part(Part {
        name: "notices",
        component,
        hash: Some(|world, _| world.resource::<Notices>().hash),
        hash_afresh: |world, _| world.resource::<Notices>().iter().map(hash).fold(0, u64::wrapping_add),
        save: |world| codec::encode(&world.resource::<Notices>().iter().collect::<Vec<_>>()),
        load: |world, _, bytes| {
            let mut notices = Notices::default();
            codec::decode::<Vec<Notice>, LARGE>(bytes)?.into_iter().for_each(|notice| notices.set(notice));
            world.insert_resource(notices);
            Ok(())
        },
    });
}
