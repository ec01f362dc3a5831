//! The sandbox on macOS: a generated profile, applied by the system's `sandbox-exec`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use super::layout::{Access, Layout};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// Of the rules that match an operation, the last one decides.
const START: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty user-preference-read)
(allow ipc-posix-sem ipc-posix-shm system-socket)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper")
  (subpath "/dev/fd")
  (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
    "com.apple.bsd.dirhelper" "com.apple.system.logger" "com.apple.logd" "com.apple.FSEvents"
    "com.apple.system.notification_center"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.trustd.agent" "com.apple.networkd" "com.apple.SystemConfiguration.configd"
    "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// A profile, and the paths that it knows as `P0`, `P1` and so on. No path is part of its text.
struct Profile<'a> {
    text: String,
    paths: Vec<&'a Path>,
}

impl<'a> Profile<'a> {
    fn of(layout: &'a Layout, network: bool) -> Self {
        let mut profile = Self { text: START.to_owned(), paths: Vec::new() };
        if network {
            profile.text += NETWORK;
        }
        for (path, access) in layout.entries() {
            let place = format!("(subpath {})", profile.parameter(path));
            let rules = match access {
                Access::Write => {
                    format!("(allow file-read* file-write* network-bind network-outbound {place})")
                }
                Access::Guarded | Access::Read => {
                    format!("(allow file-read* {place}) (deny file-write* {place})")
                }
                // Metadata stays, for the way to a visible folder inside.
                Access::Hidden => format!("(deny file-read-data file-write* network-outbound {place})"),
            };
            writeln!(profile.text, "{rules}").ok();
        }
        for folder in layout.paths(Access::Write).chain(layout.pinned()) {
            let folder = profile.parameter(folder);
            writeln!(profile.text, "(deny file-write-unlink (literal {folder}))").ok();
        }
        profile
    }

    fn parameter(&mut self, path: &'a Path) -> String {
        self.paths.push(path);
        format!("(param \"P{}\")", self.paths.len() - 1)
    }
}

/// The same command, run through `sandbox-exec`. Its standard streams are not carried over.
pub fn wrap(command: &Command, layout: &Layout, network: bool) -> Command {
    let profile = Profile::of(layout, network);
    let mut wrapped = Command::new(PROGRAM);
    wrapped.arg("-p").arg(&profile.text);
    for (index, path) in profile.paths.iter().enumerate() {
        let mut definition = std::ffi::OsString::from(format!("P{index}="));
        definition.push(path);
        wrapped.arg("-D").arg(definition);
    }
    wrapped.arg("--").arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    if let Some(directory) = command.get_current_dir() {
        wrapped.current_dir(directory);
    }
    wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout() -> Layout {
        let mut layout = Layout::default();
        layout.add("/data/a \"b\")/.git/hooks".as_ref(), Access::Guarded);
        layout.add("/data/a \"b\")".as_ref(), Access::Write);
        layout.add("/data".as_ref(), Access::Hidden);
        layout
    }

    #[test]
    fn deeper_paths_have_later_rules() {
        let text = Profile::of(&layout(), false).text;
        let rules: Vec<&str> = text.strip_prefix(START).unwrap().lines().collect();
        let expected = [
            r#"(deny file-read-data file-write* network-outbound (subpath (param "P0")))"#,
            r#"(allow file-read* file-write* network-bind network-outbound (subpath (param "P1")))"#,
            r#"(allow file-read* (subpath (param "P2"))) (deny file-write* (subpath (param "P2")))"#,
            r#"(deny file-write-unlink (literal (param "P3")))"#,
        ];
        assert_eq!(rules, expected);
    }

    #[test]
    fn only_the_network_setting_opens_more_than_loopback() {
        for network in [false, true] {
            let text = Profile::of(&layout(), network).text;
            assert_eq!(text.contains(r#"(remote ip "*:*")"#), network);
            assert_eq!(text.matches('(').count(), text.matches(')').count());
        }
    }

    #[test]
    fn paths_travel_as_arguments_and_the_command_is_kept() {
        let mut command = Command::new("sh");
        command.args(["-c", "ls"]).env_remove("KEY").current_dir("/data");
        let wrapped = wrap(&command, &layout(), false);
        let args: Vec<&str> = wrapped.get_args().map(|arg| arg.to_str().unwrap()).collect();
        assert!(!args[1].contains("/data"));
        assert_eq!(args[2..6], ["-D", "P0=/data", "-D", "P1=/data/a \"b\")"]);
        assert!(args.ends_with(&["--", "sh", "-c", "ls"]));
        assert!(wrapped.get_envs().eq(command.get_envs()));
        assert_eq!(wrapped.get_current_dir(), command.get_current_dir());
    }
}
