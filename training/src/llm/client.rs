//! Gets the replies to a prompt: from those kept, or from the server.

use super::endpoint::Endpoint;
use super::questions::{Answer, Coverage, Exam, Examiner, Limits, Prompt, Respondent};
use super::replies::{Kept, Replies};
use super::request::{Parameter, Request};
use super::response::{Fault, Reply};
pub use super::retry::Patience;
use super::truncation::was_cut;
use anyhow::Result;
use auspex_policy::files::digest;
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

const MAX_FAILURES_IN_A_ROW: usize = 3;
/// Servers refuse a limit over what the model can write, which is far less than a large context.
const MOST_REASONING_TOKENS: usize = 25_000;
/// What a server's chat template may add to a prompt.
const TEMPLATE_TOKENS: usize = 128;

pub struct Server<'a> {
    /// `None` uses only the replies that were kept.
    pub url: Option<&'a str>,
    pub model: &'a str,
    pub reasoning_effort: Option<&'a str>,
    /// Of one request.
    pub timeout: Duration,
    pub patience: Patience,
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
    /// The parameters that the run went on without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Parameter>,
}

pub struct Client<'a> {
    server: Server<'a>,
    requests: Requests,
    endpoint: Option<Endpoint>,
    replies: Replies,
    limits: &'a Limits,
    seed: u32,
    replies_per_prompt: u32,
    failures_in_a_row: usize,
    /// The model has spent a reply's limit on reasoning, so it gets more from then on.
    model_reasons: bool,
    warnings: Vec<&'static str>,
}

impl<'a> Client<'a> {
    /// `replies` is the file that keeps them.
    pub fn new(
        server: Server<'a>,
        replies: PathBuf,
        exam: &'a Exam,
        replies_per_prompt: u32,
    ) -> Result<Client<'a>> {
        Ok(Client {
            endpoint: server.url.map(|url| Endpoint::new(url, server.timeout)).transpose()?,
            server,
            requests: Requests::default(),
            replies: Replies::open(replies)?,
            limits: &exam.limits,
            seed: exam.seed,
            replies_per_prompt,
            failures_in_a_row: 0,
            model_reasons: false,
            warnings: Vec::new(),
        })
    }

    fn fetch(&mut self, request: &Request) -> Result<Answer> {
        let hash = digest(&[request.identity().as_bytes()]);
        if let Some(answer) = self.recall(&hash).or_else(|| self.recall_former(request)) {
            log::debug!("remembers the reply to {hash}");
            self.requests.remembered += 1;
            return Ok(answer);
        }
        if self.has_given_up() {
            return Ok(Answer::Missing);
        }
        let reply = match self.ask(request) {
            Ok(reply) => Some(reply),
            Err(Fault::Overflow) => None,
            Err(Fault::Passing(reason, _) | Fault::Lasting(reason) | Fault::Refused(_, reason)) => {
                return Ok(self.fail(reason, 1));
            }
            Err(Fault::Fatal(reason)) => return Ok(self.fail(reason, MAX_FAILURES_IN_A_ROW)),
        };
        self.failures_in_a_row = 0;
        self.replies.keep(hash, reply.clone())?;
        Ok(reply.map_or(Answer::TooLarge, |reply| Answer::Replies(vec![reply])))
    }

    fn recall(&mut self, hash: &str) -> Option<Answer> {
        let can_ask = self.endpoint.is_some();
        match self.replies.get(hash)?.clone() {
            Kept::Reply(reply) => Some(Answer::Replies(vec![reply])),
            // The server may have been given more room since.
            Kept::Overflow => (!can_ask).then_some(Answer::TooLarge),
            Kept::Unchecked(reply) => {
                let then = if can_ask { "asked for again" } else { "judged as they are" };
                self.warn_once(
                    "an earlier release kept replies without checking for errors or cut prompts",
                    &format!("they are {then}"),
                );
                (!can_ask).then(|| Answer::Replies(vec![reply]))
            }
        }
    }

    /// Only without a server, since one can give a reply that keeps to the schema.
    fn recall_former(&mut self, request: &Request) -> Option<Answer> {
        let identity = request.former_identity().filter(|_| self.endpoint.is_none())?;
        let answer = self.recall(&digest(&[identity.as_bytes()]))?;
        self.warn_once(
            "an earlier release kept replies that were not held to the legal actions",
            "they are judged as they are",
        );
        Some(answer)
    }

    /// Sends the request again whenever a response shows what the model needs.
    fn ask(&mut self, request: &Request) -> Result<Reply, Fault> {
        let prompt = request.prompt;
        loop {
            let Some(endpoint) = &self.endpoint else {
                return Err(Fault::Lasting("no reply to this request was kept".into()));
            };
            let room = self.room_with_reasoning(prompt);
            let limit = if self.model_reasons { room } else { prompt.reply_tokens };
            let body = request.body(&self.requests.refused, limit);
            let outcome = self.server.patience.persist(|| {
                log::debug!("sends a request of {} bytes", body.len());
                self.requests.sent += 1;
                endpoint.post(&body)
            });
            match outcome {
                Err(Fault::Refused(parameter, _))
                    if !self.requests.refused.contains(&parameter) =>
                {
                    self.go_without(parameter)
                }
                Err(fault) => return Err(fault),
                Ok(completion) if was_cut(&prompt.text, completion.prompt_tokens) => {
                    return Err(self.overflow_at(completion.prompt_tokens));
                }
                Ok(completion) => match completion.reply {
                    Some(reply) => return Ok(reply),
                    None if limit < room => self.model_reasons = true,
                    None => return Err(self.spent_on_reasoning(limit)),
                },
            }
        }
    }

    /// What the context leaves, unless the user has set the limit.
    fn room_with_reasoning(&self, prompt: &Prompt) -> usize {
        // On the high side, as some servers refuse a limit that is one token over their context.
        let prompt_tokens = prompt.text.len() * 3 / 4 + TEMPLATE_TOKENS;
        let left = (self.limits.context as usize).saturating_sub(prompt_tokens);
        let usual = prompt.reply_tokens;
        let most = if self.limits.reply_tokens.is_some() { 0 } else { MOST_REASONING_TOKENS };
        left.clamp(usual, usual + most)
    }

    fn spent_on_reasoning(&self, limit: usize) -> Fault {
        let options = match self.limits.reply_tokens {
            Some(_) => "--max-tokens",
            None => "--context or --max-tokens",
        };
        Fault::Lasting(format!(
            "the model spent its {limit} tokens on reasoning; raise {options}, or lower \
             --reasoning-effort"
        ))
    }

    fn go_without(&mut self, parameter: Parameter) {
        self.requests.refused.push(parameter);
        if let Some(loss) = parameter.loss() {
            eprintln!("warning: the model takes no '{}', so {loss}", parameter.name());
        }
    }

    fn overflow_at(&mut self, tokens_read: usize) -> Fault {
        self.warn_once(
            "the server cuts long prompts, so they count as too large",
            &format!(
                "it read only {tokens_read} tokens of one. Give it a context of {} (for Ollama, \
                 OLLAMA_CONTEXT_LENGTH), or lower --context",
                self.limits.context
            ),
        );
        Fault::Overflow
    }

    fn warn_once(&mut self, warning: &'static str, detail: &str) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
            eprintln!("warning: {warning}: {detail}");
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
            let request = Request {
                model: self.server.model,
                prompt,
                reasoning_effort: self.server.reasoning_effort,
                is_likeliest: index == 0,
                seed: u64::from(self.seed) + u64::from(index),
            };
            match self.fetch(&request)? {
                Answer::Replies(reply) => replies.extend(reply),
                other => return Ok(other),
            }
        }
        Ok(Answer::Replies(replies))
    }
}
