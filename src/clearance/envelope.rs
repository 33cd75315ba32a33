//! Minimises squared distances along a line by the lower envelope of parabolas (Felzenszwalb and Huttenlocher, 2012).
//! Its time does not grow with the distances.

use std::ops::Range;

use super::transform::MARGIN;

/// The squared distances along one line of a layer.
pub(super) struct Line<'a> {
    pub values: &'a mut [f64],
    pub stride: usize,
    pub count: usize,
}

impl Line<'_> {
    /// Beyond the grid there is no rock.
    #[inline(always)]
    fn get(&self, index: usize) -> f64 {
        if index < self.count { self.values[index * self.stride] } else { f64::INFINITY }
    }

    /// Lowers each value to the least of any value plus its squared gap along the line. `parabolas` has room for
    /// `count + 1` of them, each given by the position and the height of its vertex.
    pub fn lower(mut self, parabolas: &mut [[f64; 2]], size: f64) {
        // Nothing beyond a 0 can be nearer than it is, so each run between two is taken alone.
        let mut end = 0;
        while let Some(start) = (end..self.count).find(|&index| self.get(index) != 0.0) {
            end = (start..self.count).find(|&index| self.get(index) == 0.0).unwrap_or(self.count);
            self.lower_run(parabolas, start..end, size * size);
        }
    }

    #[inline(always)]
    fn lower_run(&mut self, parabolas: &mut [[f64; 2]], run: Range<usize>, steepness: f64) {
        // A cube is nearest at one of its two faces. So a vertex lies a margin after one cell and a margin before
        // the next, and has the lower of their values.
        let mut count = 0;
        for later in run.start..=run.end {
            let height = self.get(later).min(self.get(later.wrapping_sub(1)));
            let new = [later as i64 as f64 - MARGIN, height];
            if height.is_finite() {
                while count > 1 && is_hidden(parabolas[count - 2], parabolas[count - 1], new, steepness) {
                    count -= 1;
                }
                parabolas[count] = new;
                count += 1;
            }
        }
        let mut left = &parabolas[..count];
        for index in run.take_while(|_| count > 0) {
            let value_of =
                |[position, height]: [f64; 2]| height + steepness * (index as i64 as f64 - position).powi(2);
            while left.len() > 1 && value_of(left[1]) <= value_of(left[0]) {
                left = &left[1..];
            }
            let value = &mut self.values[index * self.stride];
            *value = value.min(value_of(left[0]));
        }
    }
}

/// Whether the middle one of three parabolas is nowhere the lowest (Maurer, Qi and Raghavan, 2003).
#[inline(always)]
fn is_hidden(first: [f64; 2], middle: [f64; 2], last: [f64; 2], steepness: f64) -> bool {
    let [before, after] = [middle[0] - first[0], last[0] - middle[0]];
    (middle[1] - first[1]) * after - (last[1] - middle[1]) * before
        >= steepness * before * after * (before + after)
}
