//! Counts a volume's values, to tell a user who has not said which are open what there is to choose from.

use std::collections::HashMap;

use super::value_type::Value;

/// The most different values that are counted one by one: all that 16 bits have.
const MOST_COUNTED: usize = 1 << 16;
const MOST_LISTED: usize = 8;

/// A value as it is written, and its place among the others.
struct Shown {
    text: String,
    size: f64,
}

#[derive(Default)]
pub(super) struct Census {
    /// Each value with its count, by its bits as an `f64`, and for one too big for that, by its text.
    counts: HashMap<(u64, String), (Shown, u64)>,
    total: u64,
    range: Option<[Shown; 2]>,
}

impl Census {
    pub fn add_all<T: Value>(&mut self, values: impl Iterator<Item = T>) {
        let values: Vec<T> = values.collect();
        values.chunk_by(|a, b| a == b).for_each(|run| self.add(run[0], run.len() as u64));
    }

    fn add(&mut self, value: impl Value, count: u64) {
        let size = value.to_real();
        let is_exact = size.abs() < 2_f64.powi(53) || size.is_nan();
        let bits = (size.to_bits(), if is_exact { String::new() } else { value.to_string() });
        let shown = || Shown { text: value.to_string(), size };
        match &mut self.range {
            None if !size.is_nan() => self.range = Some([shown(), shown()]),
            Some([least, _]) if size < least.size => *least = shown(),
            Some([_, greatest]) if size > greatest.size => *greatest = shown(),
            _ => {}
        }
        self.total += count;
        if let Some((_, tally)) = self.counts.get_mut(&bits) {
            *tally += count;
        } else if self.counts.len() <= MOST_COUNTED {
            self.counts.insert(bits, (shown(), count));
        }
    }

    pub fn describe(self) -> String {
        let mut counts: Vec<_> = self.counts.into_values().collect();
        counts.sort_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then(a.size.total_cmp(&b.size)));
        let listed = counts.iter().take(MOST_LISTED).map(|(value, count)| {
            match 100.0 * *count as f64 / self.total as f64 {
                ..0.05 => format!("{} (under 0.1%)", value.text),
                share => format!("{} ({share:.1}%)", value.text),
            }
        });
        let listed = listed.collect::<Vec<_>>().join(", ");
        let Some([least, greatest]) = self.range.filter(|_| counts.len() > MOST_LISTED) else {
            return listed;
        };
        let range = format!("from {} to {}", least.text, greatest.text);
        match counts.len() {
            count @ ..=MOST_COUNTED => format!("{count} values {range}, most often {listed}"),
            _ => format!("over {MOST_COUNTED} values {range}, among them {listed}"),
        }
    }
}
