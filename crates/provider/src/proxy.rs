//! Which proxy the environment names for an address, and whether counsel can use it.

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

/// Why the proxy that this process's environment names for `url` cannot be used, if there is such a one.
pub fn proxy_obstacle(url: &Url) -> Option<String> {
    Proxy::for_url(url, |name| std::env::var(name).ok())?.obstacle()
}

pub(crate) struct Proxy {
    pub variable: &'static str,
    /// It may hold a password.
    address: String,
}

impl Proxy {
    /// Reads the variables in the order that the HTTP client does.
    pub fn for_url(url: &Url, read: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let first = |names: [&'static str; 2]| {
            let (variable, address) = names.into_iter().find_map(|name| Some((name, read(name)?)))?;
            (!address.is_empty()).then_some(Self { variable, address })
        };
        let own = if url.scheme() == "https" {
            ["HTTPS_PROXY", "https_proxy"]
        } else {
            ["HTTP_PROXY", "http_proxy"]
        };
        let proxy = first(own).or_else(|| first(["ALL_PROXY", "all_proxy"]))?;
        let exempt = read("NO_PROXY").or_else(|| read("no_proxy")).unwrap_or_default();
        // Only the exemptions are asked about, so any usable address will do.
        let matcher = Matcher::builder().all("http://proxy.invalid").no(exempt).build();
        matcher.intercept(&url.as_str().parse().ok()?).map(|_| proxy)
    }

    /// Why it cannot be used. The HTTP client would pass over such a proxy in silence, or fail obscurely.
    pub fn obstacle(&self) -> Option<String> {
        let matcher = Matcher::builder().all(self.address.clone()).build();
        let understood = matcher.intercept(&"http://host.invalid".parse().ok()?);
        if understood.is_some_and(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https"))) {
            return None;
        }
        let variable = self.variable;
        let fault = if self.address.trim().to_lowercase().starts_with("socks") {
            "a SOCKS proxy, which counsel cannot use"
        } else {
            "no proxy that counsel can use"
        };
        Some(format!(
            "{variable} names {fault}. Set HTTPS_PROXY and HTTP_PROXY to an http:// or https:// proxy, or list this \
             host in NO_PROXY"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(variables: &[(&str, &str)]) -> String {
        let read =
            |name: &str| variables.iter().find(|(it, _)| *it == name).map(|(_, value)| (*value).to_owned());
        match Proxy::for_url(&"https://api.example.com/v1".parse().unwrap(), read) {
            Some(proxy) => proxy.obstacle().unwrap_or(format!("through {}", proxy.variable)),
            None => "direct".into(),
        }
    }

    #[test]
    fn a_proxy_is_used_or_named_and_never_passed_over() {
        let socks = ("ALL_PROXY", "socks5://me:hunter2@proxy:1080");
        assert!(verdict(&[socks]).starts_with("ALL_PROXY names a SOCKS proxy"));
        assert!(!verdict(&[socks]).contains("hunter2"));
        assert!(verdict(&[("all_proxy", "socks://proxy:1080")]).starts_with("all_proxy names a SOCKS proxy"));
        assert!(verdict(&[("HTTPS_PROXY", "ftp://proxy")]).starts_with("HTTPS_PROXY names no proxy"));
        assert!(verdict(&[("HTTPS_PROXY", "http://a b")]).starts_with("HTTPS_PROXY names no proxy"));
        assert_eq!(verdict(&[socks, ("https_proxy", "proxy:3128")]), "through https_proxy");
        assert_eq!(verdict(&[socks, ("NO_PROXY", ".example.com")]), "direct");
        assert_eq!(verdict(&[("HTTP_PROXY", "socks5://proxy"), ("HTTPS_PROXY", "")]), "direct");
    }
}
