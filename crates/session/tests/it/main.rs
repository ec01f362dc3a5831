//! The folds over a log, on plain data.

mod conversation;
mod money;
mod story;
mod turn;
mod undo;
