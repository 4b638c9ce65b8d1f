//! What the status and the body of a response mean. A gateway sends 200 before the model has
//! begun, so an error can also come in the body: beside the choices, or in one.

use super::request::Parameter;
use super::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::Duration;
use ureq::http::StatusCode;

/// Not `OPENAI_API_KEY`, which would go to whichever server is named.
pub const KEY_VARIABLE: &str = "AUSPEX_LLM_KEY";
/// Servers agree on no code for a prompt that is too long, or a parameter that they do not take.
const OVERFLOW_PHRASES: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "too many tokens",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];
const REFUSAL_PHRASES: &[&str] = &[
    "unsupported",
    "not support",
    "unknown",
    "unrecognized",
    "not permitted",
    "deprecated",
    "only",
];
/// Servers refuse a schema in too many ways to list, so any complaint about it counts.
const SCHEMA_PHRASES: &[&str] =
    &["response_format", "response format", "json_schema", "json schema"];
/// OpenAI's 400 for a model that was still reasoning at its limit.
const UNFINISHED_PHRASE: &str = "could not finish the message";
/// Values of `finish_reason`.
const AT_THE_LIMIT: [&str; 3] = ["length", "model_length", "max_tokens"];
const BROKEN_OFF: [&str; 3] = ["error", "abort", "insufficient_system_resource"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// It reached the limit of tokens, so its end is missing.
    pub is_cut: bool,
}

#[derive(Debug, PartialEq)]
pub struct Completion {
    /// `None` if reasoning took the tokens that it needed.
    pub reply: Option<Reply>,
    /// How much of the prompt the server read; 0 if it does not say.
    pub prompt_tokens: usize,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    Overflow,
    /// The request may succeed without this parameter.
    Refused(Parameter, String),
    /// Another try may succeed, after the pause that the server asks for.
    Passing(String, Option<Duration>),
    /// This request would fail again.
    Lasting(String),
    /// Every request would.
    Fatal(String),
}

pub struct Response<'a> {
    pub status: StatusCode,
    pub pause: Option<Duration>,
    pub body: &'a str,
    /// Applied to all text that is passed on.
    pub without_key: &'a dyn Fn(&str) -> String,
}

impl Response<'_> {
    pub fn meaning(&self) -> Result<Completion, Fault> {
        let json: Value = serde_json::from_str(self.body).unwrap_or_default();
        // Gemini puts an error in a list.
        let json = json.get(0).unwrap_or(&json);
        let error = error_in(json);
        match (self.status.is_success(), error) {
            (true, None) => self.completion(json),
            (true, Some(error)) => self.failure(status_in(error), error),
            (false, Some(error)) => self.failure(self.status.as_u16(), error),
            (false, None) => self.failure(self.status.as_u16(), &self.body.into()),
        }
    }

    fn completion(&self, json: &Value) -> Result<Completion, Fault> {
        let (choice, usage) = (&json["choices"][0], &json["usage"]);
        let finish = choice["finish_reason"].as_str().unwrap_or_default().to_lowercase();
        if BROKEN_OFF.contains(&finish.as_str()) {
            let reason = format!("the server broke off the reply, with finish_reason '{finish}'");
            return Err(Fault::Passing(reason, self.pause));
        }
        if finish == "content_filter" {
            return Err(Fault::Lasting("the server's content filter withheld the reply".into()));
        }
        let Some(text) = text_in(&choice["message"]) else {
            let reason = format!("not a chat completion: {}", self.quote(self.body));
            return Err(Fault::Passing(reason, self.pause));
        };
        let is_cut = AT_THE_LIMIT.contains(&finish.as_str());
        let reply = Reply { text: (self.without_key)(&text), is_cut };
        let is_spent = is_cut && went_on_reasoning(&reply, &choice["message"], usage);
        Ok(Completion { reply: (!is_spent).then_some(reply), prompt_tokens: prompt_tokens(usage) })
    }

    /// `status` is the response's, or the one that an error in a 200 stands for.
    fn failure(&self, status: u16, error: &Value) -> Result<Completion, Fault> {
        let said = error["message"].as_str().or(error.as_str());
        let said = self.quote(&said.map_or_else(|| error.to_string(), str::to_owned));
        let reason = match self.status.is_success() {
            true => format!("an error inside HTTP {}: {said}", self.status),
            false => format!("HTTP {}: {said}", self.status),
        };
        // All of it, since a gateway nests its provider's words.
        let words = error.to_string().to_lowercase();
        let overflows = OVERFLOW_PHRASES.iter().any(|phrase| words.contains(phrase));
        let blames_schema = SCHEMA_PHRASES.iter().any(|phrase| words.contains(phrase));
        Err(match status {
            300..400 => Fault::Fatal(format!("HTTP {}: redirects are not followed", self.status)),
            400 if words.contains(UNFINISHED_PHRASE) => {
                return Ok(Completion { reply: None, prompt_tokens: 0 });
            }
            // OpenRouter's moderation, which is about this prompt alone.
            403 if error["metadata"]["reasons"].is_array() => Fault::Lasting(reason),
            401 | 403 => Fault::Fatal(format!("{reason} (is {KEY_VARIABLE} right?)")),
            413 => Fault::Overflow,
            400 | 422 | 500 if overflows => Fault::Overflow,
            400 | 422 => match refused_parameter(error, &words) {
                Some(parameter) => Fault::Refused(parameter, reason),
                None if blames_schema => Fault::Refused(Parameter::ResponseFormat, reason),
                None => Fault::Lasting(reason),
            },
            // As older releases of llama.cpp do.
            500 | 501 if blames_schema => Fault::Refused(Parameter::ResponseFormat, reason),
            429 if words.contains("insufficient_quota") => Fault::Fatal(reason),
            402 if self.pause.is_some() => Fault::Passing(reason, self.pause),
            408 | 409 | 429 | 500.. => Fault::Passing(reason, self.pause),
            _ => Fault::Fatal(reason),
        })
    }

    fn quote(&self, text: &str) -> String {
        excerpt(&(self.without_key)(text))
    }
}

/// Some servers send the key in every response, with nothing in it.
fn has_content(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Object(keys) => keys.values().any(has_content),
        Value::Array(items) => !items.is_empty(),
        Value::Number(number) => number.as_u64() != Some(0),
        Value::Bool(is_set) => *is_set,
        Value::Null => false,
    }
}

fn error_in(json: &Value) -> Option<&Value> {
    let nested = [&json["error"], &json["choices"][0]["error"]];
    nested.into_iter().find(|it| has_content(it)).or((json["object"] == "error").then_some(json))
}

/// An error in a 200 that names no status is taken for the server's own fault.
fn status_in(error: &Value) -> u16 {
    let number = |key| error[key].as_u64().or_else(|| error[key].as_str()?.parse().ok());
    let named =
        ["code", "status"].into_iter().filter_map(number).find(|it| (400..600).contains(it));
    let is = |word| error["code"] == word || error["type"] == word;
    match named {
        Some(status) => status as u16,
        None if is("invalid_api_key") || is("authentication_error") => 401,
        None if is("insufficient_quota") => 429,
        None if is("invalid_request_error") => 400,
        None => 500,
    }
}

fn refused_parameter(error: &Value, words: &str) -> Option<Parameter> {
    let is_refusal = REFUSAL_PHRASES.iter().any(|phrase| words.contains(phrase));
    let is_named = |parameter: &Parameter| match (error["param"].as_str(), parameter) {
        (Some(name), _) if name != parameter.name() => false,
        // A limit that is only too high is no reason to try its other name.
        (_, Parameter::MaxTokens) => words.contains("max_completion_tokens"),
        _ => words.contains(parameter.name()),
    };
    Parameter::ALL.into_iter().find(is_named).filter(|_| is_refusal)
}

/// A model that refuses has null for content. Mistral's reasoning models give a list of parts.
fn text_in(message: &Value) -> Option<String> {
    match message.as_object()?.get("content").unwrap_or(&Value::Null) {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => {
            let answer = parts.iter().filter(|part| part["type"] == "text");
            answer.map(|part| part["text"].as_str()).collect()
        }
        _ => None,
    }
}

/// Whether a cut reply lacks its answer because reasoning, which shares the limit, came first.
fn went_on_reasoning(reply: &Reply, message: &Value, usage: &Value) -> bool {
    let is_mid_thought = reply.conclusion().contains("<think>");
    let has_reasoned = reply.text.contains("</think>")
        || has_content(&message["reasoning_content"])
        || has_content(&message["reasoning"])
        || has_content(&usage["completion_tokens_details"]["reasoning_tokens"]);
    is_mid_thought || reply.conclusion().is_empty() || (has_reasoned && reply.code().is_err())
}

/// With the cached tokens, which some servers count apart.
fn prompt_tokens(usage: &Value) -> usize {
    let count = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let counted = count(&usage["prompt_tokens"]);
    let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]);
    let apart = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|it| &usage[it]);
    let with_cached = if cached > counted { counted.saturating_add(cached) } else { counted };
    apart.into_iter().map(count).fold(with_cached, usize::saturating_add)
}

#[cfg(test)]
mod tests;
