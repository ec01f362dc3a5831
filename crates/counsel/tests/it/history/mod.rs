//! Import, export and the share page.
