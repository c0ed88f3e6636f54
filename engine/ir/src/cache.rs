//! Lets equal kernels share compiled code, for as long as some program holds it.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

pub struct CodeCache<K, V>(FxHashMap<K, Weak<V>>);

impl<K, V> Default for CodeCache<K, V> {
    fn default() -> Self {
        CodeCache(FxHashMap::default())
    }
}

impl<K: Clone + Eq + Hash, V> CodeCache<K, V> {
    /// Each distinct key, with its code if that is still there.
    pub fn look_up<'k>(&self, keys: impl Iterator<Item = &'k K>) -> FxHashMap<&'k K, Option<Arc<V>>> {
        keys.map(|key| (key, self.0.get(key).and_then(Weak::upgrade))).collect()
    }

    pub fn keep(&mut self, compiled: &FxHashMap<&K, Arc<V>>) {
        self.0.retain(|_, code| code.strong_count() > 0);
        self.0.extend(compiled.iter().map(|(&key, code)| (key.clone(), Arc::downgrade(code))));
    }
}
