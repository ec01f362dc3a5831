//! The flags that turn the sandbox on or off, for every command that runs turns.

#[derive(clap::Args, Clone, Copy, Default, PartialEq, Eq)]
#[group(skip)]
pub struct SandboxFlags {
    /// Confine the model's commands to the project, whatever the config says
    #[arg(long, overrides_with = "no_sandbox")]
    sandbox: bool,
    /// Let the model's commands run unconfined, whatever the config says
    #[arg(long, overrides_with = "sandbox")]
    no_sandbox: bool,
}

impl SandboxFlags {
    /// `None` leaves it to the config.
    pub fn choice(self) -> Option<bool> {
        if self.sandbox || self.no_sandbox { Some(self.sandbox) } else { None }
    }
}
