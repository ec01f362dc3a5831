//! `counsel serve`.
