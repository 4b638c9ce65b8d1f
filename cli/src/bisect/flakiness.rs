//! How many runs of a test it takes to judge a build.

use anyhow::{Result, bail};

/// The chance of misjudging one build that is put up with.
const DOUBT: f64 = 0.002;
const MAX_RUNS: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// A build is bad if any of this many runs fails.
    AnyOf(u32),
    /// For a test that fails now and then on a good build too.
    AllOf(u32),
}

/// The runs after which something with this chance in each has almost surely not happened in all.
fn runs_to_rule_out(chance: f64) -> u32 {
    ((libm::log(DOUBT) / libm::log(chance)).ceil() as u32).min(MAX_RUNS)
}

impl Rule {
    /// From the failures in `runs` runs, with no decision and with all. Each count is taken as one
    /// run nearer to the other, because so few runs tell the true rate only roughly.
    pub fn new(runs: u32, stock: u32, plugin: u32) -> Result<Rule> {
        let share = |count: u32| f64::from(count + 1) / f64::from(runs + 1);
        Ok(match (stock, runs - plugin) {
            (0, 0) => Rule::AnyOf(1),
            (_, 0) => Rule::AllOf(runs_to_rule_out(share(stock).min(0.9))),
            (0, passes) if plugin > 0 => Rule::AnyOf(runs_to_rule_out(share(passes).min(0.99))),
            (0, _) => bail!(
                "the test passes with all of the plugin's decisions, in {runs} runs; \
                 if it fails only now and then, raise --runs"
            ),
            _ => bail!(
                "the test is too flaky to bisect: of {runs} runs, {stock} fail with none of the \
                 plugin's decisions and {plugin} with all"
            ),
        })
    }

    /// For the builds that the result rests on.
    pub fn with_at_least(self, runs: u32) -> Rule {
        match self {
            Rule::AnyOf(own) => Rule::AnyOf(own.max(runs)),
            Rule::AllOf(own) => Rule::AllOf(own.max(runs)),
        }
    }

    /// Runs the test until it is known whether the build is bad.
    pub fn is_bad(self, mut fails: impl FnMut() -> Result<bool>) -> Result<bool> {
        let (runs, settles) = match self {
            Rule::AnyOf(runs) => (runs, true),
            Rule::AllOf(runs) => (runs, false),
        };
        for _ in 0..runs {
            if fails()? == settles {
                return Ok(settles);
            }
        }
        Ok(!settles)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flakier_test_gets_more_runs() {
        let rules =
            [(0, 5), (0, 4), (0, 1), (1, 5), (4, 5)].map(|(a, b)| Rule::new(5, a, b).unwrap());
        use Rule::*;
        assert_eq!(rules, [AnyOf(1), AnyOf(6), AnyOf(35), AllOf(6), AllOf(35)]);
        assert!(Rule::new(5, 1, 4).unwrap_err().to_string().contains("too flaky"));
    }
}
