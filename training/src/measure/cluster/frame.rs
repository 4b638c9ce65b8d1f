//! What the driver, the adapter and the workers send each other. `adapter.py` mirrors it.

use std::io::{self, ErrorKind, Read, Write};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// A request, or the answer that it hoped for.
    Data,
    /// Why one job has no answer.
    Failed,
    /// Why the run cannot go on.
    Fatal,
}

#[derive(PartialEq, Debug)]
pub struct Frame {
    /// An answer has that of its request.
    pub id: u64,
    pub kind: Kind,
    pub body: Vec<u8>,
}

impl Frame {
    pub fn data(id: u64, body: Vec<u8>) -> Frame {
        Frame { id, kind: Kind::Data, body }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn write(&self, pipe: &mut impl Write) -> io::Result<()> {
        let header = [self.id, self.kind as u64, self.body.len() as u64];
        pipe.write_all(header.map(u64::to_le_bytes).as_flattened())?;
        pipe.write_all(&self.body)?;
        pipe.flush()
    }

    /// `None` once the other side has gone, even in the middle of a frame.
    pub fn read(pipe: &mut impl Read) -> io::Result<Option<Frame>> {
        let mut header = [[0; 8]; 3];
        match pipe.read_exact(header.as_flattened_mut()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
            outcome => outcome?,
        }
        let [id, kind, length] = header.map(u64::from_le_bytes);
        let kind =
            [Kind::Data, Kind::Failed, Kind::Fatal].into_iter().find(|&it| it as u64 == kind);
        let kind = kind.ok_or_else(|| io::Error::other("the input is not from a Ray driver"))?;
        let mut body = Vec::new();
        let is_whole = pipe.take(length).read_to_end(&mut body)? as u64 == length;
        Ok(is_whole.then_some(Frame { id, kind, body }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_arrives_whole_or_not_at_all() {
        let (frame, mut bytes) =
            (Frame { id: 7, kind: Kind::Failed, body: vec![1, 2] }, Vec::new());
        frame.write(&mut bytes).unwrap();
        for length in 0..bytes.len() {
            assert_eq!(Frame::read(&mut &bytes[..length]).unwrap(), None);
        }
        assert_eq!(Frame::read(&mut &bytes[..]).unwrap(), Some(frame));
        assert!(Frame::read(&mut &[b'x'; 24][..]).is_err());
    }
}
