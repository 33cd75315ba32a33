//! Random numbers that a seed fixes for good. Only whole numbers are used, so every machine agrees.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::args::Density;

pub struct Dice(Pcg64Mcg);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    #[inline]
    pub fn is_rock(&mut self, density: Density) -> bool {
        self.below(Density::WHOLE) < density.of(Density::WHOLE)
    }
}
