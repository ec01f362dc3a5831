//! Packs the snapshots that sessions still refer to, and removes the others.

use std::collections::BTreeSet;
use std::path::Path;

use counsel_config::Environment;
use counsel_store::Store;
use counsel_tools::snapshot::Snapshots;

fn snapshots_of(environment: &Environment, root: &Path) -> Snapshots {
    Snapshots::new(&environment.data_dir(), root, Some(environment.home()))
}

/// Does nothing until enough has piled up.
pub async fn tidy_if_due(environment: &Environment, root: &Path) {
    if snapshots_of(environment, root).is_untidy().await {
        tidy(environment, root).await;
    }
}

/// A failure loses nothing, and the next time tries again.
pub async fn tidy(environment: &Environment, root: &Path) {
    let data = environment.data_dir();
    // The sessions of every project count, since one may have moved. A connection of its own holds up no turn.
    let in_use = move || {
        let trees = Store::open(&data).ok()?.snapshot_trees(None).ok()?;
        Some(BTreeSet::from_iter(trees).into_iter().collect())
    };
    if let Err(error) = snapshots_of(environment, root).tidy(in_use).await {
        tracing::warn!(%error, "the snapshots were not tidied");
    }
}
