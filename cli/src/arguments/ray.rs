//! `--ray`, and a cluster's addresses. Many commands share the compiler's options, but only two can
//! use a cluster.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches};
use std::net::Ipv4Addr;

const OFFERED_BY: [&str; 2] = ["train", "evaluate"];

#[derive(Default)]
pub struct RayOption {
    pub address: Option<String>,
}

fn address(text: &str) -> Result<String, &'static str> {
    match text {
        "local" | "auto" => Ok(text.to_owned()),
        _ => host_and_port(text)
            .or(Err("expected 'local', 'auto', or the HOST:PORT that `auspex node` prints")),
    }
}

pub fn host_and_port(text: &str) -> Result<String, &'static str> {
    let is_in_host = |letter: char| letter.is_ascii_alphanumeric() || ".-_:[]%".contains(letter);
    let is_valid = text.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty() && host.chars().all(is_in_host) && port.parse::<u16>().is_ok()
    });
    is_valid.then(|| text.to_owned()).ok_or("expected the HOST:PORT that the head prints")
}

/// One that a node can listen on, and the others can call.
pub fn own_address(text: &str) -> Result<Ipv4Addr, &'static str> {
    let address: Ipv4Addr = text.parse().or(Err("expected an IPv4 address, without a port"))?;
    match address.is_unspecified() || address.is_broadcast() || address.is_multicast() {
        true => Err("expected one address of this machine, on a network that you trust"),
        false => Ok(address),
    }
}

impl Args for RayOption {
    fn augment_args(command: Command) -> Command {
        if !OFFERED_BY.contains(&command.get_name()) {
            return command;
        }
        let help = "Compile on the Ray cluster at HOST:PORT, or start one with 'local'";
        command
            .arg(Arg::new("ray").long("ray").value_name("ADDRESS").value_parser(address).help(help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        RayOption::augment_args(command)
    }
}

impl FromArgMatches for RayOption {
    fn from_arg_matches(matches: &ArgMatches) -> Result<RayOption, Error> {
        Ok(RayOption { address: matches.try_get_one("ray").ok().flatten().cloned() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = RayOption::from_arg_matches(matches)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    #[test]
    fn an_address_has_a_host_and_a_port() {
        let is_valid = |text| super::address(text).is_ok();
        assert!(["local", "auto", "head:6379", "[::1]:6379"].into_iter().all(is_valid));
        assert!(!["", "head", ":1", "head:99999", "ray://head:10001"].into_iter().any(is_valid));
    }

    #[test]
    fn a_node_listens_on_one_address() {
        assert!(super::own_address("10.0.0.1").is_ok());
        for text in ["0.0.0.0", "::", "224.0.0.1", "10.0.0.1:6379", "head", ""] {
            assert!(super::own_address(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_is_one_plain_word_for_ray_or_an_error(text in "(?s).{0,4}(:[0-9]{0,6})?") {
            match super::address(&text) {
                Ok(address) => prop_assert!(address.bytes().all(|it| it.is_ascii_graphic() && it != b'/')),
                Err(error) => prop_assert!(error.contains("HOST:PORT")),
            }
        }
    }
}
