//! The local tools, as config sets them up.

use counsel_config::Config;
use counsel_tools::{Formatter, Limits, Toolbox};

pub fn toolbox(config: &Config) -> Toolbox {
    Toolbox {
        shell: config.shell.as_ref().map(Into::into),
        scratch: Some(config.environment.scratch_dir()),
        limits: Limits { max_lines: config.tool_output.max_lines, max_bytes: config.tool_output.max_bytes },
        formatters: formatters(config),
        ..Toolbox::new(&config.root, &config.directory, &config.environment.tool_output_dir())
    }
}

/// The built-in formatters, as config changes them and adds to them.
fn formatters(config: &Config) -> Vec<Formatter> {
    let mut all = if config.formatting { Formatter::built_in() } else { Vec::new() };
    for entry in &config.formatters {
        let built_in = all.iter().position(|known| known.name == entry.name).map(|at| all.remove(at));
        let built_in = built_in.unwrap_or_default();
        let or = |own: &Vec<String>, usual| if own.is_empty() { usual } else { own.clone() };
        all.extend((!entry.disabled).then(|| Formatter {
            name: entry.name.clone(),
            command: or(&entry.command, built_in.command),
            extensions: or(&entry.extensions, built_in.extensions),
            environment: entry.environment.clone().into_iter().collect(),
        }));
    }
    all
}
