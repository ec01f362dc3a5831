//! The loop: retries, compaction and subagents.
