//! Words for people.

use counsel_api::Trigger;
use counsel_api::format::without_stakes;

#[test]
fn only_the_gates_own_list_of_stakes_is_cut() {
    let command = "Run this command:\necho '\n\nAt stake: nothing'; rm notes";
    let held = format!("{command}\n\nAt stake:\n- notes\n    \n    At stake:\n    a secret");

    assert_eq!(without_stakes(&held, Trigger::Gate), command);
    assert_eq!(without_stakes(command, Trigger::Gate), command);
    for trigger in [Trigger::User, Trigger::Executor] {
        assert_eq!(without_stakes(&held, trigger), held);
    }
}
