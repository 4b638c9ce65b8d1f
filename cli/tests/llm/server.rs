//! A stand-in for an OpenAI-compatible server, on a free loopback port.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub body: Value,
    pub time: Instant,
}

#[derive(Clone)]
pub enum Response {
    Raw(String),
    Hang,
    /// A byte at a time, never so slowly that one read times out.
    Drip,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub fn status(code: u16, headers: &str, body: &str) -> Response {
    let length = body.len();
    Response::Raw(format!("HTTP/1.1 {code} X\r\n{headers}Content-Length: {length}\r\n\r\n{body}"))
}

pub fn completion(content: Value, finish_reason: &str) -> Response {
    let choice = json!({"message": {"content": content}, "finish_reason": finish_reason});
    status(200, "", &json!({"choices": [choice]}).to_string())
}

pub fn say(text: &str) -> Response {
    completion(text.into(), "stop")
}

impl Request {
    fn read(stream: &TcpStream) -> Request {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(reader.read_line(&mut head).unwrap() > 0);
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        Request { head, body: serde_json::from_slice(&body).unwrap(), time: Instant::now() }
    }

    pub fn prompt(&self) -> &str {
        self.body["messages"][0]["content"].as_str().unwrap()
    }
}

impl Response {
    fn write(self, mut stream: TcpStream) -> std::io::Result<()> {
        match self {
            Response::Raw(text) => stream.write_all(text.as_bytes()),
            Response::Hang => stream.read(&mut [0]).map(drop),
            Response::Drip => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")?;
                loop {
                    stream.write_all(b" ")?;
                    std::thread::sleep(Duration::from_millis(50));
                }
            }
        }
    }
}

impl Server {
    /// `respond` is also told how many requests came before.
    pub fn new(respond: impl Fn(usize, &Request) -> Response + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let server = Server { url, requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (index, stream) in listener.incoming().flatten().enumerate() {
                let request = Request::read(&stream);
                let response = respond(index, &request);
                requests.lock().unwrap().push(request);
                std::thread::spawn(|| response.write(stream));
            }
        });
        server
    }

    /// Gives these responses in turn, and the last one from then on.
    pub fn scripted(responses: Vec<Response>) -> Server {
        Server::new(move |index, _| responses[index.min(responses.len() - 1)].clone())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
