//! Turns an export into logs.
