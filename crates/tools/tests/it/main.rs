//! The tools, on real files, processes and loopback servers.

mod external;
mod local;
