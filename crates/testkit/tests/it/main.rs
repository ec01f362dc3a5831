//! The kit's own checks: a rule that never refuses anything would let every other test pass.

mod harness;
mod rules;
