//! A reader who follows a link arrives.

use std::path::Path;

use super::assert_none;
use super::page::{self, Page, repository};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn leads_somewhere(from: &Page, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => from.name.clone(),
        file => Path::new(&from.name).with_file_name(file).display().to_string(),
    };
    if !repository().join(&target).exists() {
        return false;
    }
    wanted.is_empty() || Page::read(&target).headings.iter().any(|heading| anchor(heading) == wanted)
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut faults = Vec::new();
    for page in page::all().into_iter().chain([Page::read("ARCHITECTURE.md")]) {
        let broken = page.links.iter().filter(|link| !link.contains("://") && !leads_somewhere(&page, link));
        faults.extend(broken.map(|link| format!("{}: {link} leads nowhere", page.name)));
    }
    assert_none(faults);
}

#[test]
fn the_table_of_contents_has_every_page() {
    let contents = Page::read("docs/README.md");
    let mut missing: Vec<_> = page::all().into_iter().map(|page| page.name).collect();
    missing.retain(|name| !name.ends_with("README.md"));
    missing.retain(|name| !contents.links.iter().any(|link| *name == format!("docs/{link}")));
    assert_none(missing);
}
