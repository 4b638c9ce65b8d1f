//! Responses in the shapes that the services give them.

use super::*;
use proptest::prelude::*;
use serde_json::json;

fn meaning(status: u16, body: impl ToString) -> Result<Completion, Fault> {
    let (status, body) = (StatusCode::from_u16(status).unwrap(), &body.to_string());
    Response { status, pause: None, body, without_key: &str::to_owned }.meaning()
}

/// The start of the outcome's `Debug`, with which a test can name its kind.
fn assert_means(status: u16, body: Value, expected: &str) {
    let found = match meaning(status, &body) {
        Ok(completion) => format!("{:?}", completion.reply.map(|reply| reply.text)),
        Err(fault) => format!("{fault:?}"),
    };
    assert!(found.starts_with(expected), "{status} {body}: {found}");
}

fn choice(message: Value, finish_reason: &str) -> Value {
    json!({"choices": [{"message": message, "finish_reason": finish_reason}]})
}

#[test]
fn an_error_means_the_same_in_a_200_as_under_its_own_status() {
    for (code, message, expected) in [
        (502, "Provider disconnected", "Passing"),
        (429, "Slow down", "Passing"),
        (429, "insufficient_quota", "Fatal"),
        (402, "Insufficient credits", "Fatal"),
        (401, "No such key", "Fatal"),
        (400, "The maximum context length is 4096", "Overflow"),
        (400, "Unknown name \"seed\"", "Refused(Seed"),
        (400, "Bad request", "Lasting"),
    ] {
        let error = json!({"code": code, "message": message});
        let partial = json!({"content": "sink"});
        assert_means(code, json!({"error": error}), expected);
        assert_means(code, json!([{"error": error}]), expected);
        assert_means(200, json!({"error": error}), expected);
        assert_means(200, json!({"error": error, "choices": [{"message": partial}]}), expected);
        assert_means(200, json!({"choices": [{"message": partial, "error": error}]}), expected);
        assert_means(200, json!({"object": "error", "code": code, "message": message}), expected);
    }
    assert_means(200, json!({"error": "model crashed"}), "Passing(\"an error inside HTTP 200");
    assert_means(200, json!({"error": {"code": "context_length_exceeded"}}), "Overflow");
    assert_means(403, json!({"error": {"metadata": {"reasons": ["violence"]}}}), "Lasting");
}

#[test]
fn a_reply_that_the_server_ended_is_not_the_models() {
    for (finish_reason, expected) in [
        ("error", "Passing"),
        ("abort", "Passing"),
        ("insufficient_system_resource", "Passing"),
        ("content_filter", "Lasting"),
        ("eos", "Some(\"sink\")"),
    ] {
        assert_means(200, choice(json!({"content": "sink"}), finish_reason), expected);
    }
}

#[test]
fn an_empty_error_and_a_reply_about_errors_are_no_errors() {
    for error in [json!(null), json!(""), json!(false), json!({"code": 0, "message": ""})] {
        let mut body = choice(json!({"content": "context length error"}), "stop");
        body["error"] = error;
        assert_means(200, body, "Some");
    }
}

#[test]
fn a_refused_parameter_is_told_from_a_bad_value() {
    for (param, message, expected) in [
        (json!("max_tokens"), "Unsupported: use 'max_completion_tokens'", "Refused(MaxTokens"),
        (json!("temperature"), "Only the default (1) value is supported", "Refused(Temperature"),
        (json!(null), "`temperature` may only be set to 1 when thinking", "Refused(Temperature"),
        (json!("max_tokens"), "Too large: this model supports only 4096", "Lasting"),
        (json!("reasoning_effort"), "Unsupported with this temperature", "Lasting"),
        (json!(null), "'max_completion_tokens' is unsupported at this context length", "Overflow"),
    ] {
        assert_means(400, json!({"error": {"param": param, "message": message}}), expected);
    }
}

#[test]
fn any_complaint_about_the_schema_is_a_refusal_of_it() {
    for (status, message) in [
        (400, "'response_format' of type 'json_schema' is not supported with this model"),
        (400, "This response_format type is unavailable now"),
        (422, "The provided JSON schema contains features that the backend lacks"),
        (500, "response_format type must be one of \"text\" or \"json_object\""),
    ] {
        assert_means(status, json!({"error": {"message": message}}), "Refused(ResponseFormat");
    }
    assert_means(429, json!({"error": "Too many requests with a json_schema"}), "Passing");
}

#[test]
fn a_limit_spent_on_reasoning_is_told_from_a_long_answer() {
    let thinking = json!({"type": "thinking", "thinking": []});
    for (message, expected) in [
        (json!({"content": null}), "None"),
        (json!({"content": "si", "reasoning_content": "Hm"}), "None"),
        (json!({"content": "si", "reasoning": "Hm"}), "None"),
        (json!({"content": "<think>Perhaps ```sink``` or"}), "None"),
        (json!({"content": "Hm</think>si"}), "None"),
        (json!({"content": [thinking]}), "None"),
        (json!({"content": "sink,no-l"}), "Some"),
        (json!({"content": "```sink``` since", "reasoning": "Hm"}), "Some"),
    ] {
        assert_means(200, choice(message, "length"), expected);
    }
    let mut hidden = choice(json!({"content": "si"}), "length");
    hidden["usage"] = json!({"completion_tokens_details": {"reasoning_tokens": 190}});
    assert_means(200, hidden, "None");
    assert_means(400, json!({"error": {"message": "Could not finish the message"}}), "None");
    let parts = json!({"content": [thinking, {"type": "text", "text": "sink"}]});
    assert_means(200, choice(parts, "stop"), "Some(\"sink\")");
}

#[test]
fn cached_tokens_count_as_read() {
    for usage in [
        json!({"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 600}}),
        json!({"prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 600}}),
        json!({"prompt_tokens": 300, "cache_read_input_tokens": 600}),
    ] {
        assert_eq!(prompt_tokens(&usage), 900, "{usage}");
    }
}

/// The keys of a response, with values of any type.
fn bodies() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        prop_oneof![0..700u64, Just(u64::MAX)].prop_map(Value::from),
        "error|length|text|</?think>|```|(?s:.{0,300})".prop_map(Value::from),
    ];
    let key = "error|message|content|code|param|finish_reason|type|text|prompt_tokens";
    let value = leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    prop::array::uniform4(prop::option::of(value)).prop_map(|[error, content, finish, usage]| {
        let choice = json!({"message": {"content": content}, "finish_reason": finish});
        json!({"error": error, "choices": [choice], "usage": usage})
    })
}

proptest! {
    #![proptest_config(crate::llm::seeded())]

    #[test]
    fn any_response_is_a_completion_or_one_short_line(
        status in prop_oneof![Just(200), 100..600u16],
        body in prop_oneof![bodies().prop_map(|it| it.to_string()), "(?s).{0,300}"],
    ) {
        match meaning(status, body) {
            Ok(_) => prop_assert!((200..300).contains(&status)),
            Err(Fault::Overflow) => {}
            Err(
                Fault::Refused(_, reason)
                | Fault::Passing(reason, _)
                | Fault::Lasting(reason)
                | Fault::Fatal(reason),
            ) => prop_assert!(reason.len() < 2500 && !reason.contains(char::is_control)),
        }
    }
}
