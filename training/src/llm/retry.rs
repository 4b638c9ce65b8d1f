//! When a request is sent again.

use super::response::Fault;
use backon::{BlockingRetryable, ExponentialBuilder};
use std::time::{Duration, SystemTime};
use ureq::http::HeaderMap;

const FIRST_PAUSE: Duration = Duration::from_millis(500);

pub struct Patience {
    pub retries: u32,
    /// Of one pause.
    pub longest_wait: Duration,
}

impl Patience {
    /// Pauses twice as long each time, and never less than the server asks.
    pub fn persist<T>(&self, mut send: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE.min(self.longest_wait))
            .with_max_delay(self.longest_wait)
            .with_max_times(self.retries as usize);
        let wait_out_the_rest = |fault: &Fault, pause: Duration| {
            if let Fault::Passing(reason, Some(asked)) = fault {
                log::info!("waits {asked:.0?}, as the server asks: {reason}");
                std::thread::sleep(asked.saturating_sub(pause));
            }
        };
        (|| send().map_err(|fault| self.unless_too_long(fault)))
            .retry(backoff)
            .when(|fault| matches!(fault, Fault::Passing(..)))
            .notify(wait_out_the_rest)
            .call()
    }

    fn unless_too_long(&self, fault: Fault) -> Fault {
        match fault {
            Fault::Passing(reason, Some(asked)) if asked > self.longest_wait => Fault::Fatal(
                format!("{reason} (it asks to wait {asked:.0?}, which is over --max-wait)"),
            ),
            fault => fault,
        }
    }
}

/// `Retry-After` of RFC 9110, in seconds or as a date, or Azure's header in milliseconds.
pub fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let amount = |name, seconds_each: f64| {
        let amount = text(name)?.parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0)?;
        Some(Duration::try_from_secs_f64(amount * seconds_each).unwrap_or(Duration::MAX))
    };
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let until_date = || {
        // By the server's own clock, which may differ from ours.
        let now = date("date").unwrap_or_else(SystemTime::now);
        Some(date("retry-after")?.duration_since(now).unwrap_or_default())
    };
    amount("retry-after-ms", 0.001).or_else(|| amount("retry-after", 1.0)).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn pause(headers: &[(&'static str, &str)]) -> Option<Duration> {
        let header =
            |&(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        asked_pause(&headers.iter().map(header).collect())
    }

    #[test]
    fn a_date_in_each_form_counts_from_the_servers_clock() {
        let now = ("date", "Sun, 06 Nov 1994 08:49:30 GMT");
        for (value, seconds) in [
            ("Sun, 06 Nov 1994 08:49:37 GMT", Some(7)),
            ("Sunday, 06-Nov-94 08:49:37 GMT", Some(7)),
            ("Sun Nov  6 08:49:37 1994", Some(7)),
            ("Sun, 06 Nov 1994 08:00:00 GMT", Some(0)),
            ("120", Some(120)),
            ("99999999999999999999999", Some(u64::MAX)),
            ("-1", None),
            ("NaN", None),
            ("soon", None),
        ] {
            assert_eq!(pause(&[now, ("retry-after", value)]).map(|it| it.as_secs()), seconds);
        }
        let both = [("retry-after", "2"), ("retry-after-ms", "1500")];
        assert_eq!(pause(&both), Some(Duration::from_millis(1500)));
    }

    #[test]
    fn a_date_counts_from_our_clock_if_the_server_gives_none() {
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1000));
        assert!((900..=1000).contains(&pause(&[("retry-after", &date)]).unwrap().as_secs()));
    }

    proptest! {
        #![proptest_config(crate::llm::seeded())]

        #[test]
        fn no_header_makes_a_run_wait_beyond_its_limit(
            value in "[ -~]{0,30}|[0-9.e+-]{1,30}|Sun, [0-9]{2} Nov [0-9]{4} [0-9:]{8} GMT",
        ) {
            let asked = pause(&[("retry-after", &value)]);
            let patience = Patience { retries: 1, longest_wait: Duration::ZERO };
            let outcome = patience.persist(|| Err::<(), _>(Fault::Passing("busy".into(), asked)));
            let is_refused = matches!(outcome, Err(Fault::Fatal(_)));
            prop_assert_eq!(is_refused, asked > Some(Duration::ZERO));
        }
    }
}
