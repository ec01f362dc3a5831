//! An advisor that is named by a bare id, or by a wrong one.

use counsel_testkit::*;

#[test]
fn a_bare_id_is_looked_for_beyond_anthropic() {
    app!().run("/advisor large").ok().prints(LARGE).omits("Warning");
}

#[test]
fn a_mistyped_id_gets_the_nearest_name() {
    app!().run("/advisor claude-opsu-4-6").ok().prints(&format!("Did you mean {OPUS}?"));
}
