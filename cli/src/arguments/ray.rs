//! `--ray`. Many commands share the compiler's options, but only two can use a cluster.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches};

const OFFERED_BY: [&str; 2] = ["train", "evaluate"];

#[derive(Default)]
pub struct RayOption {
    pub address: Option<String>,
}

fn address(text: &str) -> Result<String, &'static str> {
    let is_host_and_port = text.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok()
    });
    match is_host_and_port || ["local", "auto"].contains(&text) {
        true => Ok(text.to_owned()),
        false => Err("expected 'local', 'auto', or the HOST:PORT that `ray start --head` prints"),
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
    #[test]
    fn an_address_has_a_host_and_a_port() {
        let is_valid = |text| super::address(text).is_ok();
        assert!(["local", "auto", "head:6379", "[::1]:6379"].into_iter().all(is_valid));
        assert!(!["", "head", ":1", "head:99999", "ray://head:10001"].into_iter().any(is_valid));
    }
}
