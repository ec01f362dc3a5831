//! The advisor's tools, the checkpoints and the gate. Their rules are in `counsel_advisor`.

mod checkpoints;
mod consultations;
mod decide;
mod gate;
mod guidance;
mod outside;
mod red_team;
mod work;

pub use self::checkpoints::PlanCheck;
pub use self::checkpoints::run_checkpoint;
pub use self::consultations::Consultations;
pub use self::decide::DecideTool;
pub use self::gate::{Gate, proposal};
pub use self::guidance::{AdvisorTool, advice_text, answer_manually};
pub use self::outside::OutsideReview;
pub use self::red_team::{
    RedTeamTool, Reviewed, put_to_user, review, review_for_user, unreviewed, without_review,
};
pub use self::work::{work_of, work_since};
