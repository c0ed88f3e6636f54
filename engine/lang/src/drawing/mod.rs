//! Reads `draw`, `plot`, `view` and the like, and makes the module's drawing.

mod annotations;
mod bodies;
mod flows;
mod framing;
mod grids;
pub mod layers;
mod options;
mod pictures;
mod plots;
mod trails;

use vortica_ir::{Builder, Emit, Module, Operand, Panel, passes};

use crate::Diagnostic;
use crate::diagnostic::{Failed, Report};
use crate::emit::{Code, Frame, Unit};
use crate::lower::{Calls, Scope, entry_point};
use crate::typed::{Directive, DirectiveKind, Group, Picture};
use crate::values::Mode;

/// Writes two functions at once: the entry point that computes what layers show of fields, and the one that yields
/// their settings.
struct Painter<'w, 'p, 'c> {
    pictures: &'w mut Code<'c>,
    scope: &'w Scope<'w>,
    settings: Builder,
    outputs: Vec<Operand>,
    /// The panel that is being read, as it is written and as far as it has been made.
    group: Group<'p>,
    panel: Panel,
    plot_names: Vec<&'p str>,
    trails: Vec<trails::Trail<'p>>,
}

pub fn read(unit: &mut Unit, calls: &Calls, picture: &Picture, mode: Mode) {
    let (scope, mut kept) = (&Scope::new(calls, &picture.locals), Vec::new());
    unit.module.entries[Module::DRAW].function =
        entry_point(unit, calls, Frame::of_entry("draw", mode, false), |pictures| {
            let (settings, outputs, group, panel, trails) = Default::default();
            let plot_names = picture.directives.iter().filter_map(plots::name).collect();
            let mut painter = Painter { pictures, scope, settings, outputs, group, panel, plot_names, trails };
            framing::backdrop(&mut painter, &picture.directives);
            let panels = picture.panels().into_iter().map(|group| painter.panel(group)).collect();
            kept = painter.trails;
            let settings = painter.settings.finish(0, painter.outputs);
            pictures.unit.module.drawing.panels = panels;
            // The host runs it for each picture, with no pass in between.
            if pictures.unit.diagnostics.is_empty() {
                pictures.unit.module.drawing.settings = passes::expand(pictures.module(), &settings);
            }
            Ok(Vec::new())
        });
    unit.module.entries[Module::PLOT].function =
        entry_point(unit, calls, Frame::of_entry("plot", mode, false), |code| {
            code.unit.module.drawing.plots =
                picture.directives.iter().filter_map(|directive| plots::plot(code, scope, directive)).collect();
            Ok(Vec::new())
        });
    trails::extend_after_frames(unit, calls, scope, &kept, mode);
}

impl Report for Painter<'_, '_, '_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        self.pictures.report(diagnostic)
    }
}

impl<'p> Painter<'_, 'p, '_> {
    fn panel(&mut self, group: Group<'p>) -> Panel {
        self.group = group;
        framing::panel(self);
        self.group.layers.clone().into_iter().for_each(|directive| self.draw(directive));
        std::mem::take(&mut self.panel)
    }

    /// What a layer shows is computed only while it is visible.
    fn draw(&mut self, Directive { kind, args, span }: &'p Directive) {
        let DirectiveKind::Draw { layer, condition } = kind else { unreachable!("it is among the layers") };
        self.pictures.out.open();
        let layer = layers::read(self, layer, args, condition.as_ref());
        let computed = self.pictures.out.close(Vec::new()).insts;
        if layer.is_ok() && !computed.is_empty() {
            let is_visible =
                condition.as_ref().and_then(|it| pictures::value(self.pictures, self.scope, "draw", it).ok());
            self.pictures.when(is_visible.map_or(Operand::TRUE, |it| it.operand()), |code| code.out.extend(computed));
        }
        self.panel.layers.extend(layer);
        self.panel.end = *span;
    }

    fn in_settings<T>(&mut self, write: impl FnOnce(&mut Code, &Scope) -> T) -> T {
        let frame = Frame::of_entry("draw", Mode { is_all_wide: true, ..self.pictures.frame.mode }, false);
        let mut code = Code::new(self.pictures.unit, self.pictures.library, frame);
        code.out = std::mem::take(&mut self.settings);
        let result = write(&mut code, self.scope);
        self.settings = code.out;
        result
    }
}
