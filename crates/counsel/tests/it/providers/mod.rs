//! Each protocol, and switches between vendors.
