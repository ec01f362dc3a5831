//! How a static build looks up hosts and users.

use std::ffi::{c_char, c_int};

/// Keeps glibc to the sources that are built into it. It would otherwise load the modules that
/// `/etc/nsswitch.conf` names, which were made for the machine's glibc and can crash another.
#[expect(unsafe_code, reason = "only this call of glibc's overrides nsswitch.conf")]
pub fn use_built_in_sources() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and `main` calls this before there is another thread.
        unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
    }
}
