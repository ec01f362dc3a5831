//! OAuth for remote servers. The SDK does discovery, registration, PKCE and refreshing.

mod callback;
mod login;
mod manager;
mod store;

pub use login::Login;
pub use manager::{server_url, tokens};
pub use store::Store;
