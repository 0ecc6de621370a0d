//! A map that is a part of a room's state. It keeps its hash up to date, and can undo the changes of the present tick.

use crate::state::hash_value;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Table<K, V> {
    values: BTreeMap<K, V>,
    /// Each change of this tick, with what was there before.
    undo: Vec<(K, Option<V>)>,
    hashes: BTreeMap<K, u64>,
    sum: u64,
}

/// A [`Table`] with its types hidden.
pub(super) trait AnyTable {
    /// How many changes it has had in this tick.
    fn changes(&self) -> usize;
    /// Undoes all changes but the first so many.
    fn roll_back(&mut self, changes: usize);
    /// Ends the tick. `seed` sets its hashes apart from those of other tables.
    fn rehash(&mut self, seed: u64);
    fn hash(&self) -> u64;
    fn hash_afresh(&self, seed: u64) -> u64;
}

impl<K: Ord + Clone, V> Table<K, V> {
    pub fn insert(&mut self, key: K, value: V) {
        let old = self.values.insert(key.clone(), value);
        self.undo.push((key, old));
    }

    pub fn remove(&mut self, key: &K) {
        if let Some(old) = self.values.remove(key) {
            self.undo.push((key.clone(), Some(old)));
        }
    }

    pub fn remove_if(&mut self, is_unwanted: impl Fn(&K, &V) -> bool) {
        let removed = self.values.extract_if(.., |key, value| is_unwanted(key, value));
        self.undo.extend(removed.map(|(key, old)| (key, Some(old))));
    }

    pub fn changed_keys(&self) -> BTreeSet<K> {
        self.undo.iter().map(|(key, _)| key.clone()).collect()
    }
}

impl<K, V> std::ops::Deref for Table<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}

impl<K: Ord + Clone + Serialize, V: Serialize> AnyTable for Table<K, V> {
    fn changes(&self) -> usize {
        self.undo.len()
    }

    fn roll_back(&mut self, changes: usize) {
        for (key, old) in self.undo.drain(changes.min(self.undo.len())..).rev() {
            match old {
                Some(old) => self.values.insert(key, old),
                None => self.values.remove(&key),
            };
        }
    }

    fn rehash(&mut self, seed: u64) {
        let mut scratch = Vec::new();
        for key in self.changed_keys() {
            let new = self.values.get(&key).map(|value| hash_value(seed, &(&key, value), &mut scratch));
            let old = match new {
                Some(new) => self.hashes.insert(key, new),
                None => self.hashes.remove(&key),
            };
            self.sum = self.sum.wrapping_add(new.unwrap_or_default()).wrapping_sub(old.unwrap_or_default());
        }
        self.undo.clear();
    }

    fn hash(&self) -> u64 {
        self.sum
    }

    fn hash_afresh(&self, seed: u64) -> u64 {
        self.values.iter().fold(0, |sum, pair| sum.wrapping_add(hash_value(seed, &pair, &mut Vec::new())))
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { values: BTreeMap::new(), undo: Vec::new(), hashes: BTreeMap::new(), sum: 0 }
    }
}

impl<K: Serialize, V: Serialize> Serialize for Table<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.values.serialize(serializer)
    }
}

/// All that is read counts as changed, so that it is hashed and published.
impl<'de, K: Ord + Clone + Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Table<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = BTreeMap::<K, V>::deserialize(deserializer)?;
        Ok(Self { undo: values.keys().map(|key| (key.clone(), None)).collect(), values, ..Self::default() })
    }
}
