//! The interface, in a pseudo-terminal.
