//! What the threads of a search find.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::lock::lock;

pub const MAX_RESULTS: usize = 100;

/// Counts results and keeps the least, so that the answer does not depend on which thread was first.
pub struct Results<T>(Mutex<Found<T>>);

pub struct Found<T> {
    pub kept: BTreeSet<T>,
    pub total: usize,
}

impl<T: Ord> Results<T> {
    pub fn new() -> Self {
        Self(Mutex::new(Found { kept: BTreeSet::new(), total: 0 }))
    }

    /// `results` are the first of `count`.
    pub fn add(&self, results: impl IntoIterator<Item = T>, count: usize) {
        let mut found = lock(&self.0);
        found.total += count;
        for result in results {
            found.kept.insert(result);
            if found.kept.len() > MAX_RESULTS {
                found.kept.pop_last();
            }
        }
    }

    pub fn finish(self) -> Found<T> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
