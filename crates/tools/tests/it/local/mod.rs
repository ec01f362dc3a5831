//! Files, search and the shell.
