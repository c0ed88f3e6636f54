//! The manual, cut into sections that can be searched.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

macro_rules! pages {
    ($($name:literal),*) => { [$(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/", $name, ".md"))),*] };
}

const PAGES: &[&str] = &pages![
    "tutorial",
    "editor",
    "sandbox",
    "language",
    "library",
    "drawing",
    "computations",
    "layouts",
    "formulas",
    "gradients",
    "bodies",
    "modules",
    "modules/bodies_and_particles",
    "modules/bodies_in_flows",
    "modules/cloth",
    "modules/elements",
    "modules/integrators",
    "modules/lattice",
    "modules/mpm",
    "modules/projection",
    "modules/sph",
    "data",
    "meshes",
    "recording",
    "web",
    "python",
    "cli",
    "formats",
    "limits",
    "taichi"
];

/// Code in a line of prose stands in backticks.
pub enum Block {
    Paragraph(String),
    Code { text: String, is_scene: bool },
    Row { cells: Vec<String>, is_head: bool },
}

pub struct Section {
    pub page: String,
    pub title: String,
    pub blocks: Vec<Block>,
}

pub static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| PAGES.iter().copied().flat_map(sections).collect());

fn sections(page: &str) -> Vec<Section> {
    let (mut sections, mut text, mut cells, mut is_scene) = (Vec::<Section>::new(), String::new(), Vec::new(), false);
    let mut is_in_image = false;
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        let mut block = None;
        match event {
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => is_in_image = !is_in_image,
            Event::Text(part) if !is_in_image => text += &part,
            Event::Code(part) => text += &format!("`{part}`"),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::Start(Tag::Item) => text += if text.is_empty() { "• " } else { "\n\n• " },
            Event::Start(Tag::CodeBlock(kind)) => {
                is_scene = matches!(kind, CodeBlockKind::Fenced(it) if matches!(&*it, "vort" | ""))
            }
            Event::End(TagEnd::CodeBlock) => {
                block = Some(Block::Code { text: std::mem::take(&mut text).trim_end().into(), is_scene })
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item) if !text.is_empty() => {
                block = Some(Block::Paragraph(std::mem::take(&mut text)))
            }
            Event::End(TagEnd::TableCell) => cells.push(std::mem::take(&mut text)),
            Event::End(end @ (TagEnd::TableHead | TagEnd::TableRow)) => {
                block = Some(Block::Row { cells: std::mem::take(&mut cells), is_head: end == TagEnd::TableHead })
            }
            Event::End(TagEnd::Heading(_)) => {
                let title = std::mem::take(&mut text).replace('`', "");
                let page = sections.first().map_or(&title, |first| &first.page).clone();
                sections.push(Section { page, title, blocks: Vec::new() });
            }
            _ => {}
        }
        sections.last_mut().into_iter().zip(block).for_each(|(section, block)| section.blocks.push(block));
    }
    sections
}

impl Block {
    /// `word` must be in lower case.
    pub fn has(&self, word: &str) -> bool {
        match self {
            Block::Paragraph(text) | Block::Code { text, .. } => text.to_lowercase().contains(word),
            Block::Row { cells, .. } => cells.iter().any(|cell| cell.to_lowercase().contains(word)),
        }
    }

    fn defines(&self, word: &str) -> bool {
        let Block::Row { cells, is_head: false } = self else { return false };
        cells[0].to_lowercase().split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word)
    }
}

/// The positions of the sections that have all the words. Those that are about one come first.
pub fn search(words: &[String]) -> Vec<usize> {
    let rank = |section: &Section, word: &String| {
        let has = |test: fn(&Block, &str) -> bool| section.blocks.iter().any(|block| test(block, word));
        [section.title.to_lowercase().contains(word), has(Block::defines), has(Block::has)].iter().position(|&is| is)
    };
    let ranked = |(k, section)| Some((words.iter().map(|word| rank(section, word)).sum::<Option<usize>>()?, k));
    let mut found: Vec<(usize, usize)> = SECTIONS.iter().enumerate().filter_map(ranked).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, position)| position).collect()
}
