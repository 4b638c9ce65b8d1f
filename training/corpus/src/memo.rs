//! Answers that are worked out once, whichever thread asks first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

pub struct Memo<Key, Value>(Mutex<HashMap<Key, Arc<OnceLock<Value>>>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<Key: Eq + Hash, Value: Clone> Memo<Key, Value> {
    pub fn get(&self, key: Key, work: impl FnOnce() -> Value) -> Value {
        let cell = self.0.lock().expect("no work is done under it").entry(key).or_default().clone();
        cell.get_or_init(work).clone()
    }
}
