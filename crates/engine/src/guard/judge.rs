//! What the rules say of one need. Nothing here asks anyone.

use counsel_config::permission::{UNSANDBOXED, deciding_rule, evaluate, matches, unsandboxed_action};
use counsel_config::{Action, Rule};
use counsel_tools::Need;

use super::needs::{Effect, Needs};
use crate::lineup::Rules;

const BASH: &str = "bash";
/// The permissions that a call needs for the places that it names, and not for what it does.
const ABOUT_PLACES: [&str; 2] = ["read", "external_directory"];

pub fn action(rules: &Rules, effect: &Effect, need: &Need, pattern: &str) -> Action {
    if need.permission == UNSANDBOXED {
        let least = if need.force_ask { Action::Ask } else { Action::Allow };
        return unsandboxed_action(&rules.own, pattern).max(least);
    }
    let Some(rule) = deciding_rule(&rules.own, &need.permission, pattern) else { return Action::Ask };
    let action = rule.action.max(rules.ceiling.action(&need.permission, pattern));
    let is_unsure = need.force_ask && (need.permission == BASH || rule.pattern == "*");
    if is_unsure || writes_while_planning(rules, effect, need, rule) {
        action.max(Action::Ask)
    } else {
        action
    }
}

/// While planning, only a rule that names the command or the tool lets it write. `plan` has rules of its own for
/// edits, which its subagents lack.
fn writes_while_planning(rules: &Rules, effect: &Effect, need: &Need, rule: &Rule) -> bool {
    if !rules.planning || ABOUT_PLACES.contains(&need.permission.as_str()) {
        return false;
    }
    match effect {
        Effect::Read => false,
        Effect::Edit(_) => rules.depth > 0,
        Effect::Write if need.permission == BASH => rule.pattern == "*",
        Effect::Write => rule.permission == "*",
    }
}

/// Whether both the advisor's rules and the executor's allow all of it outright.
pub fn advisor_may(rules: &Rules, needs: &Needs) -> bool {
    let allowed = |need: &Need, pattern: &String| {
        [&rules.advisors, &rules.own]
            .iter()
            .all(|list| evaluate(list, &need.permission, pattern) == Action::Allow)
    };
    needs.effect == Effect::Read
        && needs
            .permissions
            .iter()
            .all(|need| !need.force_ask && need.patterns.iter().all(|pattern| allowed(need, pattern)))
}

/// Whether it is a shell line that may hide a command which a rule denies.
pub fn may_hide_denied_command(rules: &Rules, need: &Need) -> bool {
    let denies_commands = |rule: &Rule| rule.action == Action::Deny && matches(&rule.permission, BASH);
    need.force_ask && need.permission == BASH && rules.own.iter().any(denies_commands)
}
