//! The body of a request. Models differ in the parameters that they take, and only a refusal shows
//! which, so a run starts with the common ones and learns from there.

use super::questions::Prompt;
use serde::Serialize;
use serde_json::{Value, json};

/// For every reply to a prompt but the first, which is the model's likeliest.
const TEMPERATURE: f64 = 0.8;

/// One that a request can do without.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Parameter {
    MaxTokens,
    Temperature,
    Seed,
}

impl Parameter {
    pub const ALL: [Parameter; 3] = [Parameter::MaxTokens, Parameter::Temperature, Parameter::Seed];

    pub fn name(self) -> &'static str {
        match self {
            Parameter::MaxTokens => "max_tokens",
            Parameter::Temperature => "temperature",
            Parameter::Seed => "seed",
        }
    }
}

pub struct Request<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub reasoning_effort: Option<&'a str>,
    pub is_likeliest: bool,
    pub seed: u64,
}

impl Request<'_> {
    /// What its reply is kept under. It is the same whatever the server turns out to need, so that
    /// a run without a server finds it.
    pub fn identity(&self) -> String {
        self.body(&[], self.prompt.reply_tokens)
    }

    pub fn body(&self, refused: &[Parameter], reply_tokens: usize) -> String {
        let mut body = json!({
            "model": self.model,
            "messages": [self.prompt.message()],
            "max_tokens": reply_tokens,
            "temperature": if self.is_likeliest { 0.0 } else { TEMPERATURE },
            "seed": self.seed,
        });
        if let Some(effort) = self.reasoning_effort {
            body["reasoning_effort"] = effort.into();
        }
        for parameter in refused {
            body.as_object_mut().expect("it is an object").remove(parameter.name());
        }
        // Not from the start: a server that does not know this name would ignore the limit.
        if refused.contains(&Parameter::MaxTokens) {
            body["max_completion_tokens"] = Value::from(reply_tokens);
        }
        body.to_string()
    }
}
