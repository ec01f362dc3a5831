use std::fs;
use std::os::unix::fs::PermissionsExt;

use counsel_config::auth::{self, Auth, KeySource};
use secrecy::ExposeSecret;

use crate::setup::{Setup, USER, assert_has};

const OPENCODE: &str = "home/.local/share/opencode/auth.json";

#[test]
fn each_source_of_a_key_beats_those_before_it() {
    let mut setup = Setup::new();
    let found = |setup: &Setup| {
        let key = Auth::load(&setup.environment).key(&setup.load(), "p", &["P_KEY"])?;
        Some((key.secret.expose_secret().to_owned(), key.source))
    };
    assert_eq!(found(&setup), None);
    setup.set("P_KEY", "1");
    assert_eq!(found(&setup), Some(("1".into(), KeySource::Variable("P_KEY".into()))));
    setup.write(OPENCODE, r#"{"p": {"type": "api", "key": "2"}}"#);
    assert_eq!(found(&setup), Some(("2".into(), KeySource::OpenCode)));
    auth::set(&setup.environment, "p", &"3\r\n".into()).unwrap();
    assert_eq!(found(&setup), Some(("3".into(), KeySource::Counsel)));
    setup.write(USER, r#"{"provider": {"p": {"options": {"apiKey": "4"}}}}"#);
    assert_eq!(found(&setup), Some(("4".into(), KeySource::Config)));
}

#[test]
fn keys_saved_at_once_are_all_kept_in_a_private_file() {
    let setup = Setup::new();
    let environment = &setup.environment;
    std::thread::scope(|scope| {
        for provider in ["a", "b", "c", "d"] {
            scope.spawn(move || auth::set(environment, provider, &"key".into()).unwrap());
        }
    });
    assert!(auth::remove(environment, "a").unwrap() && !auth::remove(environment, "a").unwrap());
    assert!(auth::set(environment, "e", &"two words".into()).is_err());
    assert_eq!(Auth::load(environment).list().count(), 3);
    assert_eq!(fs::metadata(auth::path(environment)).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_subscription_login_is_named_and_a_broken_file_is_left_alone() {
    let setup = Setup::new();
    setup.write(OPENCODE, r#"{"p": {"type": "oauth", "access": "a"}, "q": 1}"#);
    let own = setup.write("home/.local/share/counsel/auth.json", "{broken");
    let auth = Auth::load(&setup.environment);
    assert_eq!(auth.list().count(), 0);
    assert_has(&auth.login_notice("p").unwrap(), &["subscription", "counsel auth login"]);
    assert_has(&auth.notices[0], &["auth.json:1"]);
    assert!(auth::set(&setup.environment, "p", &"key".into()).is_err());
    assert_eq!(fs::read_to_string(own).unwrap(), "{broken");
}
