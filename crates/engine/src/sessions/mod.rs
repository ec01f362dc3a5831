//! The sessions of one directory: their logs, their locks and the turns that run in them.

mod admission;
pub mod answers;
mod choices;
mod directory;
mod family;
mod handle;
mod journal;
mod moved;
mod snapshots;
mod storage;
pub mod tidying;

pub use self::admission::{Admission, Parent, Started, Submission, TurnKind, admit, title_from};
pub use self::choices::LineupWish;
pub use self::directory::{Overrides, Sessions};
pub use self::family::Family;
pub use self::handle::ended;
pub use self::journal::Journal;
pub use self::snapshots::snapshots;
pub use self::storage::{MOST_ANCESTORS, Storage, shown};
