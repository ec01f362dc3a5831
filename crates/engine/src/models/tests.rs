//! Resolution against config files in a scratch home.
