//! The progress of the characters that are in use. Rooms read it and change it here, and only what changed is written.
//!
//! A character can have seats in two rooms of one game, while one waits out its grace time. The later visit counts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use tokio::sync::Notify;
use vivarium_base::error::ServerResult;
use vivarium_base::lock;
use vivarium_sim::{Progress, Save};
use vivarium_store::{Change, Store};

/// Named numbers, by game.
pub type Values = BTreeMap<String, BTreeMap<String, i64>>;

#[derive(Default)]
struct Cached {
    /// Newer than the store's. Until it `is_whole`, only those that a room has sent.
    values: Values,
    is_whole: bool,
    /// By game and name.
    unwritten: BTreeSet<(String, String)>,
    has_left: bool,
    /// Since the cache was last tidied.
    was_used: bool,
}

impl Cached {
    fn visits(&self, game: &str) -> i64 {
        self.values.get(game).and_then(|values| values.get(Progress::VISITS)).copied().unwrap_or_default()
    }

    fn merge(&mut self, stored: Vec<Change>) {
        for Change { game, value, .. } in stored.iter().filter(|it| it.name == Progress::VISITS) {
            if *value > self.visits(game) {
                self.values.remove(game);
                self.unwritten.retain(|(other, _)| other != game);
            }
        }
        for Change { game, name, value, .. } in stored {
            self.values.entry(game).or_default().entry(name).or_insert(value);
        }
    }
}

#[derive(Default)]
pub struct Characters {
    cache: Mutex<HashMap<u64, Cached>>,
    /// Rung when a player leaves a room, and when a character is wanted that is not loaded.
    pub(super) bell: Notify,
}

impl Characters {
    /// Reads the store, unless that has been done.
    pub async fn load(&self, store: &Store, character: u64) -> ServerResult<Values> {
        let with = |stored: Option<Vec<Change>>| {
            let mut cache = lock(&self.cache);
            let cached = cache.entry(character).or_default();
            (cached.was_used, cached.is_whole) = (true, cached.is_whole || stored.is_some());
            cached.merge(stored.unwrap_or_default());
            cached.is_whole.then(|| cached.values.clone())
        };
        match with(None) {
            Some(values) => Ok(values),
            None => Ok(with(Some(store.progress(character).await?)).unwrap_or_default()),
        }
    }

    /// `None` unless it is loaded, as starting from nothing would overwrite what is stored. It is then loaded soon.
    pub fn progress(&self, character: u64, game: &str) -> Option<Progress> {
        let mut cache = lock(&self.cache);
        let cached = cache.entry(character).or_default();
        if !cached.is_whole {
            self.bell.notify_one();
            return None;
        }
        Some(Progress { character, values: cached.values.get(game).cloned().unwrap_or_default() })
    }

    pub fn take(&self, game: &str, saves: Vec<Save>) {
        for Save { progress, has_left } in saves {
            let mut cache = lock(&self.cache);
            let cached = cache.entry(progress.character).or_default();
            if progress.get(Progress::VISITS) < cached.visits(game) {
                continue;
            }
            let values = cached.values.entry(game.into()).or_default();
            for (name, value) in progress.values {
                if values.insert(name.clone(), value) != Some(value) {
                    cached.unwritten.insert((game.into(), name));
                }
            }
            if has_left {
                cached.has_left = true;
                self.bell.notify_one();
            }
        }
    }

    /// Writes what has changed: of all, or of those who have left a room. If that fails, it is written next time.
    pub(super) async fn write(&self, store: &Store, of_all: bool) {
        let is_partial = |(id, it): (&u64, &Cached)| (!it.is_whole).then_some(*id);
        let partial: Vec<u64> = lock(&self.cache).iter().filter_map(is_partial).collect();
        for character in partial {
            drop(self.load(store, character).await);
        }
        let mut changes = Vec::new();
        for (&character, cached) in
            lock(&self.cache).iter_mut().filter(|(_, it)| it.is_whole && (of_all || it.has_left))
        {
            cached.has_left = false;
            let change = |(game, name): &(String, String)| Change {
                character,
                game: game.clone(),
                name: name.clone(),
                value: cached.values[game][name],
            };
            changes.extend(cached.unwritten.iter().map(change));
        }
        if changes.is_empty() || store.save_progress(&changes).await.is_err() {
            return;
        }
        let mut cache = lock(&self.cache);
        for Change { character, game, name, value } in changes {
            if let Some(cached) = cache.get_mut(&character).filter(|cached| cached.values[&game][&name] == value) {
                cached.unwritten.remove(&(game, name));
            }
        }
    }

    pub(super) fn tidy(&self, in_use: &HashSet<u64>) {
        lock(&self.cache)
            .retain(|id, it| std::mem::take(&mut it.was_used) || !it.unwritten.is_empty() || in_use.contains(id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium_base::names::Name;
    use vivarium_store::NewAccount;
    use vivarium_sync::UserId;

    #[tokio::test]
    async fn only_what_changed_is_written_and_a_departure_writes_that_character_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (store, cache) = (Store::open(folder.path()).await.unwrap(), Characters::default());
        let name = |text| Name::new(text).unwrap();
        store.enrol(&[NewAccount { id: UserId(7), name: name("ada"), hash: String::new() }], None).await.unwrap();
        let one = store.create_character(UserId(7), name("one")).await.unwrap().id;
        let two = store.create_character(UserId(7), name("two")).await.unwrap().id;
        let play = |character, kills, has_left| {
            let values = [("visits".into(), 1), ("kills".into(), kills)].into();
            cache.take("balls", vec![Save { progress: Progress { character, values }, has_left }]);
        };
        let stored = async |id| Vec::from_iter(store.progress(id).await.unwrap().into_iter().map(|it| it.value));

        play(one, 5, true);
        play(two, 6, false);
        cache.write(&store, false).await;
        assert_eq!((stored(one).await, stored(two).await), (vec![5, 1], vec![]));

        // This would be overwritten if the visits were written again.
        let mark = Change { character: one, game: "balls".into(), name: "visits".into(), value: 99 };
        store.save_progress(&[mark]).await.unwrap();
        play(one, 8, false);
        cache.tidy(&HashSet::new());
        cache.write(&store, true).await;
        assert_eq!((stored(one).await, stored(two).await), (vec![8, 99], vec![6, 1]));
        cache.tidy(&[two].into());
        assert_eq!(Vec::from_iter(lock(&cache.cache).keys()), [&two]);

        // A seat of an earlier visit, as in a room that is resumed, changes nothing: unloaded, or loaded.
        for _ in 0..2 {
            play(one, 2, true);
            cache.write(&store, true).await;
            assert_eq!(stored(one).await, [8, 99]);
        }
    }
}
