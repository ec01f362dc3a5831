//! The seccomp filter that turns the network off where there is no namespace to do it.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// On x86-64, each call has a second number with this bit set.
const X32: i64 = 0x4000_0000;

/// Refuses every socket but a Unix one, and `io_uring`, which can make sockets without that call.
pub fn no_network() -> Result<BpfProgram, BackendError> {
    let is_not_unix =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, libc::AF_UNIX as u64)?;
    let other_sockets = SeccompRule::new(vec![is_not_unix])?;
    let mut rules = BTreeMap::new();
    for variant in [0, X32] {
        rules.insert(libc::SYS_socket | variant, vec![other_sockets.clone()]);
        rules.insert(libc::SYS_io_uring_setup | variant, Vec::new());
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?.try_into()
}
