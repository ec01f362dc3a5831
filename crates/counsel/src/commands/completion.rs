//! `counsel completion`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::error::{Error, Result};
use crate::{Cli, output};

#[derive(clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc:  source <(counsel completion bash)")]
pub struct Args {
    /// By default the one in $SHELL
    #[arg(value_enum, ignore_case = true)]
    shell: Option<Shell>,
}

pub fn run(args: Args) -> Result {
    let unknown =
        || Error::usage("$SHELL names no known shell", "name one: counsel completion bash|zsh|fish");
    let shell = args.shell.or_else(Shell::from_env).ok_or_else(unknown)?;
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "counsel", &mut script);
    output::write(&script)
}
