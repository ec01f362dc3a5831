//! Faults at random points.
