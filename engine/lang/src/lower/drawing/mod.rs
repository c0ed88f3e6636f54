//! `draw`, `plot`, `view`, `camera` and `background`.

mod annotations;
mod layers;
mod options;
mod pictures;
mod plots;

use vortica_ir::{Attribute, CameraStart, Emit, EntryKind, Module, Operand, Setting, Span};

use super::scope::{Body, Purpose};
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Arg, DeclKind, Expr, Name};

/// Lowers the drawing declarations, and gathers the values that the settings function yields.
struct Painter<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    outputs: Vec<Operand>,
    /// The entry point that computes field expressions, while it is not the one being lowered.
    other_body: Body<'a>,
}

impl Lowerer<'_> {
    pub(super) fn drawing(&mut self) {
        let ((outputs, pictures), code) = self.in_own_body(Purpose::Drawing, "draw", |lowerer| {
            let other_body = Body::new(Purpose::Entry(EntryKind::Draw), "draw");
            let mut painter = Painter { lowerer, outputs: Vec::new(), other_body };
            painter.declarations();
            (painter.outputs, painter.other_body)
        });
        self.module.drawing.settings = code.finish(0, outputs);
        self.module.entries[Module::DRAW].function =
            self.with_widths(pictures.out.finish(0, Vec::new()), &pictures.marks);
    }
}

impl<'a> Painter<'_, 'a> {
    fn declarations(&mut self) {
        let (mut view, mut camera, mut background) = (None, None, None);
        for declaration in &self.lowerer.scene.declarations {
            let (word, first) = match &declaration.kind {
                DeclKind::Draw { layer, args, condition } => {
                    self.other_body.out.open();
                    let layer = self.layer(layer, args, condition.as_ref());
                    let pictures = self.other_body.out.close(Vec::new()).insts;
                    if layer.is_ok() && !pictures.is_empty() {
                        self.in_other_body(|lowerer| {
                            let is_visible = condition.as_ref().and_then(|condition| lowerer.condition(condition).ok());
                            lowerer
                                .when(is_visible.unwrap_or(Operand::TRUE), |lowerer| lowerer.body.out.extend(pictures));
                        });
                    }
                    self.lowerer.module.drawing.layers.extend(layer);
                    continue;
                }
                DeclKind::View(ranges) => {
                    self.view(ranges, declaration.span).ok();
                    ("view", view.replace(declaration.span))
                }
                DeclKind::Camera(args) => {
                    self.lowerer.module.drawing.camera = self.camera(args, declaration.span).ok();
                    ("camera", camera.replace(declaration.span))
                }
                DeclKind::Background(color) => {
                    self.lowerer.module.drawing.background = self.background(color).ok();
                    ("background", background.replace(declaration.span))
                }
                _ => continue,
            };
            if let Some(first) = first {
                self.lowerer.report(
                    Diagnostic::new(declaration.span, format!("`{word}` is declared twice")).note(first, "first here"),
                );
            }
        }
    }

    fn in_other_body<T>(&mut self, lower: impl FnOnce(&mut Lowerer<'a>) -> T) -> T {
        std::mem::swap(&mut self.lowerer.body, &mut self.other_body);
        let result = lower(self.lowerer);
        std::mem::swap(&mut self.lowerer.body, &mut self.other_body);
        result
    }

    fn view(&mut self, ranges: &'a [Expr], span: Span) -> Checked<()> {
        if !matches!(ranges.len(), 2 | 3) {
            return self
                .lowerer
                .error(span, "expected a range for x and one for y, as `0..2, 0..1`, and in 3D one for z");
        }
        let ends: Vec<[Setting; 2]> = ranges.iter().map(|range| self.range(range)).collect::<Checked<_>>()?;
        let drawing = &mut self.lowerer.module.drawing;
        (drawing.view, drawing.depth) = (Some([ends[0], ends[1]]), ends.get(2).copied());
        Ok(())
    }

    fn camera(&mut self, args: &'a [Arg], span: Span) -> Checked<CameraStart> {
        self.check_options(&Name { text: "camera".into(), span }, args, 0, &["position", "target", "fov"])?;
        Ok(CameraStart {
            position: self.given_point(args, "position")?,
            target: self.given_point(args, "target")?,
            fov: self.given_real(args, "fov")?,
        })
    }

    fn background(&mut self, expr: &'a Expr) -> Checked<[Setting; 3]> {
        match self.color(expr, None, &[3])? {
            Attribute::Fixed(color) => Ok([color[0], color[1], color[2]]),
            Attribute::Field(_) => self.lowerer.error(expr.span, "the background is one colour, not a field"),
        }
    }
}
