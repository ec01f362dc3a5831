//! The local tools, as config sets them up.

use counsel_config::Config;
use counsel_tools::{Formatter, Limits, Toolbox};

pub fn toolbox(config: &Config) -> Toolbox {
    Toolbox {
        shell: config.shell.as_ref().map(Into::into),
        scratch: Some(config.environment.scratch_dir()),
        limits: Limits { max_lines: config.tool_output.max_lines, max_bytes: config.tool_output.max_bytes },
        formatters: formatters(config),
        trusted: config.trusts_project_programs(),
        ..Toolbox::new(&config.root, &config.directory, &config.environment.tool_output_dir())
    }
}

/// The built-in formatters, as config changes them and adds to them.
fn formatters(config: &Config) -> Vec<Formatter> {
    let mut all = if config.formatting { Formatter::built_in() } else { Vec::new() };
    for entry in &config.formatters {
        let mut formatter = match all.iter().position(|known| known.name == entry.name) {
            Some(index) => all.remove(index),
            None => Formatter { name: entry.name.clone(), ..Formatter::default() },
        };
        if !entry.command.is_empty() {
            formatter.command.clone_from(&entry.command);
        }
        if !entry.extensions.is_empty() {
            formatter.extensions.clone_from(&entry.extensions);
        }
        formatter.environment = entry.environment.clone().into_iter().collect();
        if !entry.disabled {
            all.push(formatter);
        }
    }
    all
}
