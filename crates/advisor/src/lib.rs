//! The advisor's policy and prompts.
