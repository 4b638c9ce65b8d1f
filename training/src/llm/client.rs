//! Gets the replies to a prompt: from those kept, or from the server with bounded retries.

use super::endpoint::{Endpoint, Fault, Reply};
use super::questions::{Answer, Coverage, Examiner, Prompt, Respondent};
use super::replies::Replies;
use anyhow::Result;
use auspex_policy::files::digest;
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_FAILURES_IN_A_ROW: usize = 3;
/// For every reply to a prompt but the first, which is the model's likeliest.
const TEMPERATURE: f64 = 0.8;

pub struct Server<'a> {
    /// `None` uses only the replies that were kept.
    pub url: Option<&'a str>,
    pub model: &'a str,
    /// Of one request.
    pub timeout: Duration,
    pub retries: u32,
}

/// What a task found, whether or not the server lasted.
pub struct Outcome<Findings> {
    pub coverage: Coverage,
    pub requests: Requests,
    pub findings: Findings,
}

#[derive(Default, Serialize)]
pub struct Requests {
    /// Retries included.
    pub sent: usize,
    pub remembered: usize,
    /// Why each request without a reply has none.
    pub failures: Vec<String>,
}

pub struct Client<'a> {
    server: Server<'a>,
    requests: Requests,
    endpoint: Option<Endpoint>,
    replies: Replies,
    seed: u32,
    replies_per_prompt: u32,
    failures_in_a_row: usize,
}

impl<'a> Client<'a> {
    /// `replies` is the file that keeps them.
    pub fn new(
        server: Server<'a>,
        replies: PathBuf,
        seed: u32,
        replies_per_prompt: u32,
    ) -> Result<Client<'a>> {
        Ok(Client {
            endpoint: server.url.map(|url| Endpoint::new(url, server.timeout)).transpose()?,
            server,
            requests: Requests::default(),
            replies: Replies::open(replies)?,
            seed,
            replies_per_prompt,
            failures_in_a_row: 0,
        })
    }

    fn fetch(&mut self, request: &str) -> Result<Answer> {
        let answer =
            |reply: Option<Reply>| reply.map_or(Answer::TooLarge, |it| Answer::Replies(vec![it]));
        let hash = digest(&[request.as_bytes()]);
        // An overflow is asked again, as the server may have been given more room.
        if let Some(kept) =
            self.replies.get(&hash).filter(|it| it.is_some() || self.endpoint.is_none())
        {
            log::debug!("remembers the reply to {hash}");
            self.requests.remembered += 1;
            return Ok(answer(kept.clone()));
        }
        if self.has_given_up() {
            return Ok(Answer::Missing);
        }
        let reply = match self.send(request) {
            Ok(reply) => Some(reply),
            Err(Fault::Overflow) => None,
            Err(Fault::Passing(reason, _) | Fault::Lasting(reason)) => {
                return Ok(self.fail(reason, 1));
            }
            Err(Fault::Fatal(reason)) => return Ok(self.fail(reason, MAX_FAILURES_IN_A_ROW)),
        };
        self.failures_in_a_row = 0;
        self.replies.keep(hash, reply.clone())?;
        Ok(answer(reply))
    }

    fn send(&mut self, request: &str) -> Result<Reply, Fault> {
        let Some(endpoint) = &self.endpoint else {
            return Err(Fault::Lasting("no reply to this request was kept".into()));
        };
        let mut retries = 0;
        loop {
            log::debug!("sends a request of {} bytes", request.len());
            self.requests.sent += 1;
            match endpoint.post(request) {
                Err(Fault::Passing(reason, Some(pause))) if pause > LONGEST_PAUSE => {
                    return Err(Fault::Fatal(format!("{reason} (it asks to wait {pause:?})")));
                }
                Err(Fault::Passing(_, pause)) if retries < self.server.retries => {
                    let doubled = FIRST_PAUSE * (1 << retries);
                    std::thread::sleep(pause.unwrap_or(doubled.min(LONGEST_PAUSE)));
                    retries += 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn fail(&mut self, reason: String, weight: usize) -> Answer {
        self.requests.failures.push(reason);
        self.failures_in_a_row += weight;
        Answer::Missing
    }
}

impl<T> Examiner<'_, T, Client<'_>> {
    pub fn conclude<Findings>(self, findings: Findings) -> Outcome<Findings> {
        Outcome { coverage: self.coverage, requests: self.respondent.requests, findings }
    }
}

impl Respondent for Client<'_> {
    fn has_given_up(&self) -> bool {
        self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW
    }

    fn answer(&mut self, prompt: &Prompt) -> Result<Answer> {
        let mut replies = Vec::new();
        for index in 0..self.replies_per_prompt {
            let request = json!({
                "model": self.server.model,
                "messages": [prompt.message()],
                "max_tokens": prompt.reply_tokens,
                "temperature": if index == 0 { 0.0 } else { TEMPERATURE },
                "seed": u64::from(self.seed) + u64::from(index),
            });
            match self.fetch(&request.to_string())? {
                Answer::Replies(reply) => replies.extend(reply),
                other => return Ok(other),
            }
        }
        Ok(Answer::Replies(replies))
    }
}
