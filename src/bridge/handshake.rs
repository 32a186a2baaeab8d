//! Admitting the paired extension and nothing else. The key itself is never sent.

use futures_util::{SinkExt, StreamExt};
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sha2::Sha256;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Message, http};
use tokio_tungstenite::{WebSocketStream, accept_hdr_async_with_config};

use super::pairing::EXTENSION_ORIGIN;
use crate::util::random_hex;

/// All that a stranger can make the server hold.
const LARGEST_GREETING: usize = 4096;

pub type Socket = WebSocketStream<TcpStream>;

#[derive(Deserialize)]
struct Challenge {
    nonce: String,
}

#[derive(Deserialize)]
pub struct Introduction {
    proof: String,
    pub protocol: u32,
    pub browser: String,
    /// Changes when the browser restarts, and its tab ids with it.
    pub run: String,
}

/// Turns pages away by their `Origin`, and names that resolve to loopback by their `Host`.
struct Doorman {
    port: u16,
}

impl Callback for Doorman {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let is = |name: &str, wanted: &str| request.headers().get_all(name).iter().eq([wanted]);
        if is("origin", EXTENSION_ORIGIN) && is("host", &format!("127.0.0.1:{}", self.port)) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = http::StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

/// None for the extension's probe, and for whoever fails a check.
pub async fn admit(
    mut stream: TcpStream,
    port: u16,
    key: &[u8],
    admitted: WebSocketConfig,
) -> Option<(Socket, Introduction)> {
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    if &first == b"P" {
        // The extension posts to learn whether anybody listens, before it opens a socket.
        stream.read(&mut [0; LARGEST_GREETING]).await.ok().filter(|size| *size > 0)?;
        stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").await.ok()?;
        return None;
    }
    stream.set_nodelay(true).ok()?;
    let small =
        WebSocketConfig::default().max_message_size(Some(LARGEST_GREETING)).max_frame_size(Some(LARGEST_GREETING));
    let mut socket = accept_hdr_async_with_config(stream, Doorman { port }, Some(small)).await.ok()?;

    let Challenge { nonce: theirs } = receive(&mut socket).await?;
    let ours = random_hex(16);
    // Naming the speaker stops a proof from being played back, and the port from being relayed.
    let statement = |speaker: &str| {
        let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any size");
        mac.chain_update(format!("valetkey {speaker} {port} {theirs} {ours}"))
    };
    let proof = hex::encode(statement("server").finalize().into_bytes());
    socket.send(Message::text(json!({"nonce": ours, "proof": proof}).to_string())).await.ok()?;
    let introduction: Introduction = receive(&mut socket).await?;
    statement("extension").verify_slice(&hex::decode(&introduction.proof).ok()?).ok()?;

    // The extension speaks next only when spoken to, so nothing is left in the old buffer.
    let role = tokio_tungstenite::tungstenite::protocol::Role::Server;
    Some((WebSocketStream::from_raw_socket(socket.into_inner(), role, Some(admitted)).await, introduction))
}

async fn receive<T: DeserializeOwned>(socket: &mut Socket) -> Option<T> {
    serde_json::from_str(socket.next().await?.ok()?.to_text().ok()?).ok()
}
