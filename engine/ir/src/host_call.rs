//! Calls that a program outside the scene makes of its kernels and functions.

use std::ops::Range;

use crate::FieldId;

/// An entry point that computes one expression. Its arguments and its results are no part of the scene's state.
#[derive(Clone, Debug)]
pub struct HostCall {
    pub entry: usize,
    /// Those of the module's parameters that take its numbers.
    pub params: Range<usize>,
    /// The hidden fields that take its arrays.
    pub arrays: Vec<FieldId>,
    pub outcome: Outcome<FieldId>,
}

/// What a host call gives.
#[derive(Clone, Debug)]
pub enum Outcome<F> {
    Nothing,
    Text(String),
    /// Of rank 0, for a value that is no field.
    Field(F),
    Tuple(Vec<Outcome<F>>),
    Struct(Vec<(String, Outcome<F>)>),
}

impl<F> Outcome<F> {
    pub fn fields(&self) -> Vec<&F> {
        match self {
            Outcome::Nothing | Outcome::Text(_) => Vec::new(),
            Outcome::Field(field) => vec![field],
            Outcome::Tuple(parts) => parts.iter().flat_map(Outcome::fields).collect(),
            Outcome::Struct(members) => members.iter().flat_map(|(_, member)| member.fields()).collect(),
        }
    }

    pub fn try_map<G, E>(&self, change: &mut impl FnMut(&F) -> Result<G, E>) -> Result<Outcome<G>, E> {
        Ok(match self {
            Outcome::Nothing => Outcome::Nothing,
            Outcome::Text(text) => Outcome::Text(text.clone()),
            Outcome::Field(field) => Outcome::Field(change(field)?),
            Outcome::Tuple(parts) => {
                Outcome::Tuple(parts.iter().map(|it| it.try_map(change)).collect::<Result<_, _>>()?)
            }
            Outcome::Struct(members) => {
                let members = members.iter().map(|(name, member)| Ok((name.clone(), member.try_map(change)?)));
                Outcome::Struct(members.collect::<Result<_, _>>()?)
            }
        })
    }
}
