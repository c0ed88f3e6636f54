//! How the program ends.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    /// A mistake in a scene, a fault or a failed test.
    Failure = 1,
    WrongCall = 2,
    /// What a shell reports for a program that Ctrl-C ended.
    Interrupted = 130,
    /// What a shell reports for a program whose reader, such as `head`, has had enough.
    ClosedPipe = 141,
}
