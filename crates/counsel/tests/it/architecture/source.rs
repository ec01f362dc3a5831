//! A crate's modules, with what each defines and names.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{end_of_item, is_word, tokens};

/// The words between the `::`. The crate's root is the empty path.
pub type Path = Vec<String>;

/// Reads a file by its name under `src`.
type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub struct Module {
    defined: BTreeSet<String>,
    /// By the name that each import gets here.
    imported: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// Every path in its imports and its code.
    pub named: BTreeSet<Path>,
    /// The type and the name of each function in an `impl` that has no trait.
    pub methods: BTreeSet<(String, String)>,
    /// The receiver and the name of each call such as `self.name()` or `Self::name`.
    pub calls: BTreeSet<(String, String)>,
}

#[derive(Default)]
pub struct Crate {
    pub modules: BTreeMap<Path, Module>,
}

impl Crate {
    pub fn read(files: Files) -> Self {
        let root = files("lib.rs").or_else(|| files("main.rs")).unwrap_or_default();
        let mut source = Self::default();
        source.add(Vec::new(), &tokens(&root), files);
        source
    }

    fn add(&mut self, path: Path, code: &[String], files: Files) {
        let mut module = Module::default();
        let mut at = 0;
        while at + 2 < code.len() {
            let next = &code[at + 1];
            match code[at].as_str() {
                "mod" => {
                    let child = [path.clone(), vec![next.clone()]].concat();
                    let end = end_of_item(code, at);
                    if code[at + 2] == "{" {
                        self.add(child, &code[at + 3..end], files);
                    } else {
                        let name = child.join("/");
                        let text = files(&format!("{name}.rs")).or_else(|| files(&format!("{name}/mod.rs")));
                        self.add(child, &tokens(&text.expect("a module has its file")), files);
                    }
                    at = end;
                    continue;
                }
                "use" if next != "<" => {
                    at = module.add_use(code, at + 1, Vec::new());
                    continue;
                }
                "struct" | "enum" | "trait" | "type" | "const" | "static" | "fn" => {
                    module.defined.insert(next.clone());
                }
                "impl" if at == 0 || ["}", ";", "]"].contains(&code[at - 1].as_str()) => {
                    module.add_impl(&code[at..end_of_item(code, at)]);
                }
                word if is_word(word) && (at == 0 || code[at - 1] != "::") => module.add_mention(code, at),
                _ => {}
            }
            at += 1;
        }
        self.modules.insert(path, module);
    }

    /// The module that defines what `path` names in the module `from`, if that is in this crate.
    pub fn resolve(&self, from: &Path, path: &[String]) -> Option<Path> {
        self.follow(from, path, 0)
    }

    fn follow(&self, from: &Path, path: &[String], detours: usize) -> Option<Path> {
        // Imports can lead in a circle, as `use serde_json::serde_json` or two globs do.
        const MOST_DETOURS: usize = 6;
        let module = self.modules.get(from).filter(|_| detours <= MOST_DETOURS)?;
        let Some((first, rest)) = path.split_first() else { return Some(from.clone()) };
        let child = [from.clone(), vec![first.clone()]].concat();
        match first.as_str() {
            "crate" => self.follow(&Vec::new(), rest, detours),
            "self" => self.follow(from, rest, detours),
            "super" => self.follow(&from.split_last()?.1.to_vec(), rest, detours),
            _ if self.modules.contains_key(&child) => self.follow(&child, rest, detours),
            _ if module.imported.contains_key(first) => {
                self.follow(from, &[&module.imported[first][..], rest].concat(), detours + 1)
            }
            _ if module.defined.contains(first) => Some(from.clone()),
            _ => module.globs.iter().find_map(|glob| self.follow(from, &[glob, path].concat(), detours + 1)),
        }
    }
}

impl Module {
    /// Takes the use tree at `at`, and returns the position after it.
    fn add_use(&mut self, code: &[String], mut at: usize, mut path: Path) -> usize {
        while code[at] == "::" || (is_word(&code[at]) && code[at] != "as") {
            let names_its_parent = code[at] == "self" && !path.is_empty();
            if code[at] != "::" && !names_its_parent {
                path.push(code[at].clone());
            }
            at += 1;
        }
        match code[at].as_str() {
            "{" => {
                while code[at] != "}" {
                    at += 1;
                    if code[at] != "}" {
                        at = self.add_use(code, at, path.clone());
                    }
                }
                return at + 1;
            }
            "*" => {
                self.globs.push(path.clone());
                at += 1;
            }
            "as" => {
                self.imported.insert(code[at + 1].clone(), path.clone());
                at += 2;
            }
            _ => {
                self.imported.insert(path.last().expect("a name").clone(), path.clone());
            }
        }
        self.named.insert(path);
        at
    }

    fn add_impl(&mut self, item: &[String]) {
        let mut type_name = None;
        let mut angles = 0;
        for token in item[1..].iter().take_while(|token| *token != "{" && *token != "where") {
            match token.as_str() {
                "<" => angles += 1,
                ">" => angles -= 1,
                "for" if angles == 0 => return,
                word if angles == 0 && is_word(word) => type_name = Some(token),
                _ => {}
            }
        }
        for pair in item.windows(2).filter(|pair| pair[0] == "fn") {
            self.methods.insert((type_name.expect("a type").clone(), pair[1].clone()));
        }
    }

    /// Takes the path or the call that starts with the word at `at`.
    fn add_mention(&mut self, code: &[String], at: usize) {
        let token = |offset: usize| code.get(at + offset).map(String::as_str).unwrap_or_default();
        if token(1) == "::" || (token(1) == "." && token(3) == "(") {
            self.calls.insert((token(0).to_lowercase(), token(2).to_owned()));
        }
        let mut path = vec![code[at].clone()];
        while token(2 * path.len() - 1) == "::" && is_word(token(2 * path.len())) {
            path.push(token(2 * path.len()).to_owned());
        }
        // A lone word in lower case is a variable or a field, unless it is called.
        let is_item = path.len() > 1 || token(0).starts_with(char::is_uppercase) || token(1) == "(";
        if is_item && (at == 0 || !matches!(code[at - 1].as_str(), "." | "fn")) {
            self.named.insert(path);
        }
    }
}
