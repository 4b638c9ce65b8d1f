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
    ResponseFormat,
}

impl Parameter {
    pub const ALL: [Parameter; 4] =
        [Parameter::MaxTokens, Parameter::Temperature, Parameter::Seed, Parameter::ResponseFormat];

    pub fn name(self) -> &'static str {
        match self {
            Parameter::MaxTokens => "max_tokens",
            Parameter::Temperature => "temperature",
            Parameter::Seed => "seed",
            Parameter::ResponseFormat => "response_format",
        }
    }

    /// What a run loses without it.
    pub fn loss(self) -> Option<&'static str> {
        match self {
            Parameter::MaxTokens => None,
            Parameter::Temperature | Parameter::Seed => Some("another run may get other replies"),
            Parameter::ResponseFormat => Some("its lists may be invalid"),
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

    /// The same in an earlier release, if that asked in other words.
    pub fn former_identity(&self) -> Option<String> {
        let (text, reply_tokens) = (self.prompt.former_text.clone()?, self.prompt.reply_tokens);
        let prompt = &Prompt { text, reply_tokens, ..Prompt::default() };
        Some(Request { prompt, ..*self }.identity())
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
        if let Some(schema) = &self.prompt.schema {
            let format = json!({"name": "answer", "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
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
