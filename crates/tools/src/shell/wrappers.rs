//! Programs that run other programs.

use std::sync::Arc;

use super::line::{Command, Feed};
use super::options::{has_flag, leading_options, listed};
use super::word::Word;

/// The words that start a wrapper, its options that take a value, and how many operands precede the command.
const LOCAL: &[(&str, &str, usize)] = &[
    ("builtin", "", 0),
    ("bundle exec", "", 0),
    ("bunx", "-p --package", 0),
    ("busybox", "", 0),
    ("caffeinate", "-t -w", 0),
    ("chrt", "", 1),
    ("command", "", 0),
    ("coproc", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E --timeout", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("npx", "-p --package", 0),
    ("pnpm exec", "", 0),
    ("poetry run", "", 0),
    ("setsid", "", 0),
    ("sshpass", "-p -f -d", 0),
    ("stdbuf", "-i -o -e", 0),
    ("strace", "-e -o -p -s -u", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir", 0),
    ("taskset", "", 1),
    ("time", "-f -o", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("uv run", "-p --python --with --project --directory --extra --group --package --env-file", 0),
    ("xargs", "-a -d -E -I -J -L -n -P -s --max-args --max-procs", 0),
];

const SHELLS: &str = "sh bash zsh dash ksh ash fish su";
const CONTAINER_OPTIONS: &str = "-e -u -w -v -p -f -c -n -H -l -m --env --env-file --user --workdir --volume --publish \
    --name --network --net --entrypoint --platform --mount --file --project-name --profile --context --host --index";
const SSH_OPTIONS: &str = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";

pub enum Inner {
    Words(Vec<Word>),
    Script(Word),
    /// A script on the standard input.
    Input(Arc<str>),
}

#[derive(Default)]
pub struct Wrapped {
    /// How many of the words are the wrapper's own.
    pub own: usize,
    pub inner: Vec<Inner>,
    pub remote: bool,
    pub directory: Option<Word>,
}

impl Wrapped {
    fn words(command: &Command, own: usize) -> Option<Self> {
        if own >= command.words.len() {
            return None;
        }
        let words = &command.words[own..];
        Some(Self { own, inner: vec![Inner::Words(words.to_vec())], ..Self::default() })
    }

    /// The words from `own` on, joined, are a script.
    fn script(command: &Command, own: usize, count: usize) -> Option<Self> {
        let mut words = command.words.iter().skip(own).take(count);
        let mut script = words.next()?.clone();
        for word in words {
            script.extend(&Word::literal(" "));
            script.extend(word);
        }
        Some(Self { own, inner: vec![Inner::Script(script)], ..Self::default() })
    }

    fn input(command: &Command) -> Option<Self> {
        let Some(Feed::Text(script)) = &command.input else { return None };
        Some(Self { own: command.words.len(), inner: vec![Inner::Input(script.clone())], ..Self::default() })
    }
}

pub fn wrapped(command: &Command) -> Wrapped {
    let args = command.arg_texts();
    let after_options = |valued| 1 + leading_options(&args, valued);
    let remote = |wrapped: Wrapped| Wrapped { remote: true, ..wrapped };
    let wrapped = match command.name() {
        name if listed(SHELLS, name) => shell(command, &args),
        "eval" => Wrapped::script(command, 1, usize::MAX),
        "trap" => Wrapped::script(command, after_options(""), 1),
        "watch" => Wrapped::script(command, after_options("-n --interval"), usize::MAX),
        "find" => find(command, &args),
        "command" if args.first().is_some_and(|arg| has_flag(arg, "vV")) => None,
        "ssh" => {
            let host = after_options(SSH_OPTIONS);
            let own = host + 1 + leading_options(args.get(host..).unwrap_or_default(), SSH_OPTIONS);
            Wrapped::script(command, own, usize::MAX).or_else(|| Wrapped::input(command)).map(remote)
        }
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
            container(command, &args).map(remote)
        }
        "kubectl" | "oc" => {
            let dashes = args.iter().position(|arg| *arg == "--");
            dashes.and_then(|dashes| Wrapped::words(command, dashes + 2)).map(remote)
        }
        _ => local(command, &args),
    };
    wrapped.unwrap_or(Wrapped { own: command.words.len(), ..Wrapped::default() })
}

fn shell(command: &Command, args: &[&str]) -> Option<Wrapped> {
    const VALUED: &str = "-o -O --rcfile --init-file";
    match args.iter().position(|arg| has_flag(arg, "c") || *arg == "--command") {
        Some(flag) => Wrapped::script(command, 1 + flag + leading_options(&args[flag..], VALUED), 1),
        None if leading_options(args, VALUED) == args.len() || args.contains(&"-s") => {
            Wrapped::input(command)
        }
        None => None,
    }
}

fn local(command: &Command, args: &[&str]) -> Option<Wrapped> {
    let name = command.name();
    let (start, valued, operands) = LOCAL.iter().find(|(start, ..)| match start.split_once(' ') {
        Some((program, subcommand)) => program == name && args.first() == Some(&subcommand),
        None => *start == name,
    })?;
    let mut at = start.matches(' ').count();
    at += leading_options(&args[at..], valued) + operands;
    at += args
        .iter()
        .skip(at)
        .take_while(|arg| arg.split_once('=').is_some_and(|(name, _)| !name.contains('/')))
        .count();
    let option =
        |names: &str| args.iter().take(at + 1).position(|arg| listed(names, arg)).map(|index| index + 2);
    let script = match name {
        "env" => option("-S --split-string"),
        "flock" | "npx" => option("-c --command --call"),
        _ => None,
    };
    if let Some(own) = script {
        return Wrapped::script(command, own, usize::MAX);
    }
    let mut wrapped = Wrapped::words(command, at + 1)?;
    let chdir = if name == "env" { "-C --chdir" } else { "-D --chdir --directory" };
    wrapped.directory = option(chdir).and_then(|index| command.words.get(index).cloned());
    if let ("xargs", [Inner::Words(words)]) = (name, wrapped.inner.as_mut_slice()) {
        // It adds arguments of its own.
        let search = match &command.input {
            Some(Feed::Found(args)) => Some(args.clone()),
            _ => None,
        };
        words.push(Word { dynamic: true, search, ..Word::default() });
    }
    Some(wrapped)
}

fn container(command: &Command, args: &[&str]) -> Option<Wrapped> {
    let mut at = leading_options(args, CONTAINER_OPTIONS);
    if listed("compose container", args.get(at)?) {
        at += 1 + leading_options(&args[at + 1..], CONTAINER_OPTIONS);
    }
    if !listed("exec run", args.get(at)?) {
        return None;
    }
    at += 1 + leading_options(&args[at + 1..], CONTAINER_OPTIONS);
    Wrapped::words(command, at + 2)
}

fn find(command: &Command, args: &[&str]) -> Option<Wrapped> {
    let is_action = |text: &str| listed("-exec -execdir -ok -okdir", text);
    let first = args.iter().position(|arg| is_action(arg))?;
    let (tests, actions) = command.args().split_at(first);
    let found = Word {
        source: "{}".to_owned(),
        search: Some(tests.into()),
        ..found_by(tests).unwrap_or(Word { dynamic: true, ..Word::literal("{}") })
    };
    let mut inner = Vec::new();
    for action in actions.split(|word| word.text == ";" || word.text == "+") {
        let mut words = Vec::new();
        for word in action.iter().skip_while(|word| !is_action(&word.text)).skip(1) {
            if word.text == "{}" {
                // Only the first action is known to follow from the tests before it.
                let search = if inner.is_empty() { found.search.clone() } else { None };
                words.push(Word { source: word.source.clone(), search, ..found.clone() });
            } else {
                words.push(Word { dynamic: word.dynamic || word.text.contains("{}"), ..word.clone() });
            }
        }
        if !words.is_empty() {
            inner.push(Inner::Words(words));
        }
    }
    Some(Wrapped { own: first + 1, inner, ..Wrapped::default() })
}

/// What `{}` stands for, if the search is for one name in one folder.
fn found_by(args: &[Word]) -> Option<Word> {
    let [folder, tests @ ..] = args else { return None };
    let is_simple = tests.first()?.text.starts_with('-')
        && args.iter().all(|word| !word.dynamic && !listed("-o -or ! -not , -L -follow", &word.text));
    if !is_simple {
        return None;
    }
    let name = tests.iter().skip_while(|word| word.text != "-name").nth(1)?;
    Some(Word { found: Some(name.text.clone()), ..folder.clone() })
}
