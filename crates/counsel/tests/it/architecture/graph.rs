//! Which module imports which of its siblings.

use std::collections::{BTreeMap, BTreeSet};

use super::source::{Crate, Module, Path};

/// For an importing and an imported sibling, one place where that happens.
pub type Imports = BTreeMap<(String, String), String>;

/// What a module's children import counts as its own import. A parent and its child may use each other.
pub fn imports_by_parent(source: &Crate) -> BTreeMap<Path, Imports> {
    let mut by_parent: BTreeMap<Path, Imports> = BTreeMap::new();
    for (from, module) in &source.modules {
        for (to, what) in uses(source, from, module) {
            let shared = from.iter().zip(&to).take_while(|(ours, theirs)| ours == theirs).count();
            if let (Some(importer), Some(imported)) = (from.get(shared), to.get(shared)) {
                let imports = by_parent.entry(from[..shared].to_vec()).or_default();
                let example = format!("{} uses {what}", from.join("/"));
                imports.entry((importer.clone(), imported.clone())).or_insert(example);
            }
        }
    }
    by_parent
}

/// The modules that one uses, each with the name by which it does.
fn uses(source: &Crate, from: &Path, module: &Module) -> Vec<(Path, String)> {
    let mut uses = Vec::new();
    for path in &module.named {
        if let Some(to) = source.resolve(from, path) {
            uses.push((to, path.join("::")));
        }
    }
    // A method needs no import, so it is known by its receiver: `self`, or a variable named for the type.
    for (to, other) in &source.modules {
        for (type_name, method) in &other.methods {
            let is_called_on = |receiver: String| module.calls.contains(&(receiver, method.clone()));
            let is_own = module.methods.iter().any(|(_, own)| own == method);
            let extends_type = module.methods.iter().any(|(own, _)| own == type_name);
            let is_called =
                is_called_on(type_name.to_lowercase()) || (extends_type && is_called_on("self".into()));
            let definer = |user: &Path| source.resolve(user, std::slice::from_ref(type_name));
            if is_called && !is_own && definer(from) == definer(to) {
                uses.push((to.clone(), format!("{type_name}::{method}")));
            }
        }
    }
    uses
}

/// Every import that lies on a circle.
pub fn in_circles(imports: &Imports) -> Vec<String> {
    let mut lines = Vec::new();
    for ((from, to), example) in imports {
        if reachable(imports, to).contains(from.as_str()) {
            lines.push(format!("{from} → {to}: {example}"));
        }
    }
    lines
}

fn reachable<'a>(imports: &'a Imports, start: &'a str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        for (from, to) in imports.keys() {
            if from == module && reached.insert(to.as_str()) {
                waiting.push(to);
            }
        }
    }
    reached
}
