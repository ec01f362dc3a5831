//! The advisor's rules, on plain data.

mod decisions;
mod duties;
mod guidance;
mod red_team;
mod story;
mod verify;
