//! Regenerates `data/catalogue.json` from a copy of models.dev's `api.json` and from `data/additions.json`.

use std::error::Error;
use std::fs;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args_os().nth(1).ok_or("usage: cargo run --example catalogue -- API_JSON")?;
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let text =
        counsel_provider::catalogue::bundle(&fs::read(source)?, &fs::read(data.join("additions.json"))?)?;
    Ok(fs::write(data.join("catalogue.json"), text)?)
}
