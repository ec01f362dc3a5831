//! Where the usual tools keep their caches, credentials and sockets.

use std::fs;
use std::path::{Path, PathBuf};

use crate::paths::{find_program, resolve};

/// Gives a variable's value.
pub type Variable<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Folders that a variable can move, with their usual places.
const BASES: &[(&str, &str)] = &[
    ("CARGO_HOME", "~/.cargo"),
    ("GOPATH", "~/go"),
    ("GRADLE_USER_HOME", "~/.gradle"),
    ("XDG_CACHE_HOME", if cfg!(target_os = "macos") { "~/Library/Caches" } else { "~/.cache" }),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
];

/// Each program with its caches. None of them is a folder of programs on the `PATH`, or of a tool's settings.
const CACHES: &[(&str, &str)] = &[
    ("bun", "~/.bun/install/cache"),
    ("cargo", "$CARGO_HOME/registry $CARGO_HOME/git $CARGO_TARGET_DIR"),
    ("ccache", "$XDG_CACHE_HOME/ccache $CCACHE_DIR"),
    ("composer", "$XDG_CACHE_HOME/composer"),
    ("corepack", "$XDG_CACHE_HOME/node/corepack"),
    ("deno", "$XDG_CACHE_HOME/deno"),
    ("dotnet", "~/.nuget/packages"),
    ("go", "$XDG_CACHE_HOME/go-build $GOPATH/pkg $GOCACHE $GOMODCACHE"),
    ("golangci-lint", "$XDG_CACHE_HOME/golangci-lint"),
    ("java", "~/.m2/repository ~/.m2/wrapper $GRADLE_USER_HOME/caches $GRADLE_USER_HOME/wrapper"),
    ("java", "$GRADLE_USER_HOME/daemon $GRADLE_USER_HOME/native $GRADLE_USER_HOME/.tmp"),
    ("npm", "~/.npm $npm_config_cache $NPM_CONFIG_CACHE $XDG_CACHE_HOME/node-gyp"),
    ("pnpm", "$XDG_CACHE_HOME/pnpm $XDG_DATA_HOME/pnpm/store"),
    ("poetry", "$XDG_CACHE_HOME/pypoetry"),
    ("python3", "$XDG_CACHE_HOME/pip $PIP_CACHE_DIR"),
    ("sccache", "$XDG_CACHE_HOME/sccache"),
    ("uv", "$XDG_CACHE_HOME/uv ~/.cache/uv $UV_CACHE_DIR"),
    ("yarn", "$XDG_CACHE_HOME/yarn ~/.yarn/berry"),
    ("zig", "$XDG_CACHE_HOME/zig"),
];

/// Without these, a Cargo inside would not wait for one outside.
const CACHE_LOCKS: &str = "$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate";

const CREDENTIALS: &str = "~/.ssh ~/.gnupg $GNUPGHOME ~/.aws $AWS_SHARED_CREDENTIALS_FILE ~/.azure ~/.kube ~/.oci \
    ~/.docker/config.json ~/.netrc ~/.git-credentials ~/.pgpass ~/.my.cnf ~/.pypirc ~/.vault-token ~/.password-store \
    ~/.gem/credentials ~/.terraform.d/credentials.tfrc.json $CARGO_HOME/credentials $CARGO_HOME/credentials.toml \
    $XDG_CONFIG_HOME/gcloud $GOOGLE_APPLICATION_CREDENTIALS $XDG_CONFIG_HOME/gh $XDG_CONFIG_HOME/glab-cli \
    $XDG_CONFIG_HOME/git/credentials $XDG_CONFIG_HOME/github-copilot $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/rclone \
    $XDG_DATA_HOME/keyrings ~/.cache/huggingface/token ~/.claude/.credentials.json ~/.claude.json ~/.codex/auth.json \
    ~/.gemini/oauth_creds.json ~/.mozilla $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium \
    ~/Library/Keychains ~/.bash_history ~/.zsh_history $XDG_RUNTIME_DIR";

/// Settings that an install needs, so they are hidden only when they hold a token.
const MAY_HOLD_TOKENS: &str = "~/.npmrc ~/.yarnrc.yml";
const TOKEN_KEYS: [&str; 3] = ["_auth", "_password", "npmAuth"];

/// The `PATH` leads through this folder to Node.js.
const STILL_READABLE: &str = "$XDG_RUNTIME_DIR/fnm_multishells";

const DAEMON_SOCKETS: &str = "/run/docker.sock /run/docker /run/containerd /run/podman /run/dbus /run/libvirt \
    /run/snapd.socket /run/systemd/private /run/screen /tmp/.X11-unix ~/.docker/run ~/.docker/desktop $SSH_AUTH_SOCK";

/// They matter when the project is the home itself.
const START_UP_FILES: &str = "~/.bashrc ~/.bash_profile ~/.profile ~/.zshrc ~/.zshenv ~/.zprofile ~/.gitconfig \
    $XDG_CONFIG_HOME/git/config $XDG_CONFIG_HOME/fish/config.fish";

/// The well-known places of one user.
#[derive(Clone, Debug)]
pub struct Places {
    pub(super) home: PathBuf,
    /// Each with the program that uses it.
    pub(super) caches: Vec<(&'static str, PathBuf)>,
    pub(super) cache_locks: Vec<PathBuf>,
    pub(super) credentials: Vec<PathBuf>,
    pub(super) still_readable: Vec<PathBuf>,
    pub(super) daemon_sockets: Vec<PathBuf>,
    pub(super) start_up_files: Vec<PathBuf>,
}

impl Places {
    pub(super) fn of(home: &Path, variable: Variable<'_>) -> Self {
        let paths = |list: &str| -> Vec<PathBuf> {
            let paths = list.split_ascii_whitespace().filter_map(|path| expand(path, home, variable));
            // A variable that names the home, or a folder above it, says nothing about one tool.
            paths.filter(|path| !home.starts_with(path)).collect()
        };
        let mut caches = Vec::new();
        for (program, list) in CACHES {
            caches.extend(paths(list).into_iter().map(|path| (*program, path)));
        }
        let mut credentials = paths(CREDENTIALS);
        credentials.extend(paths(MAY_HOLD_TOKENS).into_iter().filter(|file| holds_token(file)));
        let mut daemon_sockets = paths(DAEMON_SOCKETS);
        daemon_sockets.push(format!("/tmp/tmux-{}", rustix::process::getuid().as_raw()).into());
        Self {
            home: resolve(home),
            caches,
            cache_locks: paths(CACHE_LOCKS),
            credentials,
            still_readable: paths(STILL_READABLE),
            daemon_sockets,
            start_up_files: paths(START_UP_FILES),
        }
    }

    /// Makes the missing caches of the installed programs, which could not make them from inside.
    pub(super) fn make_caches(&self) {
        for (program, cache) in &self.caches {
            if !cache.exists() && find_program(program, &[]).is_some() {
                // A program whose cache cannot be made says so itself.
                fs::create_dir_all(cache).ok();
            }
        }
    }
}

/// `None` if the path starts with a variable that names no place.
fn expand(path: &str, home: &Path, variable: Variable<'_>) -> Option<PathBuf> {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let start = match first.strip_prefix('$') {
        None if first == "~" => home.to_owned(),
        None => return Some(path.into()),
        Some(name) => match variable(name) {
            Some(value) if value.starts_with('/') => value.into(),
            _ => expand(BASES.iter().find(|(base, _)| *base == name)?.1, home, variable)?,
        },
    };
    Some(if rest.is_empty() { start } else { start.join(rest) })
}

fn holds_token(file: &Path) -> bool {
    let text = fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    // `${NPM_TOKEN}` only names one.
    text.lines().any(|line| TOKEN_KEYS.iter().any(|key| line.contains(key)) && !line.contains("${"))
}
