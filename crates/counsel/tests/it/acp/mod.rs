//! `counsel acp`.
