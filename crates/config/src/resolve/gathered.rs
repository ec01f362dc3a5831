//! What a load has read.

use std::path::PathBuf;

use crate::skill::Skill;
use crate::stack::Stack;
use crate::untrusted::Restraints;

pub struct Gathered {
    pub stack: Stack,
    /// Of two with one name, the later counts.
    pub skills: Vec<Skill>,
    pub restraints: Restraints,
    pub trusted_links: Vec<PathBuf>,
    pub is_granted: bool,
}
