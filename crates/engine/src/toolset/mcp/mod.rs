//! MCP servers and their tools.

mod asker;
mod search;
mod servers;
mod settings;
mod tool;
mod tools;

pub use self::asker::Asker;
pub use self::servers::Mcp;
pub use self::settings::{log_in_to_mcp, log_out_of_mcp};
pub use self::tools::McpTools;
