//! From merged layers to a [`Config`].

mod agents;
mod entries;
mod gathered;

use indexmap::IndexMap;

use crate::config::Config;
use crate::error::ConfigError;
use crate::mask::Merged;
use crate::notices::Notices;
use crate::reader::Reader;
use crate::remembered::{self, Remembered};
use crate::rules::policies;
use crate::shell::with_plain_spaces;
use crate::skill::Skill;
use crate::stack::Stack;
use crate::text::split_variant;
use crate::types::raw::{LogLevel, RawConfig};
use crate::types::scalar::ShortOr;
use crate::types::settings::{SandboxSettings, VerifySettings};
use crate::untrusted::part::Untrusted;
pub use gathered::Gathered;

pub fn config(mut reader: Reader<'_>, gathered: Gathered) -> Result<Config, ConfigError> {
    let raw = gathered.stack.typed()?;
    let remembered = read_remembered(&mut reader);
    let skills = skills(&raw, &gathered);
    let default_agent = agents::default_agent(&reader, &gathered, &raw)?;
    let agents = agents::resolve(&mut reader, &gathered, &raw, &skills, &remembered)?;
    let commands = entries::commands(&raw, &skills, &gathered, &mut reader.notices);
    let mcp = entries::servers(&raw, &gathered.stack, &mut reader);
    let formatters = entries::formatters(&raw);
    let hooks = entries::hooks(&raw);
    let sandbox = sandbox(&raw, &reader);
    let (model, variant) = match raw.model.as_deref().map(split_variant) {
        Some((model, variant)) => (Some(model.to_owned()), variant.map(str::to_owned)),
        None => (remembered.model, None),
    };
    let Gathered { stack, restraints, trusted_links, is_granted, .. } = gathered;
    let untrusted = Untrusted { parts: restraints.parts };
    let mut notices = reader.notices.into_lines();
    notices.extend(untrusted.notice());
    Ok(Config {
        environment: reader.environment.clone(),
        root: reader.project.root.clone(),
        directory: reader.project.directory.clone(),
        is_git: reader.project.is_git,
        origin: reader.origin,
        model,
        variant,
        small_model: raw.small_model.as_deref().map(|model| split_variant(model).0.to_owned()),
        default_agent,
        subagent_depth: raw.subagent_depth.unwrap_or(1),
        agents,
        commands,
        skills,
        providers: raw.provider,
        enabled_providers: raw.enabled_providers,
        disabled_providers: raw.disabled_providers,
        mcp,
        mcp_tool_search: raw.mcp_tool_search,
        formatters,
        formatting: !matches!(raw.formatter, None | Some(ShortOr::Short(false))),
        hooks,
        verify: VerifySettings { check: raw.verify.check.as_deref().map(with_plain_spaces), ..raw.verify },
        max_cost: raw.max_cost,
        max_time: raw.max_time,
        sandbox,
        compaction: raw.compaction,
        tool_output: raw.tool_output,
        snapshot: raw.snapshot.unwrap_or(true),
        shell: raw.shell,
        server: raw.server,
        experimental: raw.experimental,
        username: raw.username,
        log_level: raw.log_level.map(LogLevel::name),
        instructions: raw.instructions,
        sources: stack.layers.iter().map(|layer| layer.source.display().to_string()).collect(),
        variables: reader.variables,
        named_files: reader.named_files,
        notices,
        trusted: untrusted.is_empty(),
        untrusted,
        trusted_links,
        is_granted,
        providers_under_cap: restraints.providers_under_cap,
        policies: raw.policies,
        differences: differences(&stack),
        fixed_mode: None,
        merged: Merged { value: stack.merged, inserted: reader.inserted },
        watched: reader.watched,
    })
}

fn skills(raw: &RawConfig, gathered: &Gathered) -> IndexMap<String, Skill> {
    let mut skills = IndexMap::new();
    for skill in &gathered.skills {
        skills.insert(skill.name.clone(), skill.clone());
    }
    skills.retain(|name, skill| {
        (skill.for_model || skill.for_user) && policies::allows(&raw.policies, policies::SKILL, name)
    });
    skills.sort_keys();
    skills
}

fn sandbox(raw: &RawConfig, reader: &Reader<'_>) -> Option<SandboxSettings> {
    let absolute = |paths: &[String]| {
        // An unset `{env:}` leaves an empty path, which would mean the whole project.
        let named = paths.iter().filter(|path| !path.trim().is_empty());
        named.map(|path| reader.environment.path_from(&reader.project.root, path)).collect()
    };
    match raw.sandbox.as_ref()? {
        ShortOr::Short(false) => None,
        ShortOr::Short(true) => Some(SandboxSettings::default()),
        ShortOr::Object(sandbox) => Some(SandboxSettings {
            network: sandbox.network,
            write: absolute(&sandbox.write),
            hide: absolute(&sandbox.hide),
            ..SandboxSettings::default()
        }),
    }
}

fn differences(stack: &Stack) -> Vec<String> {
    let mut differences = Notices::default();
    for layer in &stack.layers {
        for difference in &layer.differences {
            differences.add(&layer.source.display().to_string(), difference.clone());
        }
    }
    differences.into_lines()
}

fn read_remembered(reader: &mut Reader<'_>) -> Remembered {
    if reader.watched.look(&remembered::path(reader.environment)).is_none() {
        return Remembered::default();
    }
    remembered::read(reader.environment).unwrap_or_else(|error| {
        reader.notices.add(&error.place, format!("{}; it is skipped", error.message));
        Remembered::default()
    })
}
