//! Tools, permissions and undo.
