//! From a bearer token to what it grants. No message quotes any part of a token.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{Algorithm, Validation, decode, decode_header};
use recant_formats::input::path;
use serde_json::Value;

use super::keys::KeySet;
use crate::options::Options;
use recant_plan::Result;

/// How far the issuer's clock may be ahead of ours, in seconds.
const CLOCK_SKEW: u64 = 30;
const MALFORMED: &str = "the token is not a signed JWT";
const WRONG_SIGNATURE: &str = "the token is not signed by a known key";

pub struct Verifier {
    keys: Arc<KeySet>,
    validation: Validation,
    roles_claim: Vec<String>,
}

pub struct Grant {
    pub roles: Vec<String>,
    pub expiry: Expiry,
}

/// When a call's token runs out, as the time since 1970.
#[derive(Clone, Copy)]
pub struct Expiry(Duration);

impl Expiry {
    pub fn time_left(self) -> Duration {
        self.0.saturating_sub(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}

impl Verifier {
    /// `None` if the flags ask for no tokens.
    pub fn start(options: &Options) -> Result<Option<Arc<Self>>> {
        let Some(jwks) = &options.jwks else { return Ok(None) };
        let roles_claim = path::parse(&options.roles_claim).ok_or_else(|| {
            recant_plan::Error::Usage(
                "--roles-claim is not a path; write a.b, or [\"a.b\"] for a name with a dot".into(),
            )
        })?;
        let mut validation = Validation::default();
        validation.set_issuer(options.issuer.as_slice());
        validation.set_audience(options.audience.as_slice());
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_nbf = true;
        // The two cancel for `exp`, so only `nbf` gets the leeway.
        (validation.leeway, validation.reject_tokens_expiring_in_less_than) = (CLOCK_SKEW, CLOCK_SKEW);
        Ok(Some(Arc::new(Self { keys: KeySet::follow(jwks, options.insecure)?, validation, roles_claim })))
    }

    pub async fn verify(&self, token: &str) -> Result<Grant, &'static str> {
        let header = decode_header(token).map_err(|_| why_unreadable(token))?;
        let attempt = || self.claims(token, header.kid.as_deref(), header.alg);
        let mut claims = attempt();
        if claims == Err(WRONG_SIGNATURE) && !header.kid.as_deref().is_some_and(|id| self.keys.has(id)) {
            self.keys.look_again().await;
            claims = attempt();
        }
        let claims = claims?;
        let roles = match self.roles_claim.iter().fold(&claims, |claims, key| &claims[key]) {
            Value::String(scope) => scope.split(' ').map(str::to_owned).collect(),
            Value::Array(roles) => roles.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            _ => Vec::new(),
        };
        let expiry = Duration::try_from_secs_f64(claims["exp"].as_f64().unwrap_or(0.0)).unwrap_or(Duration::MAX);
        Ok(Grant { roles, expiry: Expiry(expiry) })
    }

    fn claims(&self, token: &str, key_id: Option<&str>, algorithm: Algorithm) -> Result<Value, &'static str> {
        let mut validation = self.validation.clone();
        validation.algorithms = vec![algorithm];
        let keys = self.keys.current();
        let fitting = keys.iter().filter(|key| key.fits(key_id, algorithm));
        let mut outcomes = fitting.map(|key| decode(token, &key.public, &validation).map_err(|error| reason(&error)));
        let signed = outcomes.find(|outcome| !matches!(outcome, Err(WRONG_SIGNATURE)));
        signed.unwrap_or(Err(WRONG_SIGNATURE)).map(|token| token.claims)
    }
}

/// A header is also unreadable if it names a registered algorithm that `jsonwebtoken` lacks.
fn why_unreadable(token: &str) -> &'static str {
    let header = token.split('.').next().and_then(|header| BASE64_URL_SAFE_NO_PAD.decode(header).ok());
    let header: Value = header.and_then(|header| serde_json::from_slice(&header).ok()).unwrap_or_default();
    match header["alg"].as_str() {
        Some("ES512") => "the algorithm ES512 is not supported; have the issuer use ES256 or ES384",
        Some("ES256K") => "the algorithm ES256K is not supported; have the issuer use ES256 or ES384",
        Some("Ed25519") => "the algorithm name Ed25519 is not supported; have the issuer call it EdDSA",
        Some("Ed448") => "the algorithm Ed448 is not supported; have the issuer use EdDSA with an Ed25519 key",
        _ => MALFORMED,
    }
}

fn reason(error: &Error) -> &'static str {
    match error.kind() {
        ErrorKind::InvalidSignature => WRONG_SIGNATURE,
        ErrorKind::ExpiredSignature => "the token has expired",
        ErrorKind::ImmatureSignature => "the token is not valid yet",
        ErrorKind::InvalidIssuer => "the token is from another issuer",
        ErrorKind::InvalidAudience => "the token is for another audience",
        ErrorKind::MissingRequiredClaim(_) => "the token lacks exp, iss or aud",
        _ => MALFORMED,
    }
}
