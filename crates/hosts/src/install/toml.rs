//! Edits Codex's `config.toml`, which gets the server alone, and keeps its comments and its layout.

use counsel_config::in_a_host::SERVER;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::addition::{Addition, is_our_server};
use super::document::{Document, name_is_taken};

pub struct Toml {
    document: DocumentMut,
    /// The parser forgets them.
    has_crlf: bool,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("it is not valid TOML: {} on line {}", error.message(), before.matches('\n').count() + 1)
        })?;
        Ok(Self { document, has_crlf: text.contains("\r\n") })
    }

    fn table(&mut self, name: &str) -> Option<&mut dyn TableLike> {
        self.document.as_table_mut().get_mut(name)?.as_table_like_mut()
    }
}

impl Document for Toml {
    fn has(&self, keys: &[&str]) -> bool {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key)).is_some()
    }

    fn holds(&self, addition: &Addition) -> bool {
        let Addition::Server { table, .. } = addition else { return false };
        let server = self.document.get(table).and_then(|servers| servers.get(SERVER));
        server.is_some_and(|server| is_our_server(&json!({ "args": strings(server.get("args")) })))
    }

    fn add(&mut self, addition: &Addition) -> Result<(), String> {
        let Addition::Server { table, entry: Value::Object(entry) } = addition else { return Ok(()) };
        if self.has(&[table, SERVER]) && !self.holds(addition) {
            return Err(name_is_taken());
        }
        if !self.has(&[table]) {
            let mut servers = Table::new();
            servers.set_implicit(true);
            self.document.insert(table, servers.into());
        }
        let is_inline = self.document.get(table).is_some_and(Item::is_inline_table);
        let servers = self.table(table).ok_or_else(|| format!("`{table}` is not a table"))?;
        let blank = if is_inline { Table::new().into_inline_table().into() } else { Table::new().into() };
        let Some(server) = servers.entry(SERVER).or_insert(blank).as_table_like_mut() else { return Ok(()) };
        // What the user has changed or added stays, but for the program.
        for (key, wanted) in entry {
            let old = server.get(key);
            let new = match wanted {
                Value::Array(items) => {
                    let mut all = strings(old);
                    let count = all.len();
                    let missing =
                        items.iter().filter_map(Value::as_str).filter(|item| !strings(old).contains(item));
                    all.extend(missing);
                    if old.is_some() && all.len() == count { continue } else { Array::from_iter(all).into() }
                }
                Value::String(text)
                    if old.is_none() || (key == "command" && old.and_then(Item::as_str) != Some(text)) =>
                {
                    text.into()
                }
                Value::Number(number) if old.is_none() => number.as_i64().unwrap_or_default().into(),
                _ => continue,
            };
            server.insert(key, Item::Value(new));
        }
        Ok(())
    }

    fn remove(&mut self, addition: &Addition) {
        if let Addition::Server { table, .. } = addition
            && self.holds(addition)
            && let Some(servers) = self.table(table)
        {
            servers.remove(SERVER);
        }
    }

    fn prune(&mut self, keys: &[&str]) {
        if let [name] = keys
            && self.table(name).is_some_and(|table| table.is_empty())
        {
            self.document.remove(name);
        }
    }

    fn text(&self) -> String {
        let text = self.document.to_string();
        if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }
}

fn strings(list: Option<&Item>) -> Vec<&str> {
    list.and_then(Item::as_array).into_iter().flatten().filter_map(|item| item.as_str()).collect()
}
