//! The examples in the documentation compile.

use vortica_runtime::{Options, Scene};
use vortica_tests::{files_under, in_repository};

#[test]
fn every_vort_block_compiles() {
    let pages = files_under(&in_repository("docs")).into_iter();
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let (mut blocks, mut failures) = (0, Vec::new());
    for page in pages.chain([in_repository("README.md")]) {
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
