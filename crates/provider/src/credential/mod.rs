//! Who a request comes from. A credential says where to find that out, and is asked before each request.

pub mod aws;
pub mod chatgpt;
pub mod google;
mod jwt;
mod lease;
mod oauth;
pub mod sign_in;
pub(crate) mod sigv4;

use secrecy::{ExposeSecret, SecretString};

use self::lease::Leases;
use crate::Error;
use crate::http::Pools;
use crate::mask::Mask;

#[derive(Clone, Debug)]
pub enum Credential {
    /// Sent in the header that the protocol or the service has for keys.
    Key(SecretString),
    Bearer(SecretString),
    Aws(aws::Source),
    Google(google::Source),
    ChatGpt(chatgpt::Login),
}

impl Credential {
    /// Whether asking again can give another secret.
    pub(crate) fn expires(&self) -> bool {
        !matches!(self, Self::Key(_) | Self::Bearer(_) | Self::Aws(aws::Source::Variables(_)))
    }
}

/// What a credential comes to at this moment.
pub(crate) enum Proof {
    Nothing,
    Key(SecretString),
    Bearer(SecretString),
    Aws(aws::Keys),
    Google(google::Token),
}

impl Proof {
    pub fn hide_in(&self, mask: &mut Mask) {
        match self {
            Self::Nothing => {}
            Self::Key(secret) | Self::Bearer(secret) | Self::Google(google::Token { secret, .. }) => {
                mask.add(secret.expose_secret());
            }
            Self::Aws(keys) => {
                mask.add(&keys.id);
                mask.add(keys.secret.expose_secret());
                mask.add(keys.session.as_ref().map_or("", ExposeSecret::expose_secret));
            }
        }
    }
}

/// The short-lived secrets of this process.
#[derive(Debug, Default)]
pub(crate) struct Keyring {
    aws: Leases<aws::Keys>,
    google: Leases<google::Token>,
}

impl Keyring {
    /// `refused` is a proof that the server has just turned down, however long it should have lasted.
    pub async fn prove(
        &self,
        credential: Option<&Credential>,
        pools: &Pools,
        refused: Option<&Proof>,
    ) -> Result<Proof, Error> {
        let renew = refused.is_some();
        Ok(match credential {
            None => Proof::Nothing,
            Some(Credential::Key(key)) => Proof::Key(key.clone()),
            Some(Credential::Bearer(token)) => Proof::Bearer(token.clone()),
            Some(Credential::Aws(source)) => Proof::Aws(source.keys(&self.aws, renew).await?),
            Some(Credential::Google(source)) => {
                Proof::Google(self.google.get(source.to_string(), renew, source.token(pools)).await?)
            }
            Some(Credential::ChatGpt(login)) => {
                let refused = match refused {
                    Some(Proof::Bearer(token)) => Some(token.clone()),
                    _ => None,
                };
                Proof::Bearer(login.token(refused).await?)
            }
        })
    }
}
