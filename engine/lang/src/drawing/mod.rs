//! Reads `draw`, `plot`, `view`, `camera` and `background`, and makes the module's drawing.

mod annotations;
pub mod layers;
mod options;
mod pictures;
mod plots;

use vortica_ir::{Attribute, Builder, CameraStart, Emit, Module, Operand, Setting, Span, passes};

use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};
use crate::emit::{Code, Frame, Unit};
use crate::lower::{Calls, Scope, entry_point};
use crate::syntax::ast::Name;
use crate::typed::{Argument, Directive, DirectiveKind, Picture};
use crate::values::Mode;

/// Writes two functions at once: the entry point that computes what layers show of fields, and the one that yields
/// their settings.
struct Painter<'p, 'c> {
    pictures: &'p mut Code<'c>,
    scope: &'p Scope<'p>,
    settings: Builder,
    outputs: Vec<Operand>,
}

pub fn read(unit: &mut Unit, calls: &Calls, picture: &Picture, mode: Mode) {
    let scope = &Scope::new(calls, &picture.locals);
    unit.module.entries[Module::DRAW].function =
        entry_point(unit, calls, Frame::of_entry("draw", mode, false), |pictures| {
            let mut painter = Painter { pictures, scope, settings: Builder::default(), outputs: Vec::new() };
            painter.directives(&picture.directives);
            let settings = painter.settings.finish(0, painter.outputs);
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
}

impl Report for Painter<'_, '_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        self.pictures.report(diagnostic)
    }
}

impl Painter<'_, '_> {
    fn directives(&mut self, directives: &[Directive]) {
        let (mut view, mut camera, mut background) = (None, None, None);
        for Directive { kind, args, span } in directives {
            let (word, first) = match kind {
                DirectiveKind::Draw { layer, condition } => {
                    self.draw(layer, args, condition.as_ref());
                    continue;
                }
                DirectiveKind::Plot { .. } => continue,
                DirectiveKind::View => {
                    self.view(args, *span).ok();
                    ("view", view.replace(*span))
                }
                DirectiveKind::Camera => {
                    self.pictures.unit.module.drawing.camera = self.camera(args, *span).ok();
                    ("camera", camera.replace(*span))
                }
                DirectiveKind::Background => {
                    self.pictures.unit.module.drawing.background = self.background(&args[0]).ok();
                    ("background", background.replace(*span))
                }
            };
            if let Some(first) = first {
                self.report(Diagnostic::new(*span, format!("`{word}` is declared twice")).note(first, "first here"));
            }
        }
    }

    /// What a layer shows is computed only while it is visible.
    fn draw(&mut self, name: &Name, args: &[Argument], condition: Option<&Argument>) {
        self.pictures.out.open();
        let layer = self.layer(name, args, condition);
        let computed = self.pictures.out.close(Vec::new()).insts;
        if layer.is_ok() && !computed.is_empty() {
            let is_visible =
                condition.and_then(|condition| pictures::value(self.pictures, self.scope, "draw", condition).ok());
            self.pictures.when(is_visible.map_or(Operand::TRUE, |it| it.operand()), |code| code.out.extend(computed));
        }
        self.pictures.unit.module.drawing.layers.extend(layer);
    }

    fn in_settings<T>(&mut self, write: impl FnOnce(&mut Code, &Scope) -> T) -> T {
        let frame = Frame::of_entry("draw", Mode { is_all_wide: true, ..self.pictures.frame.mode }, false);
        let mut code = Code::new(self.pictures.unit, self.pictures.library, frame);
        code.out = std::mem::take(&mut self.settings);
        let result = write(&mut code, self.scope);
        self.settings = code.out;
        result
    }

    fn view(&mut self, ranges: &[Argument], span: Span) -> Checked<()> {
        if !matches!(ranges.len(), 2 | 3) {
            return self.error(span, "expected a range for x and one for y, as `0..2, 0..1`, and in 3D one for z");
        }
        let ends: Vec<[Setting; 2]> = self.each(ranges, Painter::range)?;
        let drawing = &mut self.pictures.unit.module.drawing;
        (drawing.view, drawing.depth) = (Some([ends[0], ends[1]]), ends.get(2).copied());
        Ok(())
    }

    fn camera(&mut self, args: &[Argument], span: Span) -> Checked<CameraStart> {
        self.check_options(&Name { text: "camera".into(), span }, args, 0, &["position", "target", "fov"])?;
        Ok(CameraStart {
            position: self.given_point(args, "position")?,
            target: self.given_point(args, "target")?,
            fov: self.given_real(args, "fov")?,
        })
    }

    fn background(&mut self, arg: &Argument) -> Checked<[Setting; 3]> {
        match self.color(arg, None, &[3])? {
            Attribute::Fixed(color) => Ok([color[0], color[1], color[2]]),
            Attribute::Field(_) => self.error(arg.span, "the background is one colour, not a field"),
        }
    }
}
