//! `counsel trust`

use counsel_config::trust;

use crate::context::{Context, project};
use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "Trust lapses when the trusted parts change. `counsel doctor` lists them without trusting."
)]
pub struct Args {
    /// Take back all trust in this project
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    if args.revoke {
        let root = project(None)?.root;
        let state = if trust::revoke(&context.environment, &root)? { "is no longer" } else { "was not" };
        return output::print(&format!("{} {state} trusted.", root.display()));
    }
    let config = context.config()?;
    let root = config.root.display();
    trust::grant(&config)?;
    if config.untrusted.is_empty() {
        return output::print(&format!(
            "Nothing in the config of {root} waits for trust. The project's own programs, such as a formatter in \
             node_modules, may now run.\n`counsel trust --revoke` takes it back."
        ));
    }
    let parts: String = config.untrusted.parts.iter().map(|part| format!("  {part}\n")).collect();
    output::print(&format!(
        "Trusted in {root}, until they change:\n{parts}`counsel trust --revoke` takes it back."
    ))
}
