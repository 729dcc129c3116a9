//! The viewer's server. `docs/reference/viewer.md` describes it.

mod guard;
mod lab;
mod live;
mod opened;
mod routes;
mod saved_runs;

use std::net::SocketAddr;

use tokio::net::TcpListener;

pub use self::guard::Guard;
pub use self::lab::Lab;
pub use self::live::Live;
pub use self::routes::Viewer;
pub use self::saved_runs::SavedRuns;
use crate::base::InputError;

/// A bound port. Nothing is answered on it yet.
pub struct Socket {
    pub listener: TcpListener,
    pub address: SocketAddr,
}

impl Socket {
    pub async fn bind(host: &str, port: u16) -> Result<Self, InputError> {
        let bind = async {
            let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await?;
            let address = listener.local_addr()?;
            Ok(Self { listener, address })
        };
        bind.await.map_err(|error: std::io::Error| {
            InputError::new(format!("cannot listen on {host}, port {port}: {error}"))
                .help("choose another port; 0 takes any free one")
        })
    }

    /// Binds the port that was asked for. With none, it takes `usual`, or any if that is taken.
    pub async fn bind_or(host: &str, asked: Option<u16>, usual: u16) -> Result<Self, InputError> {
        match Self::bind(host, asked.unwrap_or(usual)).await {
            Err(_) if asked.is_none() => Self::bind(host, 0).await,
            bound => bound,
        }
    }

    /// Where a browser on this machine finds it.
    pub fn url(&self) -> String {
        if self.address.ip().is_unspecified() {
            format!("http://localhost:{}/", self.address.port())
        } else {
            format!("http://{}/", self.address)
        }
    }
}
