//! `export`.

use std::path::Path;

use anyhow::Context;
use vortica_runtime::{CompileError, Engine, Snapshot};
use vortica_scenes::{GalleryScene, TOPICS};
use vortica_web::{Card, Opening};

use super::schedule::compile_for;
use super::{complain, progress_bar, say, wrong_call};
use crate::cli::{Common, Export};
use crate::export::{page_of, save};
use crate::scene_source::SceneSource;

pub fn export(Export { scene, output, resume, .. }: &Export, common: &Common) -> anyhow::Result<()> {
    let Some(scene) = scene else { return gallery(output, common) };
    let is_page = |end: &std::ffi::OsStr| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm");
    if !output.extension().is_some_and(is_page) {
        return Err(wrong_call(format!("a page's name must end in .html, and {} does not", output.display())));
    }
    let checkpoint = resume.as_deref().map(Snapshot::load).transpose()?;
    let (scene, options) = (compile_for(scene, checkpoint.as_ref(), None, common)?, common.engine_options());
    let opening = Opening { seed: options.seed, checkpoint: checkpoint.as_ref(), params: None };
    let notes = crate::export::export(&Engine::new(options), &scene, opening, output)?;
    let resumed = resume.iter().map(|path| format!("embeds {}", path.display()));
    Ok(resumed.chain(notes).try_for_each(|note| say(&note))?)
}

/// Each page's still picture is the scene's thumbnail.
fn gallery(folder: &Path, common: &Common) -> anyhow::Result<()> {
    let options = common.options();
    if !options.overrides.is_empty() || !options.loads.is_empty() {
        return Err(wrong_call("`--set` and `--load` are for one scene, and not for `--gallery`"));
    }
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut scenes = vortica_scenes::gallery();
    scenes.sort_by_key(|scene| TOPICS.iter().position(|&topic| topic == scene.topic));
    let (mut cards, progress) = (Vec::new(), progress_bar(scenes.len() as u64, "scenes"));
    for scene in progress.wrap_iter(scenes.iter()) {
        let opening = Opening { seed: common.engine_options().seed, ..Opening::default() };
        match page_of(&SceneSource::built_in(scene).compile(&options)?, opening) {
            Ok(page) => {
                let card = card_of(scene);
                save(&folder.join(&card.file), &page.html(scene.thumbnail()))?;
                cards.push(card);
            }
            Err(error) => {
                let CompileError { sources, diagnostics } = error.downcast()?;
                let (location, why) = (sources.locate(diagnostics[0].span), &diagnostics[0].message);
                progress.suspend(|| complain(&format!("note: left out {}: {location}: {why}", scene.name)));
            }
        }
    }
    let index = folder.join("index.html");
    save(&index, &vortica_web::index(&cards))?;
    Ok(say(&format!("wrote {} of {} scenes, and {}", cards.len(), scenes.len(), index.display()))?)
}

fn card_of(scene: &GalleryScene) -> Card<'static> {
    let [title, invitation] = [0, 1].map(|line| scene.heading().nth(line).unwrap_or_default());
    Card { file: format!("{}.html", scene.name), topic: scene.topic, title, invitation, thumbnail: scene.thumbnail() }
}
