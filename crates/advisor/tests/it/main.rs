//! The advisor's rules, on plain data.

mod decisions;
mod guidance;
mod red_team;
mod story;
