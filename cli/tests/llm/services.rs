//! What real services do: reasoning models, errors in a 200, dates to wait for, and cut prompts.

use crate::server::{Request, Response, Server, completion, say, status};
use crate::{ONE_REQUEST, ask, command, forget_replies, read, workspace};
use auspex_policy::files::digest;
use serde_json::{Value, json};
use std::time::Duration;

const OFFLINE: &str = "--corpus small -o out --model mock --offline";

/// As OpenAI's do, with 1000 tokens of reasoning before each answer.
fn reasoning_model(_: usize, Request { body, .. }: &Request) -> Response {
    let refusal = |param: &str, message: &str| {
        status(400, "", &json!({"error": {"param": param, "message": message}}).to_string())
    };
    if body.get("max_tokens").is_some() {
        refusal("max_tokens", "Unsupported parameter. Use 'max_completion_tokens' instead.")
    } else if body.get("temperature").is_some() {
        refusal("temperature", "Only the default (1) value is supported.")
    } else if body["max_completion_tokens"].as_u64() < Some(1000) {
        completion("".into(), "length")
    } else {
        say("sink")
    }
}

#[test]
fn a_reasoning_models_needs_are_learnt_once_and_its_replies_found_offline() {
    let (workspace, server) = (workspace(), Server::new(reasoning_model));
    let task = "tune --limit 1 --lists 2 --reasoning-effort low";
    let report = ask(&workspace, &server, task);
    let refused = ["max_tokens", "temperature"];
    let requests = json!({"sent": 5, "remembered": 0, "failures": [], "refused": refused});
    assert_eq!(report["requests"], requests);
    assert_eq!(report["findings"]["refusals"], json!([]));
    let last = server.requests().pop().unwrap();
    assert_eq!((&last.body["reasoning_effort"], &last.body["seed"]), (&json!("low"), &json!(1)));
    let limit = last.body["max_completion_tokens"].as_u64().unwrap() as usize;
    assert!((4096..8192 - last.prompt().len() / 2).contains(&limit), "{limit}");

    let (offline, _) = workspace.succeed(&format!("llm {task} {OFFLINE} --json"));
    assert_eq!(serde_json::from_str::<Value>(&offline).unwrap()["findings"], report["findings"]);

    forget_replies(&workspace);
    let error = workspace.fail(&(command(&server, ONE_REQUEST) + " --max-tokens 999"));
    assert!(error.contains("spent its 999 tokens on reasoning; raise --max-tokens"), "{error}");
    assert_eq!(read(&workspace, "out/replies.jsonl"), "");
}

#[test]
fn an_error_in_a_200_is_neither_scored_nor_kept() {
    let workspace = workspace();
    let error = json!({"code": 502, "message": "Provider disconnected"});
    let body = json!({"choices": [{"message": {"content": "sink"}, "error": error}]});
    let server = Server::scripted(vec![
        status(200, "", &body.to_string()),
        completion("no-l".into(), "error"),
        say("sink"),
    ]);
    let error = workspace.fail(&(command(&server, ONE_REQUEST) + " --retries 0"));
    assert!(error.contains("inside HTTP 200 OK: Provider disconnected"), "{error}");
    let report = ask(&workspace, &server, &format!("{ONE_REQUEST} --max-wait 0"));
    assert_eq!(report["requests"], json!({"sent": 2, "remembered": 0, "failures": []}));
    assert_eq!(read(&workspace, "out/replies.jsonl").lines().count(), 1);
}

#[test]
fn what_an_earlier_release_kept_is_not_trusted() {
    let (workspace, server) = (workspace(), Server::scripted(vec![say("sink")]));
    ask(&workspace, &server, ONE_REQUEST);
    let kept: Value = serde_json::from_str(&read(&workspace, "out/replies.jsonl")).unwrap();
    let keep_as_before = |text: &str| {
        let line = format!(
            r#"{{"request":{},"reply":{{"text":"{text}","is_cut":false}}}}"#,
            kept["request"]
        );
        std::fs::write(workspace.path("out/replies.jsonl"), line).unwrap();
    };
    let offline = format!("llm {ONE_REQUEST} {OFFLINE}");
    keep_as_before("");
    assert!(workspace.fail(&offline).contains("no reply to this request was kept"));
    keep_as_before("no-l");
    assert!(workspace.succeed(&offline).1.contains("an earlier release kept replies"));
    for sent in [1, 0] {
        let report = ask(&workspace, &server, ONE_REQUEST);
        assert_eq!(report["requests"]["sent"], sent);
        assert_eq!(report["findings"]["refusals"], json!([]));
    }
}

#[test]
fn a_server_that_refuses_the_schema_is_asked_without_it() {
    let server = Server::new(|_, request| match request.body.get("response_format") {
        Some(_) => status(400, "", r#"{"error": "This response_format type is unavailable"}"#),
        None => say("```json\n{\"steps\": [\"sink\"]}\n```"),
    });
    let (report, warning) =
        workspace().succeed(&command(&server, "tune --limit 1 --lists 2 --json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    let requests =
        json!({"sent": 3, "remembered": 0, "failures": [], "refused": ["response_format"]});
    assert_eq!(report["requests"], requests);
    assert_eq!(report["findings"]["functions"][0]["best_list"], "sink");
    assert!(warning.contains("takes no 'response_format'"), "{warning}");
}

#[test]
fn a_list_from_before_the_schema_is_judged_only_offline() {
    let (workspace, server) = (workspace(), Server::scripted(vec![say("sink")]));
    ask(&workspace, &server, ONE_REQUEST);
    let request = server.requests().remove(0);
    let question = request.prompt().rsplit_once(" Reply ").unwrap().0;
    let form = "Reply with only their names, separated by commas, or with the word none.";
    let former = json!({
        "model": "mock",
        "messages": [{"role": "user", "content": format!("{question} {form}")}],
        "max_tokens": 192,
        "temperature": 0.0,
        "seed": 0,
    });
    let hash = digest(&[former.to_string().as_bytes()]);
    let line = format!(r#"{{"request":"{hash}","reply":{{"text":"no-lsr","is_cut":false}}}}"#);
    std::fs::write(workspace.path("out/replies.jsonl"), line).unwrap();

    let (report, warning) = workspace.succeed(&format!("llm {ONE_REQUEST} {OFFLINE} --json"));
    assert!(report.contains(r#""best_list": "no-lsr""#), "{report}");
    assert!(warning.contains("not held to the legal actions"), "{warning}");
    assert_eq!(ask(&workspace, &server, ONE_REQUEST)["requests"]["sent"], 1);
}

#[test]
fn a_date_to_retry_after_is_awaited_within_the_limit() {
    let workspace = workspace();
    let dates = "Date: Sun, 06 Nov 1994 08:49:36 GMT\r\n\
                 Retry-After: Sun, 06 Nov 1994 08:49:37 GMT\r\n";
    let server =
        Server::scripted(vec![status(429, dates, ""), status(503, dates, ""), say("sink")]);
    let error = workspace.fail(&(command(&server, ONE_REQUEST) + " --max-wait 0"));
    assert!(error.contains("asks to wait 1s, which is over --max-wait"), "{error}");
    ask(&workspace, &server, ONE_REQUEST);
    let requests = server.requests();
    assert!(requests[2].time - requests[1].time >= Duration::from_secs(1));
}

#[test]
fn a_prompt_that_the_server_cut_is_split_and_its_reply_dropped() {
    let workspace = workspace();
    let server = Server::new(|_, request| {
        let (text, tokens) = match request.prompt().matches("\ndefine ").count() {
            1 => ("sink", request.prompt().len() / 2),
            _ => ("a guess", 258),
        };
        let choice = json!({"message": {"content": text}, "finish_reason": "stop"});
        status(
            200,
            "",
            &json!({"choices": [choice], "usage": {"prompt_tokens": tokens}}).to_string(),
        )
    });
    let (report, warning) = workspace.succeed(&command(&server, "tune --lists 1 --json"));
    let coverage = &serde_json::from_str::<Value>(&report).unwrap()["coverage"];
    assert_eq!(["split_modules", "questions", "too_large"].map(|key| &coverage[key]), [1, 3, 0]);
    assert!(warning.contains("it read only 258 tokens"), "{warning}");
    assert!(!read(&workspace, "out/replies.jsonl").contains("a guess"));
}
