//! The way by which one try of a request reaches its model.

use super::command::Command;
use super::error::ProviderError;
use super::spec::Destination;
use super::{ModelSpec, Request, http};
use crate::base::InputError;
use crate::results::Attempt;

pub enum Transport {
    Http(Box<http::Transport>),
    Command(Command, Box<ModelSpec>),
}

impl Transport {
    pub fn new(spec: &ModelSpec) -> Result<Self, InputError> {
        Ok(match &spec.destination {
            Destination::Http(address) => Self::Http(http::Transport::new(spec, address)?.into()),
            Destination::Command(command) => Self::Command(command.clone(), spec.clone().into()),
        })
    }

    /// `log` gets what `--debug-http` shows.
    pub async fn send(
        &self,
        request: &Request<'_>,
        log: Option<impl Fn(String)>,
    ) -> Result<Attempt, ProviderError> {
        match self {
            Self::Http(http) => http.send(request, log).await,
            Self::Command(command, spec) => command.send(spec, request, log).await,
        }
    }
}
