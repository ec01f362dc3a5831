//! What a count of solved tasks can and cannot show. Every interval is at 95%.

const Z: f64 = 1.959964;
/// A difference is shown when its p is below this.
pub const SIGNIFICANT: f64 = 0.05;
/// The chance with which an evaluation should find a true difference.
const POWER: f64 = 0.8;
/// The share of tasks that only the worse of two set-ups is assumed to solve.
const UPSETS: f64 = 0.05;

/// Wilson's interval for the share solved. With repeats, `solved` is the mean over them.
pub fn wilson(solved: f64, tasks: usize) -> [f64; 2] {
    if tasks == 0 {
        return [0.0, 1.0];
    }
    let n = tasks as f64;
    let centre = solved + Z * Z / 2.0;
    let spread = Z * (solved * (n - solved) / n + Z * Z / 4.0).sqrt();
    let low = if solved <= 0.0 { 0.0 } else { (centre - spread) / (n + Z * Z) };
    let high = if solved >= n { 1.0 } else { (centre + spread) / (n + Z * Z) };
    [low, high]
}

/// The two-sided p of McNemar's exact test, from the tasks that only one of two set-ups solved.
pub fn mcnemar(only_a: usize, only_b: usize) -> f64 {
    if only_a.abs_diff(only_b) <= 1 {
        return 1.0;
    }
    let tail: f64 = binomial(only_a + only_b, 0.5).take(only_a.min(only_b) + 1).sum();
    (2.0 * tail).min(1.0)
}

/// The largest share of tasks by which a rival may still be better: the upper end of Tango's score interval for
/// a paired difference.
pub fn largest_loss(only_rival: usize, only_own: usize, tasks: usize) -> f64 {
    let (lost, won, n) = (only_rival as f64, only_own as f64, tasks as f64);
    let is_ruled_out = |loss: f64| {
        let b = (2.0 * n - lost + won) * loss - lost - won;
        let c = -won * loss * (1.0 - loss);
        let share_won = ((b * b - 8.0 * n * c).max(0.0).sqrt() - b) / (4.0 * n);
        let variance = n * (2.0 * share_won + loss * (1.0 - loss));
        n * loss - (lost - won) > Z * variance.max(0.0).sqrt()
    };
    let (mut allowed, mut ruled_out) = ((lost - won) / n, 1.0);
    for _ in 0..50 {
        let middle = (allowed + ruled_out) / 2.0;
        if is_ruled_out(middle) {
            ruled_out = middle;
        } else {
            allowed = middle;
        }
    }
    ruled_out
}

/// The smallest true difference, in points, that this many tasks show four times in five.
pub fn detectable_points(tasks: usize) -> Option<u32> {
    let points: Vec<u32> = (1..=90).collect();
    let missed = points.partition_point(|&gain| power(tasks, f64::from(gain) / 100.0, UPSETS) < POWER);
    points.get(missed).copied()
}

/// The chance that `tasks` show a true `gain`, when only the worse set-up solves the share `upsets`.
fn power(tasks: usize, gain: f64, upsets: f64) -> f64 {
    let disagreement = gain + 2.0 * upsets;
    let mut power = 0.0;
    for (disagreeing, chance) in binomial(tasks, disagreement).enumerate() {
        let mut tail = 0.0;
        for (by_luck, truly) in binomial(disagreeing, 0.5).zip(binomial(disagreeing, upsets / disagreement)) {
            tail += by_luck;
            if 2.0 * tail >= SIGNIFICANT {
                break;
            }
            power += chance * truly;
        }
    }
    power
}

/// The chances of 0 to `n` successes. They are found by logarithms, since 2 to the power `n` can overflow.
fn binomial(n: usize, chance: f64) -> impl Iterator<Item = f64> {
    let chance = chance.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
    let odds = (chance / (1.0 - chance)).ln();
    let mut logarithm = n as f64 * (1.0 - chance).ln();
    (0..=n).map(move |k| {
        let this = logarithm.exp();
        logarithm += ((n - k) as f64 / (k + 1) as f64).ln() + odds;
        this
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(found: f64, expected: f64, tolerance: f64) {
        assert!((found - expected).abs() < tolerance, "{found} in place of {expected}");
    }

    #[test]
    fn intervals_agree_with_statsmodels() {
        for (solved, tasks, low, high) in
            [(0.0, 10, 0.0, 0.277533), (13.0, 20, 0.432854, 0.818808), (20.0, 20, 0.838875, 1.0)]
        {
            assert_near(wilson(solved, tasks)[0], low, 1e-6);
            assert_near(wilson(solved, tasks)[1], high, 1e-6);
        }
    }

    #[test]
    fn p_agrees_with_scipy_also_past_the_range_of_a_float() {
        for (a, b, p) in [
            (0, 6, 0.03125),
            (2, 10, 0.038574),
            (520, 600, 0.018207),
            (5, 0, 0.0625),
            (0, 0, 1.0),
            (7, 7, 1.0),
        ] {
            assert_near(mcnemar(a, b), p, 1e-6);
        }
    }

    #[test]
    fn the_tasks_needed_for_a_gain_are_the_first_to_reach_the_power() {
        let needed = [
            (0.1, 0.0, 78),
            (0.1, 0.05, 168),
            (0.1, 0.1, 249),
            (0.2, 0.0, 39),
            (0.2, 0.05, 61),
            (0.2, 0.1, 84),
        ];
        for (gain, upsets, tasks) in needed {
            assert!(power(tasks, gain, upsets) >= POWER, "{tasks}");
            assert!(power(tasks - 1, gain, upsets) < POWER, "{tasks}");
        }
        assert_eq!(detectable_points(61), Some(20));
        assert_eq!(detectable_points(168), Some(10));
        assert_eq!(detectable_points(5), None);
    }

    #[test]
    fn the_largest_loss_shrinks_with_the_evidence() {
        // Where two set-ups never disagree, it is Wilson's bound for a share of none.
        assert_near(largest_loss(0, 0, 10), 0.277533, 1e-6);
        assert_near(largest_loss(3, 0, 3), 1.0, 1e-6);
        assert!(largest_loss(10, 2, 20) > largest_loss(100, 20, 200));
        assert!(largest_loss(100, 20, 200) > 0.4);
        assert!(largest_loss(2, 30, 50) < 0.0);
    }
}
