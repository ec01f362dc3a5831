//! Reads the options among a command's arguments.

const GIT: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const KUBECTL: &str = "-n -s -v -f -l --namespace --context --kubeconfig --cluster --user --server --token --as \
    --request-timeout";

/// Whether `name` is one of the words of `list`.
pub fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}

/// Whether `arg` is a bundle of short options, such as `-rf`, with one of `letters`.
pub fn has_flag(arg: &str, letters: &str) -> bool {
    let bundle = arg.strip_prefix('-').unwrap_or_default();
    bundle.chars().take_while(char::is_ascii_alphanumeric).any(|letter| letters.contains(letter))
}

/// Whether `arg` is the long option `name`, or an abbreviation of it.
pub fn is_option(arg: &str, name: &str) -> bool {
    let given = arg.split('=').next().unwrap_or_default();
    given.len() > 2 && name.starts_with(given)
}

/// How many of `args` are leading options, of which those in `valued` take the next word.
pub fn leading_options(args: &[&str], valued: &str) -> usize {
    let mut count = 0;
    while let Some(&arg) = args.get(count)
        && arg.starts_with('-')
    {
        if arg == "--" {
            return count + 1;
        }
        let takes = |letter: char| listed(valued, &format!("-{letter}"));
        let ends_bundle = !arg.starts_with("--") && arg.find(takes) == Some(arg.len() - 1);
        count += if listed(valued, arg) || ends_bundle { 2 } else { 1 };
    }
    count.min(args.len())
}

/// Where the subcommand is among `args`, for the programs whose earlier options are known. Otherwise 0.
pub fn subcommand_at(program: &str, args: &[&str]) -> usize {
    match program {
        "git" => leading_options(args, GIT),
        "kubectl" | "oc" => leading_options(args, KUBECTL),
        "terraform" | "tofu" => leading_options(args, ""),
        _ => 0,
    }
}
