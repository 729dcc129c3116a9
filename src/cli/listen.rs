//! The flags that every server takes.

use crate::base::InputError;
use crate::web::Socket;

const USUAL_PORT: u16 = 8000;

#[derive(clap::Args)]
pub struct ListenFlags {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes any free one [default: 8000, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Also answer requests for this host name. Can be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    pub allowed_hosts: Vec<String>,
}

impl ListenFlags {
    pub async fn bind(&self) -> Result<Socket, InputError> {
        Socket::bind_or(&self.host, self.port, USUAL_PORT).await
    }

    /// The host names that the server answers to.
    pub fn names(self) -> Vec<String> {
        [self.allowed_hosts, vec![self.host]].concat()
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use crate::cli::Cli;

    #[test]
    fn only_the_arena_insists_on_its_usual_port() {
        let port_of = |line: &str| {
            let matches = Cli::command().get_matches_from(line.split(' '));
            let mut innermost = &matches;
            while let Some((_, inner)) = innermost.subcommand() {
                innermost = inner;
            }
            innermost.get_one::<u16>("port").copied()
        };
        assert_eq!(port_of("evalrun arena"), Some(8787));
        assert_eq!(port_of("evalrun arena --port 0"), Some(0));
        assert_eq!(port_of("evalrun serve"), None);
        assert_eq!(port_of("evalrun life serve"), None);
        assert_eq!(port_of("evalrun env serve suite.yaml"), None);
    }
}
