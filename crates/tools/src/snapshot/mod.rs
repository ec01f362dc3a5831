//! Snapshots of the project for undo.
