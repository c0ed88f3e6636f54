//! The examples in the documentation compile, and its links lead somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};
use vortica_runtime::{Options, Scene};
use vortica_tests::{files_under, in_repository};

#[test]
fn every_vort_block_compiles() {
    let (mut blocks, mut failures) = (0, Vec::new());
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap_or_else(|error| {
            failures.push(format!("{}: {error}", page.display()));
            String::new()
        });
        let mut lines = text.lines().enumerate();
        while let Some((fence, _)) = lines.find(|(_, line)| line.trim() == "```vort") {
            let block = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            // Blank lines in front make an error name its line in the page.
            let source = "\n".repeat(fence + 1) + &block.collect::<Vec<_>>().join("\n");
            failures.extend(Scene::compile(&page, &source, &Options::default()).err().map(|errors| errors.to_string()));
            blocks += 1;
        }
    }
    assert!(blocks > 0, "no block is marked `vort`");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_library_page_is_current() {
    let page = std::fs::read_to_string(in_repository("docs/library.md")).unwrap();
    assert!(
        page.lines().eq(vortica_services::analysis::library_page().lines()),
        "run `vortica reference > docs/library.md`"
    );
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut dead = Vec::new();
    for page in pages() {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            if !is_there && !link.starts_with("https://") {
                dead.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(dead.is_empty(), "{}", dead.join("\n"));
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = files_under(&in_repository("docs")).into_iter();
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain(["README.md", "CHANGELOG.md"].map(in_repository))
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings =
        Parser::new(&text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    let words =
        headings.map(|(_, range)| text[range].replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), ""));
    words.map(|words| words.trim().to_lowercase().replace(' ', "-")).collect()
}
