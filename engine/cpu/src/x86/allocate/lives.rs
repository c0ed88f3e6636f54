//! When each temporary is needed. Positions count through the steps, and through the end of each block.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::x86::machine::{Base, Block, Loop, Memory, Operand, Program, Step, Temp};

/// How much more often a loop's body is taken to run than what is around it, and a branch's side less.
const LOOP_WEIGHT: f32 = 8.0;
const BRANCH_WEIGHT: f32 = 0.5;

#[derive(Clone, Default)]
pub struct Life {
    /// 0 for a constant.
    pub born: u32,
    /// The last position at which a register is of use to it.
    pub end: u32,
    pub uses: SmallVec<[u32; 4]>,
    /// The first and the last at which its home may be written or read.
    home: (u32, u32),
    pub is_used: bool,
}

impl Life {
    pub fn at_home(&self) -> RangeInclusive<u32> {
        self.home.0..=self.home.1
    }
}

pub struct Demand {
    /// What the loop uses from outside, the most used first.
    pub invariants: Vec<Temp>,
    /// Of each class: the most of its own temporaries that are needed at once.
    pub pressure: [usize; 3],
}

pub struct Lives {
    pub temps: Vec<Life>,
    /// By the position of each branch and loop, that of its end.
    pub ends: FxHashMap<u32, u32>,
    /// By the position of each loop.
    pub demands: FxHashMap<u32, Demand>,
}

struct Walk<'a> {
    program: &'a Program,
    lives: Lives,
    position: u32,
    /// With how often each is taken to happen, and nothing for a read of the home.
    uses: Vec<(Temp, Option<f32>)>,
    definitions: Vec<Temp>,
}

impl Lives {
    pub fn of(program: &Program) -> Lives {
        let (ends, demands, uses, definitions) = Default::default();
        let lives = Lives { temps: vec![Life::default(); program.shapes.len()], ends, demands };
        let mut walk = Walk { program, lives, position: 0, uses, definitions };
        walk.block(&program.body, 1.0);
        walk.lives.temps[Temp::SPARE.index()].home.1 = walk.position;
        walk.lives
    }
}

impl std::ops::Index<Temp> for Lives {
    type Output = Life;

    fn index(&self, temp: Temp) -> &Life {
        &self.temps[temp.index()]
    }
}

impl Walk<'_> {
    fn read(&mut self, temp: Temp, weight: Option<f32>) {
        let life = &mut self.lives.temps[temp.index()];
        (life.home.1, life.is_used) = (self.position, true);
        if weight.is_some() {
            life.end = self.position;
            life.uses.push(self.position);
        }
        self.uses.push((temp, weight));
    }

    fn read_all(&mut self, temps: &[Temp], weight: f32) {
        temps.iter().for_each(|&temp| self.read(temp, Some(weight)));
    }

    /// Jumps from `since` on may write their homes.
    fn define(&mut self, temps: &[Temp], since: u32) {
        let at = self.position;
        for &temp in temps {
            self.lives.temps[temp.index()] = Life { born: at, end: at, home: (since, at), ..Life::default() };
        }
        self.definitions.extend(temps);
    }

    fn block(&mut self, block: &Block, weight: f32) {
        for step in &block.steps {
            self.position += 1;
            let start = self.position;
            match step {
                Step::Do(instruction) => {
                    instruction.inputs().for_each(|temp| self.read(temp, Some(weight)));
                    if let Operand::Memory(Memory { base: Base::Home(temp), .. }) = instruction.rm {
                        self.read(temp, None);
                    }
                    self.define(instruction.result.as_slice(), start);
                }
                Step::Branch { blocks, results, .. } => {
                    blocks.iter().for_each(|side| self.block(side, weight * BRANCH_WEIGHT));
                    self.define(results, start);
                    self.lives.ends.insert(start, self.position);
                }
                Step::Loop(repeat) => self.repeat(repeat, weight),
                Step::Leave { results, .. } => self.read_all(results, weight / LOOP_WEIGHT),
                Step::Fail { block, .. } => self.block(block, 0.0),
                Step::Call(temps) => self.read_all(temps, weight),
            }
        }
        self.position += 1;
        self.read_all(&block.yields, weight);
    }

    fn repeat(&mut self, repeat: &Loop, weight: f32) {
        self.read_all(&repeat.inits, weight);
        let (start, first_use, first_definition) = (self.position, self.uses.len(), self.definitions.len());
        self.define(&repeat.params, start);
        self.block(&repeat.body, (weight * LOOP_WEIGHT).min(f32::MAX));
        let (end, mut weights) = (self.position, FxHashMap::<Temp, f32>::default());
        for &(temp, weight) in &self.uses[first_use..] {
            let life = &mut self.lives.temps[temp.index()];
            if life.born < start {
                life.home.1 = end;
                if let Some(weight) = weight {
                    life.end = end;
                    *weights.entry(temp).or_default() += weight;
                }
            }
        }
        repeat.params.iter().for_each(|param| self.lives.temps[param.index()].home.1 = end);
        let mut invariants: Vec<(Temp, f32)> = weights.into_iter().filter(|&(_, weight)| weight > 0.0).collect();
        invariants.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let invariants = invariants.into_iter().map(|(temp, _)| temp).collect();
        let pressure = self.pressure(&self.definitions[first_definition..], start);
        self.lives.demands.insert(start, Demand { invariants, pressure });
        self.lives.ends.insert(start, end);
        self.define(&repeat.results, start);
    }

    /// Of temporaries that live between `start` and the current position.
    fn pressure(&self, temps: &[Temp], start: u32) -> [usize; 3] {
        let mut changes = vec![[0isize; 3]; (self.position - start + 2) as usize];
        for &temp in temps {
            let (life, class) = (&self.lives[temp], self.program.shapes[temp.index()].class as usize);
            changes[(life.born - start) as usize][class] += 1;
            changes[(life.end.max(life.born + 1) - start) as usize][class] -= 1;
        }
        std::array::from_fn(|class| {
            let counts = changes.iter().scan(0, |count, change| {
                *count += change[class];
                Some(*count as usize)
            });
            counts.max().unwrap_or(0)
        })
    }
}
