//! A loop whose common loads go through a tile of workgroup memory.

use vortica_ir::{Loop, cost};

use super::expressions::from_words;
use super::{Writer, emit};
use crate::tiles::Tile;

/// A short body is written this many times, so that a thread has other work while it waits for a result.
const COPIES: u32 = 4;
/// In instructions.
const MAX_COPIED_SIZE: usize = 160;

impl Writer<'_> {
    pub(super) fn tile_memory(&mut self) {
        if let Some(row_vectors) = self.tiles.values().map(|tile| tile.row_vectors).max() {
            let length = row_vectors * self.interface.workgroup_size as usize;
            emit!(self, "var<workgroup> tile: array<vec4<u32>, {length}>;");
        }
    }

    pub(super) fn tiled_loop(&mut self, repeat: &Loop, tile: &Tile) {
        let (rows, passes) = (self.interface.workgroup_size, tile.passes);
        emit!(self, "for (var first_pass = 0u; first_pass < {passes}u; first_pass += {rows}u) {{");
        self.line("workgroupBarrier();");
        self.fill_tile(repeat, tile);
        self.line("workgroupBarrier();");
        for &(reg, first) in &tile.loads {
            let words = [first, first + 1].map(|word| format!("given{}[{}]", word / 4, word % 4));
            self.tiled_loads.insert(reg, from_words(self.ty(reg.into()), words));
        }
        let has_checks = repeat.body.has_check();
        let is_short = cost::size(&repeat.body) <= MAX_COPIED_SIZE;
        let copies = if is_short && passes.is_multiple_of(COPIES) { COPIES } else { 1 };
        self.unless_failed(|this| {
            this.may_have_failed = has_checks;
            emit!(this, "for (var row = 0u; row < min({rows}u, {passes}u - first_pass); row += {copies}u) {{");
            for copy in 0..copies {
                this.line("{");
                emit!(this, "let v{} = i32(first_pass + row + {copy}u);", repeat.counter.0);
                for k in 0..tile.row_vectors {
                    emit!(this, "let given{k} = tile[(row + {copy}u) * {}u + {k}u];", tile.row_vectors);
                }
                this.pass(repeat, false);
                this.line("}");
            }
            this.line("}");
        });
        self.line("}");
    }

    /// A thread that is idle or has failed still loads for the others.
    fn fill_tile(&mut self, repeat: &Loop, tile: &Tile) {
        let may_have_failed = std::mem::take(&mut self.may_have_failed);
        self.line("{");
        emit!(self, "let v{} = i32(min(first_pass + thread, {}u));", repeat.counter.0, tile.passes - 1);
        self.block(&tile.feed);
        let mut words = Vec::new();
        for &(reg, first) in &tile.loads {
            words.truncate(first);
            words.extend(self.words_of(reg.into()));
        }
        words.resize(4 * tile.row_vectors, "0u".into());
        for (k, vector) in words.chunks(4).enumerate() {
            emit!(self, "tile[thread * {}u + {k}u] = vec4<u32>({});", tile.row_vectors, vector.join(", "));
        }
        self.line("}");
        self.may_have_failed = may_have_failed;
    }
}
