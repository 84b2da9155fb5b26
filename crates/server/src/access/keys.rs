//! The issuer's public keys, kept up to date as it rotates them.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, KeyAlgorithm, KeyOperations, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use tokio::sync::Mutex;
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::{Instant, sleep, sleep_until};
use ureq::http::Uri;

use crate::log::Problem;
use crate::web;
use recant_connectors::settings::read_text;
use recant_plan::{Error, Result};

/// A key that is withdrawn is trusted for at most this long.
const REFRESH: Duration = Duration::from_secs(30);
/// Tokens with unknown keys cannot make the service ask more often than this.
const LEAST_GAP: Duration = Duration::from_secs(1);
const MOST_BYTES: u64 = 1 << 20;

pub struct Key {
    pub public: DecodingKey,
    id: Option<String>,
    algorithm: Option<KeyAlgorithm>,
}

impl Key {
    /// `None` unless it is a public key for signatures. With a shared secret, whoever reads the set could sign.
    fn from_json(json: serde_json::Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        let public = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        let signs = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
        let verifies = jwk.common.key_operations.is_none_or(|allowed| allowed.contains(&KeyOperations::Verify));
        (signs && verifies).then_some(Self { public, id: jwk.common.key_id, algorithm: jwk.common.key_algorithm })
    }

    pub fn fits(&self, id: Option<&str>, algorithm: Algorithm) -> bool {
        self.public.family() == algorithm.family()
            && self.algorithm.is_none_or(|own| own == algorithm.into())
            && id.zip(self.id.as_deref()).is_none_or(|(wanted, own)| wanted == own)
    }
}

enum Place {
    File(PathBuf),
    Url(Uri),
}

impl Place {
    fn read(&self) -> Result<Vec<Key>> {
        #[derive(serde::Deserialize)]
        struct Set {
            keys: Vec<serde_json::Value>,
        }
        let text = match self {
            Self::File(file) => read_text(file)?,
            Self::Url(url) => fetch(url).map_err(|error| Error::Run(format!("--jwks: cannot fetch it: {error}")))?,
        };
        let set: Set = serde_json::from_str(&text).map_err(|error| {
            Error::Run(format!("--jwks: this is not a JSON object with `keys` (line {})", error.line()))
        })?;
        Ok(set.keys.into_iter().filter_map(Key::from_json).collect())
    }
}

fn fetch(url: &Uri) -> Result<String, ureq::Error> {
    let mut response = web::agent(url).get(url).call()?;
    if !response.status().is_success() {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    }
    response.body_mut().with_config().limit(MOST_BYTES).read_to_string()
}

pub struct KeySet {
    place: Place,
    keys: RwLock<Arc<[Key]>>,
    /// When the latest reading began. It is held during one.
    read_at: Mutex<Instant>,
    problem: Problem,
}

impl KeySet {
    pub fn follow(place: &str, is_insecure: bool) -> Result<Arc<Self>> {
        let place = match web::url(place) {
            Ok(url) if is_insecure || web::is_protected(&url) => Place::Url(url),
            Ok(_) => return Err(Error::Usage("--jwks without TLS lets others swap the keys; use https://".into())),
            Err(_) => Place::File(place.into()),
        };
        let keys = block_in_place(|| place.read())?;
        if keys.is_empty() {
            return Err(Error::Run("--jwks has no RSA, EC or Ed25519 key for signatures".into()));
        }
        let (keys, problem) = (RwLock::new(keys.into()), Problem::new("keeping the last keys".into()));
        let set = Arc::new(Self { place, keys, read_at: Mutex::new(Instant::now()), problem });
        let followed = set.clone();
        tokio::spawn(async move {
            loop {
                sleep(REFRESH).await;
                followed.look_again().await;
            }
        });
        Ok(set)
    }

    pub fn current(&self) -> Arc<[Key]> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn has(&self, id: &str) -> bool {
        self.current().iter().any(|key| key.id.as_deref() == Some(id))
    }

    /// Returns after a reading that began after the call, so a key works as soon as it is published. Callers share one.
    pub async fn look_again(self: &Arc<Self>) {
        let asked = Instant::now();
        let mut read_at = self.read_at.lock().await;
        if *read_at > asked {
            return;
        }
        sleep_until(*read_at + LEAST_GAP).await;
        *read_at = Instant::now();
        let set = self.clone();
        let read = move || {
            let keys = set.place.read();
            let replace = |keys: Vec<_>| *set.keys.write().unwrap_or_else(PoisonError::into_inner) = keys.into();
            set.problem.set(keys.map(replace).err().map(|failure| failure.to_string()));
        };
        let _ = spawn_blocking(read).await;
    }
}
