//! httparse FILE REPEATS: parses the head of each request, and a response to it.
fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let stream = std::fs::read_to_string(&arguments[1]).unwrap();
    let heads: Vec<_> =
        stream.match_indices("POST /").chain(stream.match_indices("GET /")).collect();
    let reply = b"HTTP/1.1 200 OK\r\nServer: test\r\nTransfer-Encoding: chunked\r\n\r\n1f4\r\n";
    let mut total = 0;
    for _ in 0..arguments[2].parse().unwrap() {
        for &(start, _) in &heads {
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let request = &stream.as_bytes()[start..];
            total += httparse::Request::new(&mut headers).parse(request).unwrap().unwrap();
            let end = httparse::Response::new(&mut headers).parse(reply).unwrap().unwrap();
            total += httparse::parse_chunk_size(&reply[end..]).unwrap().unwrap().0;
        }
    }
    println!("{total}");
}
