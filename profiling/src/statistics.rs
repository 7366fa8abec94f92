//! Interleaved measurements, and medians with their confidence intervals.

use anyhow::Result;

/// Measures each of `sides` once per round, and returns each side's values in round order.
///
/// Every other round runs backwards, so that neither drift nor what ran just before favours a side.
pub fn interleave<T>(
    rounds: usize,
    sides: usize,
    mut measure: impl FnMut(usize) -> Result<T>,
) -> Result<Vec<Vec<T>>> {
    let mut values: Vec<Vec<T>> = (0..sides).map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for turn in 0..sides {
            let side = if round % 2 == 0 { turn } else { sides - 1 - turn };
            values[side].push(measure(side)?);
        }
    }
    Ok(values)
}

/// A median, and the interval that holds the true one with at least 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// There is none for fewer than six values.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// `values` must not be empty.
    pub fn median(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        Self {
            value: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            interval: interval_rank(sorted.len()).map(|rank| [sorted[rank], sorted[last - rank]]),
        }
    }

    /// The median of the ratios within pairs, in which a slow spell of the machine cancels.
    pub fn ratio(numerators: &[f64], denominators: &[f64]) -> Self {
        Self::median(numerators.iter().zip(denominators).map(|(a, b)| a / b))
    }
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { value, interval: None }
    }
}

/// How many values the interval may leave out at each end. The number of values below the true
/// median is binomial, whatever their distribution.
fn interval_rank(count: usize) -> Option<usize> {
    let mut log_probability = count as f64 * 0.5f64.ln();
    let mut tail = 0.0;
    let within_tail = |&below: &usize| {
        tail += log_probability.exp();
        log_probability += ((count - below) as f64 / (below + 1) as f64).ln();
        tail <= 0.025
    };
    (0..count).take_while(within_tail).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_sign_test_tables() {
        let of = |count: u32| Estimate::median((1..=count).rev().map(f64::from));
        assert_eq!(of(5), Estimate { value: 3.0, interval: None });
        assert_eq!(of(6), Estimate { value: 3.5, interval: Some([1.0, 6.0]) });
        assert_eq!(of(30).interval, Some([10.0, 21.0]));
        assert_eq!(of(100).interval, Some([40.0, 61.0]));
    }

    #[test]
    fn a_ratio_is_taken_within_pairs() {
        assert_eq!(Estimate::ratio(&[2.0, 3.0, 20.0], &[1.0, 6.0, 10.0]).value, 2.0);
    }

    #[test]
    fn sides_take_turns_at_going_first() {
        let mut clock = 0..;
        let times = interleave(3, 2, |_| Ok(clock.next().unwrap())).unwrap();
        assert_eq!(times, [[0, 3, 4], [1, 2, 5]]);
    }
}
