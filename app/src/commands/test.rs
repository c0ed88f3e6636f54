//! `test`: runs `test` blocks, and checks the marks that say where a scene must fail.

use crate::status::Status;
use std::path::{Path, PathBuf};

use vortica_runtime::{CompileError, Engine, Error, Program, Scene, Simulation, Test};
use vortica_services::lexer::{TokenKind, tokens};
use vortica_services::normalise;

use super::{complain, noting_fallback, say, say_why_cpu};
use crate::cli::Common;
use crate::scene_source::{SceneSource, scene_paths};

/// A comment such as `# fault: word`.
struct Mark {
    offset: usize,
    line: usize,
    word: String,
}

fn marks(text: &str, kind: &str) -> Vec<Mark> {
    let (mut line, mut marks) = (1, Vec::new());
    for token in tokens(text) {
        line += usize::from(token.kind == TokenKind::Newline);
        let comment = text[token.range.clone()].strip_prefix('#').filter(|_| token.kind == TokenKind::Comment);
        let word = comment.and_then(|comment| comment.trim_start().strip_prefix(kind)?.strip_prefix(':'));
        marks.extend(word.map(|word| Mark { offset: token.range.start, line, word: word.trim().into() }));
    }
    marks
}

impl Mark {
    fn expectation(&self, what: &str) -> String {
        let word = if self.word.is_empty() { String::new() } else { format!(" that mentions `{}`", self.word) };
        format!("expected {what} at line {}{word}", self.line)
    }
}

enum Outcome {
    Passed,
    Failed(String),
    Skipped(String),
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn add(&mut self, path: &Path, name: &str, outcome: Outcome) -> std::io::Result<()> {
        let (count, label) = match &outcome {
            Outcome::Passed => (&mut self.passed, "ok"),
            Outcome::Failed(_) => (&mut self.failed, "FAILED"),
            Outcome::Skipped(_) => (&mut self.skipped, "skipped"),
        };
        *count += 1;
        let reason = if let Outcome::Skipped(reason) = &outcome { format!(" ({reason})") } else { String::new() };
        // A name must not pass for the line of another test.
        say(&format!("{label:<8}{}: {name}{reason}", path.display()).replace('\n', "\\n"))?;
        if let Outcome::Failed(reason) = outcome {
            complain(&reason);
        }
        Ok(())
    }
}

struct Tester<'a> {
    common: &'a Common,
    engine: Engine,
    tally: Tally,
    /// Keeps the kernels that tests share compiled.
    last_program: Option<Program>,
}

pub fn test(paths: &[PathBuf], common: &Common) -> anyhow::Result<Status> {
    let mut tester =
        Tester { common, engine: Engine::new(common.engine_options()), tally: Tally::default(), last_program: None };
    for path in scene_paths(paths)? {
        match SceneSource::find(&path) {
            Ok(source) => tester.file(&source)?,
            Err(error) => tester.tally.add(&path, "reading", Outcome::Failed(format!("error: {error:#}")))?,
        }
    }
    let Tally { passed, failed, skipped } = tester.tally;
    say(&format!(
        "{passed} passed, {failed} failed{}",
        if skipped > 0 { format!(", {skipped} skipped") } else { String::new() }
    ))?;
    Ok(if failed == 0 { Status::Success } else { Status::Failure })
}

impl Tester<'_> {
    fn file(&mut self, source: &SceneSource) -> anyhow::Result<()> {
        let text = normalise(&source.text);
        let (error_marks, compiled) = (marks(&text, "error"), source.compile(&self.common.options()));
        for mark in &error_marks {
            self.tally.add(
                &source.path,
                &format!("error at line {}", mark.line),
                judge_error(mark, compiled.as_ref().err()),
            )?;
        }
        match compiled {
            Ok(scene) => {
                let fault_marks = marks(&text, "fault");
                for test in scene.tests() {
                    let last_line =
                        scene.sources().locate(vortica_runtime::Span { start: test.span.end, ..test.span }).line;
                    let mark = fault_marks
                        .iter()
                        .find(|mark| mark.offset > test.span.start as usize && mark.line <= last_line);
                    let outcome = judge_run(self.run(&scene, &test)?, mark, &source.path);
                    self.tally.add(&source.path, &test.name, outcome)?;
                }
            }
            Err(errors) if error_marks.is_empty() => {
                self.tally.add(&source.path, "compiling", Outcome::Failed(errors.to_string()))?
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn run(&mut self, scene: &Scene, test: &Test) -> anyhow::Result<Result<(), Error>> {
        let program = match self.engine.prepare_test(scene, test) {
            Ok(program) => program,
            Err(Error::NoAdapter) => return Err(Error::NoAdapter.into()),
            Err(error) => return Ok(Err(error)),
        };
        let last = self.last_program.replace(program.clone());
        program
            .fallback_reason()
            .filter(|&reason| last.as_ref().and_then(Program::fallback_reason) != Some(reason))
            .into_iter()
            .for_each(say_why_cpu);
        let mut simulation = Simulation::new(program);
        let outcome = noting_fallback(&mut simulation, |simulation| simulation.run_test(test));
        simulation.take_output().iter().try_for_each(|line| say(line))?;
        Ok(outcome)
    }
}

fn judge_error(mark: &Mark, errors: Option<&CompileError>) -> Outcome {
    let Some(errors) = errors else {
        return Outcome::Failed(format!("{}, but the scene compiles", mark.expectation("an error")));
    };
    let is_marked = |diagnostic: &vortica_runtime::Diagnostic| {
        let mut texts = [&diagnostic.message].into_iter().chain(&diagnostic.hint);
        diagnostic.span.file == 0
            && errors.sources.locate(diagnostic.span).line == mark.line
            && texts.any(|text| text.contains(&mark.word))
    };
    match errors.diagnostics.iter().any(is_marked) {
        true => Outcome::Passed,
        false => Outcome::Failed(format!("{}, but found:\n{errors}", mark.expectation("an error"))),
    }
}

fn judge_run(outcome: Result<(), Error>, mark: Option<&Mark>, path: &Path) -> Outcome {
    match (outcome, mark) {
        (Err(Error::Unsupported(lack)), _) => Outcome::Skipped(lack),
        (Err(Error::LoopsCut(fault)), _) => Outcome::Skipped(fault.message),
        (Ok(()), None) => Outcome::Passed,
        (Err(error), None) => Outcome::Failed(error.to_string()),
        (Ok(()), Some(mark)) => Outcome::Failed(format!("{}, but there was none", mark.expectation("a fault"))),
        (Err(Error::Fault(fault)), Some(mark))
            if fault.location.path == path
                && fault.location.line == mark.line
                && fault.message.contains(&mark.word) =>
        {
            Outcome::Passed
        }
        (Err(error), Some(mark)) => Outcome::Failed(format!("{}, but found:\n{error}", mark.expectation("a fault"))),
    }
}
