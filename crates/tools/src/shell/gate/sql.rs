//! Finds statements that destroy data in SQL text.

/// The first such statement's kind.
pub fn destructive(sql: &str) -> Option<&'static str> {
    let code = without_text(sql).to_ascii_uppercase();
    // A client's own commands, such as `\c shop` and `.mode csv`, need no semicolon.
    let lines = code.lines().map(|line| {
        if line.trim_start().starts_with(['\\', '.']) || line.trim() == "GO" { ";" } else { line }
    });
    let code =
        lines.collect::<Vec<_>>().join("\n").replace('(', " ( ").replace(')', " ) ").replace('=', " = ");
    code.split(';').find_map(|statement| judge(&statement.split_whitespace().collect::<Vec<_>>()))
}

fn judge(words: &[&str]) -> Option<&'static str> {
    let drops_data = |[first, second]: &[&str; 2]| *first == "DROP" && !matches!(*second, "NOT" | "DEFAULT");
    match words {
        ["DROP", _, ..] => Some("DROP"),
        ["TRUNCATE", _, ..] => Some("TRUNCATE"),
        ["ALTER", ..] if words.array_windows().any(drops_data) => Some("ALTER ... DROP"),
        ["DELETE", _, ..] => deletes_all(words),
        ["BEGIN" | "DO" | "IF" | "WITH", ..] | ["EXPLAIN", "ANALYZE", ..] => {
            let start = words.iter().position(|word| matches!(*word, "DROP" | "TRUNCATE" | "DELETE"))?;
            judge(&words[start..])
        }
        _ => None,
    }
}

fn deletes_all(words: &[&str]) -> Option<&'static str> {
    let condition = words.split(|word| *word == "WHERE").nth(1);
    let is_unconditional = match condition {
        None | Some(["TRUE" | "1"]) => true,
        Some([left, "=", right]) => left == right,
        Some(_) => false,
    };
    if is_unconditional { Some("DELETE without a condition") } else { None }
}

/// Without comments, and with a placeholder for each string and quoted name.
fn without_text(mut sql: &str) -> String {
    const SKIPPED: [(&str, &str, &str); 5] = [
        ("--", "\n", "\n"),
        ("/*", "*/", " "),
        ("'", "'", " TEXT "),
        ("\"", "\"", " NAME "),
        ("`", "`", " NAME "),
    ];
    let mut code = String::new();
    while let Some(first) = sql.chars().next() {
        match SKIPPED.iter().find(|(open, ..)| sql.starts_with(open)) {
            Some((open, close, placeholder)) => {
                code += placeholder;
                sql = sql[open.len()..].split_once(close).map_or("", |(_, rest)| rest);
            }
            None => {
                code.push(first);
                sql = &sql[first.len_utf8()..];
            }
        }
    }
    code
}
