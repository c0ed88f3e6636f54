//! The declarations that say what is drawn and plotted.

use vortica_ir::Span;

use super::{Effects, Local, Place, Requirement};
use crate::diagnostic::Checked;
use crate::syntax::ast::Name;
use crate::values::{Shape, Type};

pub struct Picture {
    pub directives: Vec<Directive>,
    /// Those of all their expressions.
    pub locals: Vec<Local>,
}

/// The declarations of one panel, with those that it takes from before the first.
#[derive(Clone, Default)]
pub struct Group<'p> {
    pub panel: Option<&'p Directive>,
    /// More than one is a mistake.
    pub views: Vec<&'p Directive>,
    pub cameras: Vec<&'p Directive>,
    pub layers: Vec<&'p Directive>,
    /// As [`vortica_ir::Panel::is_3d`] will say once it is lowered.
    pub is_3d: bool,
}

impl Picture {
    /// There is at least one.
    pub fn panels(&self) -> Vec<Group<'_>> {
        let mut groups = vec![Group::default()];
        for directive in &self.directives {
            let last = groups.last_mut().expect("there is one");
            match directive.kind {
                DirectiveKind::Panel => groups.push(Group { panel: Some(directive), ..Group::default() }),
                DirectiveKind::View => last.views.push(directive),
                DirectiveKind::Camera => last.cameras.push(directive),
                DirectiveKind::Draw { .. } => last.layers.push(directive),
                DirectiveKind::Plot { .. } | DirectiveKind::Light | DirectiveKind::Background => {}
            }
        }
        let shared = groups[0].clone();
        if groups.len() > 1 && shared.layers.is_empty() {
            groups.remove(0);
        }
        for group in &mut groups {
            if group.views.is_empty() {
                group.views.clone_from(&shared.views);
            }
            group.is_3d = [&group.views, &group.cameras, &group.layers].into_iter().flatten().any(|it| it.is_3d());
            if group.is_3d && group.cameras.is_empty() {
                group.cameras.clone_from(&shared.cameras);
            }
        }
        groups
    }
}

impl Directive {
    fn is_3d(&self) -> bool {
        let is_in_space = |arg: &Argument| match &arg.form {
            Ok(Form::Single(given)) => {
                let ty = given.place.ty();
                matches!(ty.as_field().map_or(ty, |field| &field.element), Type::Number(Shape::Vector(3), _))
            }
            _ => false,
        };
        match &self.kind {
            DirectiveKind::Draw { layer, .. } => match layer.text.as_str() {
                "image" | "contours" => false,
                "text" => self.args.iter().any(|arg| arg.is_called("at") && is_in_space(arg)),
                "slice" | "surface" | "volume" | "isosurface" | "ground" => true,
                _ => self.args.first().is_some_and(|first| first.name.is_none() && is_in_space(first)),
            },
            DirectiveKind::View => self.args.len() == 3,
            kind => matches!(kind, DirectiveKind::Camera),
        }
    }
}

pub struct Directive {
    pub kind: DirectiveKind,
    pub args: Vec<Argument>,
    pub span: Span,
}

pub enum DirectiveKind {
    Draw {
        layer: Name,
        condition: Option<Argument>,
    },
    /// The labels are the arguments as they are written. With an abscissa, that is the last.
    Plot {
        name: String,
        labels: Vec<String>,
        has_abscissa: bool,
        is_logarithmic: [bool; 2],
    },
    Camera,
    Light,
    Panel,
    View,
    Background,
}

pub struct Argument {
    pub name: Option<Name>,
    pub form: Checked<Form>,
    pub span: Span,
}

impl Argument {
    pub fn is_called(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|given| given.text == name)
    }
}

pub enum Form {
    Single(Box<Given>),
    Range(Box<[Argument; 2]>),
    /// One that holds a range.
    Tuple(Vec<Argument>),
}

pub struct Given {
    pub place: Place,
    pub effects: Effects,
    /// What keeps it from being computed from the parameters alone.
    pub needs_fields: Option<Requirement>,
}
