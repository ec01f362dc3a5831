//! One load: read the sources, decide on trust, and resolve.

use std::path::Path;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::ConfigError;
use crate::project::Project;
use crate::reader::{Owner, Reader};
use crate::resolve::{self, Gathered};
use crate::rules::agent::{Site, own_folders};
use crate::sources::{self, UserLayers};
use crate::stack::Stack;
use crate::untrusted::part::Part;
use crate::untrusted::{self, Restraints, record};
use crate::worktree::moved;
use crate::{claude, instructions, json};

/// Reads and merges every layer that applies in `directory`. It writes nothing and starts nothing.
pub fn load(
    environment: &Environment,
    directory: &Path,
    trust_for_this_run: bool,
) -> Result<Config, ConfigError> {
    let project = Project::find(directory)?;
    let mut reader = Reader::new(environment, &project);
    let mut gathered = gather(&mut reader, trust_for_this_run)?;
    if claude::is_wanted(&gathered.stack.merged)
        && let Some(layer) = claude::users_layer(&mut reader)
    {
        gathered.stack = Stack::new([vec![layer], gathered.stack.layers].concat());
    }
    gathered.skills.splice(..0, sources::user_skills(&mut reader, &gathered.stack.merged));
    let mut config = resolve::config(reader, gathered)?;
    config.notices.splice(..0, instructions::unreadable(&config));
    Ok(config)
}

pub(crate) fn gather(reader: &mut Reader<'_>, trust_for_this_run: bool) -> Result<Gathered, ConfigError> {
    let user = UserLayers::read(reader)?;
    // Every load starts as if the project were not trusted, since trust is given to what that leaves out.
    let mut gathered = gather_untrusted(reader, &user)?;
    if trust_for_this_run || is_recorded(reader, &gathered.restraints.parts) {
        if trust_for_this_run || !gathered.restraints.parts.is_empty() {
            gathered = gather_trusted(reader, &user)?;
        }
        gathered.is_granted = true;
        gathered.restraints.providers_under_cap = None;
    }
    Ok(gathered)
}

fn gather_untrusted(reader: &mut Reader<'_>, user: &UserLayers) -> Result<Gathered, ConfigError> {
    let project = reader.project;
    let open_folders = own_folders(reader.environment);
    let site = Site { environment: reader.environment, root: &project.root, open_folders: &open_folders };
    let layers = sources::project_layers(reader, user, Owner::UntrustedProject)?;
    let (stack, mut restraints) = untrusted::restrain(site, user, layers)?;
    let skills = sources::project_skills(reader, &stack.merged, Owner::UntrustedProject);
    for path in instructions::starting_points(project, &json::strings(stack.merged.get("instructions"))) {
        if path.exists() {
            reader.may_follow(&path, Owner::UntrustedProject);
        }
    }
    restraints.parts.extend(reader.links.iter().map(|link| Part::link(&project.root, link)));
    // Trust is given to a file's place in the project, whichever checkout it was read from.
    for part in &mut restraints.parts {
        part.file = moved(&part.file, &reader.origin.root, Path::new(""));
    }
    Ok(Gathered { stack, skills, restraints, trusted_links: Vec::new(), is_granted: false })
}

fn gather_trusted(reader: &mut Reader<'_>, user: &UserLayers) -> Result<Gathered, ConfigError> {
    let trusted_links = std::mem::take(&mut reader.links);
    let stack = user.around(sources::project_layers(reader, user, Owner::TrustedProject)?);
    let skills = sources::project_skills(reader, &stack.merged, Owner::TrustedProject);
    Ok(Gathered { stack, skills, restraints: Restraints::default(), trusted_links, is_granted: true })
}

/// Where nothing waits for trust, any earlier trust in the project counts.
fn is_recorded(reader: &mut Reader<'_>, parts: &[Part]) -> bool {
    let (environment, root) = (reader.environment, &reader.project.root);
    let path = if parts.is_empty() {
        record::folder(environment, root)
    } else {
        record::file(environment, root, parts)
    };
    reader.watched.look(&path).is_some()
}
