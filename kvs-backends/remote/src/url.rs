use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use stratal_kvs_api::{Error, Result};

use crate::Timeout;

/// `scheme://[user[:password]@]host[:port][,host[:port]]...[/path][?option=value&...]`
///
/// It is shown without its password and options. A mistyped URL may have its password anywhere, so
/// no error quotes any part of one.
pub struct ServerUrl {
    scheme: String,
    /// The user, if one is named.
    pub user: Option<String>,
    /// The password, if one is given.
    pub password: Option<String>,
    /// At least one name or address, each with its port.
    pub hosts: Vec<(String, u16)>,
    /// What follows the slash.
    pub path: String,
    options: BTreeMap<String, String>,
    known_options: Vec<&'static str>,
}

impl ServerUrl {
    pub(crate) fn parse(text: &str, schemes: &[&str], default_port: u16) -> Result<Self> {
        let known = |(scheme, _): &(&str, &str)| schemes.contains(&&*scheme.to_ascii_lowercase());
        let Some((scheme, rest)) = text.trim().split_once("://").filter(known) else {
            return Err(invalid(format_args!("must start with {}://", schemes[0])));
        };
        let (account, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if account.contains(['/', '?']) {
            return Err(invalid("must spell / ? @ in a password or option as %2F %3F %40"));
        }
        let (user, password) = account.split_once(':').unwrap_or((account, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let options = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok((decode(name)?, decode(value)?))
        });
        let mut options: BTreeMap<_, _> = options.collect::<Result<_>>()?;
        let given = |text: String| (!text.is_empty()).then_some(text);
        Ok(Self {
            scheme: scheme.into(),
            user: options.remove("user").or(given(decode(user)?)),
            password: options.remove("password").or(given(decode(password)?)),
            hosts: hosts
                .split(',')
                .map(|host| parse_host(host, default_port))
                .collect::<Result<_>>()?,
            path: decode(path)?,
            options,
            known_options: Vec::new(),
        })
    }

    /// Removes an option, and returns its value.
    pub fn take(&mut self, option: &'static str) -> Option<String> {
        self.known_options.push(option);
        self.options.remove(option)
    }

    /// Removes an option that is a whole number.
    ///
    /// # Errors
    /// `InvalidArgument` if it is anything but a number in `allowed`.
    pub fn take_number(
        &mut self,
        option: &'static str,
        allowed: RangeInclusive<usize>,
    ) -> Result<Option<usize>> {
        let (low, high) = (allowed.start(), allowed.end());
        let check = |text: String| {
            let number = text.parse().ok().filter(|number| allowed.contains(number));
            number.ok_or_else(|| invalid(format_args!("needs {option} to be from {low} to {high}")))
        };
        self.take(option).map(check).transpose()
    }

    /// Removes the option `timeout`, which is in seconds and 30 by default.
    ///
    /// # Errors
    /// `InvalidArgument` unless it is from a second to a day.
    pub fn take_timeout(&mut self) -> Result<Timeout> {
        let seconds = self.take_number("timeout", 1..=86_400)?.unwrap_or(30);
        Ok(Timeout(Duration::from_secs(seconds as u64)))
    }

    /// Checks that every option has been taken.
    ///
    /// # Errors
    /// `InvalidArgument`, which lists the options that were asked for.
    pub fn refuse_other_options(&self) -> Result<()> {
        if self.options.is_empty() {
            return Ok(());
        }
        Err(invalid(format_args!(
            "has an option that is none of {}",
            self.known_options.join(", ")
        )))
    }

    /// Checks a name that must stand in statements, where no parameter can.
    ///
    /// # Errors
    /// `InvalidArgument` unless it is 1 to 48 ASCII letters, digits and underscores.
    pub fn check_identifier(kind: &str, name: &str) -> Result<()> {
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if plain && (1..=48).contains(&name.len()) {
            return Ok(());
        }
        Err(invalid(format_args!("must name a {kind} in 1 to 48 letters, digits and underscores")))
    }

    /// The error for a first connection that failed.
    pub fn cannot_connect(&self, cause: impl fmt::Display, with_tls: bool) -> Error {
        let how = if with_tls { " with TLS (sslmode=disable turns it off)" } else { "" };
        Error::backend(format!("cannot connect to {self}{how}: {cause}"))
    }

    pub(crate) fn is_local(&self) -> bool {
        let is_loopback = |host: &str| host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        self.hosts.iter().all(|(host, _)| host == "localhost" || is_loopback(host))
    }

    /// Each host as `name:port`, with brackets around an IPv6 address.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        self.hosts.iter().map(|(host, port)| {
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
        })
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        let hosts = self.addresses().collect::<Vec<_>>().join(",");
        write!(f, "{}://{}{hosts}/{}", self.scheme, user.escape_debug(), self.path.escape_debug())
    }
}

impl fmt::Debug for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn parse_host(text: &str, default_port: u16) -> Result<(String, u16)> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()),
        _ => (text, Some(default_port)),
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<IpAddr>().is_ok().then_some(address),
        None => (!host.is_empty() && host.chars().all(is_plain)).then_some(host),
    };
    host.map(String::from)
        .zip(port)
        .ok_or_else(|| invalid("needs each server as HOST or HOST:PORT"))
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8();
    decoded.map(String::from).map_err(|_| invalid("has a % escape that is not UTF-8"))
}

fn invalid(problem: impl fmt::Display) -> Error {
    Error::InvalidArgument(format!("the URL {problem}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<ServerUrl> {
        ServerUrl::parse(text, &["db"], 7)
    }

    #[test]
    fn every_part_is_read_and_the_password_is_not_shown() -> Result<()> {
        let mut url = parse("db://ann:p@ss%2F:w@one,two:8,[::1],[::2]:9/shop?pool=3")?;
        assert_eq!(url.password.as_deref(), Some("p@ss/:w"));
        assert_eq!(format!("{url:?}"), "db://ann@one:7,two:8,[::1]:7,[::2]:9/shop");
        assert!(url.refuse_other_options().is_err());
        assert_eq!(url.take_number("pool", 1..=3)?, Some(3));
        url.refuse_other_options()
    }

    #[test]
    fn no_mistake_shows_the_password() {
        for text in [
            "other://ann:secret@host",
            "ann:secret@host",
            "db://ann:secret",
            "db://ann:secret/shop",
            "db://ann:secret@",
            "db://ann:12/secret@host",
            "db://ann:12?secret@host",
            "db://host?password=a@secret",
            "db://host?password=a&secret",
            "db://host?timeout=secret",
            "db://host?sslmode=secret",
            "db://ann:secret%ff@host",
        ] {
            let checked = parse(text).and_then(|mut url| {
                url.take_timeout().and(url.take_tls()).and(url.refuse_other_options())
            });
            let message = checked.expect_err(text).to_string();
            assert!(message.starts_with("the URL") && !message.contains("secret"), "{message}");
        }
    }

    #[test]
    fn tls_is_on_unless_every_host_is_local() -> Result<()> {
        for (text, on) in [
            ("db://localhost,127.0.0.2,[::1]", false),
            ("db://localhost,db.example", true),
            ("db://db.example?sslmode=disable", false),
            ("db://localhost?sslmode=require", true),
        ] {
            assert_eq!(parse(text)?.take_tls()?.is_some(), on, "{text}");
        }
        Ok(())
    }
}
