//! Frames on a socket: a big-endian length, then one bincode message.

use std::io::{self, ErrorKind};

use bincode::{config, enc::write::SizeWriter};
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
const HEADER_BYTES: usize = 4;
/// The most that is allocated for a message before any of it has arrived.
const MAX_PREALLOCATED_BYTES: usize = 64 << 10;

fn format() -> impl config::Config {
    config::standard().with_limit::<MAX_MESSAGE_BYTES>()
}

fn check_size(length: usize) -> io::Result<()> {
    if length > MAX_MESSAGE_BYTES {
        let reason = format!("a message of {length} bytes is over the limit of 16 MiB");
        return Err(io::Error::new(ErrorKind::FileTooLarge, reason));
    }
    Ok(())
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    // A frame that grew as it was written would take up to twice its size, and leave copies behind.
    let mut size = SizeWriter::default();
    bincode::serde::encode_into_writer(message, &mut size, format()).map_err(io::Error::other)?;
    check_size(size.bytes_written)?;
    let mut frame = Vec::with_capacity(HEADER_BYTES + size.bytes_written);
    frame.extend((size.bytes_written as u32).to_be_bytes());
    bincode::serde::encode_into_std_write(message, &mut frame, format())
        .map_err(io::Error::other)?;
    Ok(frame)
}

pub async fn send(
    socket: &mut (impl AsyncWrite + Unpin),
    message: &impl Serialize,
) -> io::Result<()> {
    socket.write_all(&encode(message)?).await
}

/// The next message, or `None` once the peer has closed. If this future is dropped before it
/// finishes, part of a message may be lost.
pub async fn receive<T: DeserializeOwned>(
    socket: &mut (impl AsyncRead + Unpin),
) -> io::Result<Option<T>> {
    let length = match socket.read_u32().await {
        Ok(length) => length as usize,
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        Err(error) => return Err(error),
    };
    check_size(length)?;
    // The buffer grows as bytes arrive, so a peer cannot use up memory just by claiming a length.
    let mut body = Vec::with_capacity(length.min(MAX_PREALLOCATED_BYTES));
    let received = socket.take(length as u64).read_to_end(&mut body).await?;
    if received < length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    match bincode::serde::decode_from_slice(&body, format()) {
        Ok((message, _)) => Ok(Some(message)),
        Err(error) => Err(io::Error::new(ErrorKind::InvalidData, error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Answer, Hello, Request, ToDaemon, ToShim};

    #[tokio::test]
    async fn messages_survive_and_cut_ones_are_errors() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let arguments: String = (0..random.usize(..300)).map(|_| random.char(..)).collect();
            let message = ToDaemon::Call {
                id: random.u64(..),
                request: Request::Tool { name: "t".into(), arguments },
            };
            let frame = encode(&message).unwrap();
            assert_eq!(receive(&mut &frame[..]).await.unwrap(), Some(message));
            let cut = random.usize(HEADER_BYTES..frame.len());
            assert!(receive::<ToDaemon>(&mut &frame[..cut]).await.is_err());
        }
    }

    #[tokio::test]
    async fn garbage_is_an_error_or_a_message_that_encodes_again() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let mut frame = vec![0, 0, 0, 40];
            frame.extend(
                (0..40).map(|_| if random.bool() { random.u8(..3) } else { random.u8(..) }),
            );
            match receive::<ToDaemon>(&mut &frame[..]).await {
                Ok(message) => assert!(encode(&message.unwrap()).is_ok()),
                Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidData),
            }
        }
    }

    #[tokio::test]
    async fn oversized_frames_are_refused_both_ways() {
        let claimed = receive::<ToDaemon>(&mut &[0xff_u8; 4][..]).await;
        assert_eq!(claimed.unwrap_err().kind(), ErrorKind::FileTooLarge);
        assert_eq!(
            encode(&"x".repeat(MAX_MESSAGE_BYTES)).unwrap_err().kind(),
            ErrorKind::FileTooLarge
        );
    }

    #[test]
    fn the_handshake_never_changes() {
        let hello = Hello { wire: 1, version: "0.1.0".into(), stop: true };
        assert_eq!(encode(&hello).unwrap(), b"\0\0\0\x08\x01\x050.1.0\x01");
    }

    #[test]
    fn the_question_for_the_status_and_its_answer_never_change() {
        let question = ToDaemon::Call { id: 0, request: Request::Status };
        assert_eq!(encode(&question).unwrap(), b"\0\0\0\x03\x01\0\x01");
        let answer = Answer { text: "a".into(), fields: Some("{}".into()), is_error: false };
        let frame = encode(&ToShim::Answer { id: 0, answer }).unwrap();
        assert_eq!(frame, b"\0\0\0\x09\x01\0\x01a\x01\x02{}\0");
    }
}
