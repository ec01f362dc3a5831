//! What a tool and a check are, and the one path by which a call runs.

mod batch;
mod call;
mod delegate;
mod pipeline;
mod registry;
mod tool;

pub use self::batch::{run_calls, skip_calls, skip_open_calls, tool_ref};
pub use self::call::{Call, CallEnd, CallError, SkipRest, output};
pub use self::delegate::{Delegate, Report, check_child};
pub use self::pipeline::{Check, Pipeline};
pub use self::registry::Registry;
pub use self::tool::{Batch, Descriptor, Prepared, Ran, Ready, Tool};
