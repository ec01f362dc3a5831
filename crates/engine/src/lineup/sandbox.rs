//! What the sandbox allows, as config and the agent set it up.

use std::fs;
use std::path::{Path, PathBuf};

use counsel_config::{CONFIG_NAMES, Config, SandboxSettings};
use counsel_tools::sandbox::Policy;

use crate::models;

/// The folders whose files define agents and commands, or are programs that OpenCode runs.
const DEFINITIONS: [&str; 10] =
    ["agent", "agents", "command", "commands", "mode", "modes", "plugin", "plugins", "tool", "tools"];

/// Claude Code's settings, whose hooks counsel runs too if it is asked to.
const HOOK_FILES: [&str; 3] = [".claude/settings.json", ".claude/settings.local.json", ".claude/hooks"];

/// `choice` is the user's, from a flag or a command, and beats the config.
pub fn settings(config: &Config, choice: Option<bool>) -> Option<SandboxSettings> {
    match choice {
        None => config.sandbox.clone(),
        Some(true) => Some(config.sandbox.clone().unwrap_or_default()),
        Some(false) => None,
    }
}

pub fn policy(config: &Config, settings: &SandboxSettings, is_planning: bool) -> Policy {
    let environment = &config.environment;
    let variable = |name: &str| environment.var(name).map(str::to_owned);
    let mut policy = Policy::new(&config.root, environment.home(), &variable);
    policy.read_only = is_planning;
    policy.network = settings.network;
    policy.own_caches = settings.own_caches;
    policy.secrets = models::key_variables(config);
    policy.guard = settings_of_the_project(config);

    policy.hide = vec![
        environment.data_dir(),
        environment.keys_dir(),
        environment.opencode_data_dir(),
        environment.state_dir(),
    ];
    policy.hide.extend(models::key_files(config));
    for path in &settings.hide {
        // In a worktree, the project's own checkout has the same file.
        policy
            .hide
            .extend([path.clone(), counsel_config::worktree::moved(path, &config.root, &config.origin.root)]);
    }
    for folder in users_folders(config) {
        // They may hold keys.
        policy.hide.extend(CONFIG_NAMES.into_iter().chain(["config.json"]).map(|name| folder.join(name)));
        policy.guard.extend(DEFINITIONS.map(|name| folder.join(name)));
    }
    policy
        .hide
        .extend(variable("OPENCODE_CONFIG").map(|file| environment.path_from(&config.directory, &file)));

    let plans = environment.data_dir().join("plans");
    policy.read = vec![environment.tool_output_dir(), plans.clone()];
    policy.read.extend(settings.read.iter().cloned());
    policy.write.clone_from(&settings.write);
    policy.write.extend(scratch(&environment.scratch_dir()));
    if is_planning {
        policy.write.extend([plans, config.root.join(".opencode/plans")]);
    }
    policy
}

/// Whether `named` is in the project and leads to `real`, which the sandbox hides. A command could have made that
/// link, to have counsel read the file for it.
pub fn is_link_to_hidden(
    config: &Config,
    settings: Option<&SandboxSettings>,
    named: &Path,
    real: &Path,
) -> bool {
    let is_in_project = named.starts_with(&config.root) || named.starts_with(&config.origin.root);
    is_in_project
        && real != named
        && settings.is_some_and(|settings| policy(config, settings, false).hides(real))
}

/// The instruction files without the links to what the sandbox hides.
pub fn without_hidden(
    config: &Config,
    settings: Option<&SandboxSettings>,
    mut files: Vec<(PathBuf, String)>,
) -> Vec<(PathBuf, String)> {
    files.retain(|(path, _)| {
        path.canonicalize().is_ok_and(|real| !is_link_to_hidden(config, settings, path, &real))
    });
    files
}

/// All that counsel would read as config, from the root down to the working directory.
fn settings_of_the_project(config: &Config) -> Vec<PathBuf> {
    let mut paths = Vec::from(HOOK_FILES.map(|name| config.root.join(name)));
    paths.push(config.environment.claude_dir().join("settings.json"));
    for folder in config.directory.ancestors().take_while(|folder| folder.starts_with(&config.root)) {
        paths.extend(CONFIG_NAMES.map(|name| folder.join(name)));
        paths.extend(
            CONFIG_NAMES.into_iter().chain(DEFINITIONS).map(|name| folder.join(".opencode").join(name)),
        );
    }
    paths
}

fn users_folders(config: &Config) -> Vec<PathBuf> {
    let environment = &config.environment;
    let mut folders = vec![environment.config_dir(), environment.home().join(".opencode")];
    folders.extend(
        environment.var("OPENCODE_CONFIG_DIR").map(|named| environment.path_from(&config.directory, named)),
    );
    folders
}

/// The folder that the system text offers for temporary files. Anyone could have made it a link.
fn scratch(folder: &Path) -> Option<PathBuf> {
    fs::create_dir_all(folder).ok()?;
    if folder.is_symlink() { None } else { Some(folder.to_owned()) }
}
