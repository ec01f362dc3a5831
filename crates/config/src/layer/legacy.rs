//! Older spellings, turned into today's.

use crate::json::{Object, move_key, objects_in};

pub fn rename(config: &mut Object) {
    for agent in objects_in(config, "mode") {
        agent.insert("mode".into(), "primary".into());
    }
    move_key(config, "mode", "agent");
    if config.shift_remove("autoshare").is_some_and(|on| on == true) {
        config.entry("share").or_insert("auto".into());
    }
    for agent in objects_in(config, "agent") {
        move_key(agent, "maxSteps", "steps");
    }
}
