//! Servers that fail, and replies that are wrong or hostile.

use crate::server::{Response, Server, completion, say, status};
use crate::{ONE_REQUEST, ask, command, forget_replies, read, workspace};
use serde_json::{Value, json};
use std::time::Duration;

const KEY: &str = "key-of-the-test";

#[test]
fn passing_faults_are_retried_after_the_pause_that_is_asked_for() {
    let server = Server::scripted(vec![
        status(429, "Retry-After: 1\r\n", ""),
        status(500, "", "oops"),
        say("sink"),
    ]);
    let report = ask(&workspace(), &server, ONE_REQUEST);
    assert_eq!(report["requests"], json!({"sent": 3, "remembered": 0, "failures": []}));
    let requests = server.requests();
    // The second pause is twice the half second that the first would have been.
    assert!(requests.windows(2).all(|pair| pair[1].time - pair[0].time >= Duration::from_secs(1)));
    assert!(requests[0].head.starts_with("POST /v1/chat/completions "));
}

#[test]
fn each_fault_ends_in_bounded_tries_and_is_named() {
    let workspace = workspace();
    let cut_short = Response::Raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"choi".into());
    for (response, tries, named) in [
        (Response::Hang, 2, "--request-timeout"),
        (Response::Drip, 2, "--request-timeout"),
        (status(500, "", "\x1b[2Joops"), 2, "500 Internal Server Error: \\u{1b}[2Joops"),
        (status(200, "", "<html>"), 2, "not a chat completion: <html>"),
        (Response::Raw("garbage\r\n\r\n".into()), 2, "protocol"),
        (cut_short, 2, "disconnected"),
        (say(&"sink,".repeat(300_000)), 1, "over 1048576 bytes"),
        (status(429, "Retry-After: 86400\r\n", ""), 1, "asks to wait"),
        (status(404, "", r#"{"error": {"message": "no such model"}}"#), 1, "no such model"),
    ] {
        let server = Server::scripted(vec![response]);
        let error = workspace.fail(
            &(command(&server, ONE_REQUEST) + " --retries 1 --request-timeout 1 --max-wait 0"),
        );
        assert!(error.contains(named) && !error.contains('\x1b'), "{named}: {error}");
        assert_eq!(server.requests().len(), tries, "{named}");
    }
}

#[test]
fn the_key_goes_to_the_endpoint_and_nowhere_else() {
    let (workspace, elsewhere) = (workspace(), Server::scripted(vec![say("sink")]));
    let location = format!("Location: {}/chat/completions\r\n", elsewhere.url);
    for (response, named) in [
        (status(401, "", &format!("{KEY} is wrong")), "401 Unauthorized: [key] is wrong"),
        (status(307, &location, ""), "redirects are not followed"),
        (status(302, &location, ""), "redirects are not followed"),
        (say(KEY), "'[key]' is not on the allow-list"),
    ] {
        let server = Server::scripted(vec![response]);
        let mut run = workspace.command(&command(&server, "tune --lists 1"));
        let output = run.env("AUSPEX_LLM_KEY", KEY).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains(named), "{printed}");
        assert!(!(printed + &read(&workspace, "out/tune.json")).contains(KEY));
        assert_eq!(server.requests().len(), 1);
        assert!(server.requests()[0].head.contains(&format!("Bearer {KEY}")));
    }
    assert!(!read(&workspace, "out/replies.jsonl").contains(KEY));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn there_is_no_default_address() {
    let workspace = workspace();
    let unnamed = "llm tune --corpus small -o out --model mock";
    let output = workspace.command(unnamed).output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("--endpoint")
    );
    assert!(workspace.fail(&format!("{unnamed} --endpoint v1")).contains("not an http"));
    assert!(workspace.fail(&format!("{unnamed} --offline")).contains("no reply to this request"));
    let server = Server::scripted(vec![say("sink")]);
    let error = workspace.fail(&command(&server, "tune").replace("://", "://me:secret@"));
    assert!(error.contains("AUSPEX_LLM_KEY") && !error.contains("secret"));
}

#[test]
fn a_module_is_split_if_it_is_too_large_for_the_server_or_the_option() {
    let workspace = workspace();
    let server = Server::new(|_, request| match request.prompt().matches("\ndefine ").count() {
        1 if !request.prompt().contains("@pick") => say("none"),
        _ => status(400, "", r#"{"error": {"code": "context_length_exceeded"}}"#),
    });
    let coverage = &ask(&workspace, &server, "tune --lists 1")["coverage"];
    assert_eq!(["split_modules", "questions", "too_large"].map(|key| &coverage[key]), [1, 2, 1]);

    // Just too small for the whole module.
    let context = server.requests()[0].prompt().len() / 2;
    let willing = Server::scripted(vec![say("none")]);
    let report =
        ask(&workspace, &willing, &format!("tune --lists 1 --max-tokens 9 --context {context}"));
    assert_eq!(report["coverage"]["questions"], 3);
    assert_eq!(willing.requests().len(), 3);
    assert!(workspace.fail(&command(&willing, "tune --context 99")).contains("--context"));
}

#[test]
fn a_failure_part_way_loses_nothing_finished() {
    let (workspace, task) = (workspace(), "tune --by-function --lists 1");
    let failing = Server::scripted(vec![say("no-lsr"), status(401, "", "")]);
    assert!(workspace.fail(&command(&failing, task)).contains("401"));
    let partial: Value = serde_json::from_str(&read(&workspace, "out/tune.json")).unwrap();
    assert_eq!(partial["findings"]["functions"][0]["best_list"], "no-lsr");
    assert_eq!(partial["coverage"]["unanswered"], 2);

    let resumed = ask(&workspace, &Server::scripted(vec![say("sink")]), task);
    assert_eq!(resumed["requests"], json!({"sent": 2, "remembered": 1, "failures": []}));
    let offline = workspace
        .succeed(&format!("llm {task} --corpus small -o out --model mock --offline --json"));
    assert_eq!(serde_json::from_str::<Value>(&offline.0).unwrap()["findings"], resumed["findings"]);
}

#[test]
fn bad_lists_are_refused_and_reach_neither_a_shell_nor_the_terminal() {
    let workspace = workspace();
    let marker = workspace.path("marker");
    let server = Server::scripted(vec![
        say("\x1b]0;title\x07\u{9b}2J"),
        say(&format!("sink; touch {}", marker.display())),
        say(&format!("sink,$(touch {0}),`touch {0}`", marker.display())),
        say("sink,newgvn"),
        completion(Value::Null, "stop"),
        completion("sink,no-l".into(), "length"),
        say("sink"),
    ]);
    let (text, _) = workspace.succeed(&command(&server, "tune --lists 7"));
    assert!(text.contains("1 of 7 lists are valid"), "{text}");
    assert!(text.chars().all(|letter| letter == '\n' || !letter.is_control()));
    let report = read(&workspace, "out/tune.json");
    assert!(
        ["'newgvn' is not on", "is empty", "limit of tokens"].iter().all(|it| report.contains(it))
    );
    assert!(!marker.exists());

    // Taking no action beats a model that takes every one, but an invalid list earns no credit.
    forget_replies(&workspace);
    workspace.succeed("make-model always -o always");
    let report =
        ask(&workspace, &Server::scripted(vec![say("?")]), "tune --lists 1 --models always");
    let scores = &report["findings"]["scores"];
    assert!(scores[0]["wins"] != 0 && scores[2]["wins"] == 0, "{scores}");
}

#[test]
fn replied_ir_can_read_no_file_and_is_compiled_within_limits() {
    let workspace = workspace();
    let private = workspace.path("private.s");
    std::fs::write(&private, ".error \"the file was read\"\n").unwrap();
    let include = format!(".include \\22{}\\22", private.display());
    let function = |body: &str| format!("define void @total(ptr %p) {{\n{body}\nret void\n}}");
    let whole_array = "[60000 x [60000 x i8]]";
    let copy = format!(
        "%v = load volatile {whole_array}, ptr %p\nstore volatile {whole_array} %v, ptr %p"
    );
    for (ir, named) in [
        (format!("module asm \"{include}\"\n{}", function("")), "assembly"),
        (function(&format!("call void /* \" */ asm\"{include}\", \"\"()")), "assembly"),
        (
            function(&format!(
                "call void asm \"{}\", \"\"()",
                include.replace("include", "incbin")
            )),
            "assembly",
        ),
        (function("%v = add i8 %v, 1"), "broken"),
        ("declare void @total()".into(), "lacks total"),
        (function(&copy), "llc"),
    ] {
        let report =
            ask(&workspace, &Server::scripted(vec![say(&ir)]), "lift --limit 1 --timeout 3");
        let refusal = &report["findings"]["questions"][0]["refusal"];
        assert!(refusal.as_str().is_some_and(|it| it.contains(named)), "{ir}: {refusal}");
        assert_eq!(report["findings"]["round_trips"], 0);
        forget_replies(&workspace);
    }
}
