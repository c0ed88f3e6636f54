//! Finds and renames the uses of a name, in every open text and in the files that those use.

use std::collections::BTreeMap;
use std::path::Path;

use line_index::LineIndex;
use lsp_types::{Location, ReferenceParams, RenameParams, TextDocumentPositionParams, TextEdit};
use serde_json::{Value, json};
use vortica_services::analysis::{Analysis, Uses};
use vortica_services::{analyse, is_same_file};

use super::Server;
use super::positions::{offset_of, path_of, range_of, uri_of};

impl Server {
    pub(super) fn references(&self, params: &ReferenceParams) -> Vec<Location> {
        let places = self.places(&params.text_document_position, |_, _| Ok(())).unwrap_or_default().into_iter();
        places
            .filter(|&(_, declares)| params.context.include_declaration || !declares)
            .map(|(place, _)| place)
            .collect()
    }

    pub(super) fn rename(&self, params: &RenameParams) -> Result<Value, String> {
        let places =
            self.places(&params.text_document_position, |it, uses| it.check_renaming(uses, &params.new_name))?;
        let mut changes: BTreeMap<String, Vec<TextEdit>> = BTreeMap::new();
        for (Location { uri, range }, _) in places {
            changes.entry(uri.as_str().into()).or_default().push(TextEdit::new(range, params.new_name.clone()));
        }
        Ok(json!({ "changes": changes }))
    }

    /// Each with whether it is the declaration. `check` sees what each open text knows of them.
    fn places(
        &self,
        at: &TextDocumentPositionParams,
        check: impl Fn(&Analysis, &Uses) -> Result<(), String>,
    ) -> Result<Vec<(Location, bool)>, String> {
        const UNKNOWN: &str = "this is no name that the scene declares";
        let (uri, loader) = (&at.text_document.uri, |path: &Path| self.read(path));
        let (file, offset) = (path_of(uri), offset_of(self.0.get(uri).ok_or(UNKNOWN)?, at.position));
        let find = |root: &Path, text: &str, file: &Path, offset: usize| {
            let analysis = Analysis { loader: &loader, ..analyse(root, text) };
            analysis.uses(file, offset).map(|uses| check(&analysis, &uses).map(|()| uses))
        };
        // Another scene may use the file with the declaration, and not this one.
        let first = self.0.iter().find_map(|(uri, text)| find(&path_of(uri), text, &file, offset)).ok_or(UNKNOWN)??;
        let (home, offset) = (&first.sources.file(first.declaration).path, first.declaration.start as usize);
        let mut places = Vec::new();
        for uses in self.0.iter().filter_map(|(uri, text)| find(&path_of(uri), text, home, offset)) {
            let uses = uses?;
            let by_file = uses.spans.chunk_by(|a, b| a.file == b.file);
            for spans in by_file.filter(|spans| !uses.sources.file(spans[0]).is_built_in()) {
                let file = uses.sources.file(spans[0]);
                let open = self.0.keys().find(|uri| is_same_file(&path_of(uri), &file.path)).cloned();
                let (uri, lines) = (open.or_else(|| uri_of(&file.path)).ok_or(UNKNOWN)?, LineIndex::new(&file.text));
                places.extend(spans.iter().map(|&span| {
                    (
                        Location::new(uri.clone(), range_of(&lines, span.start as usize..span.end as usize)),
                        span == uses.declaration,
                    )
                }));
            }
        }
        places.sort_by_key(|(place, _)| (place.uri.as_str().to_owned(), place.range.start));
        places.dedup();
        Ok(places)
    }
}
