//! Who may make which call. One guard stands before every path of both ports.

mod keys;
mod token;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};

use super::api::aggregator_service_server::SERVICE_NAME;
pub use token::{Expiry, Verifier};

const READER: &str = "reader";
const WRITER: &str = "writer";
const ADMIN: &str = "admin";

/// The roles of which a path needs one, or `None` if it is open to all. What is not listed is for admins.
fn roles_for(path: &str) -> Option<&'static [&'static str]> {
    let path = path.strip_prefix('/').unwrap_or(path);
    Some(match path.split_once('/').unwrap_or((path, "")) {
        ("grpc.health.v1.Health", "Check" | "Watch") | ("healthz", "") => return None,
        (SERVICE_NAME, "ListJobs" | "GetWindows" | "Subscribe") | ("metrics", "") => &[READER, ADMIN],
        (SERVICE_NAME, "AddChanges" | "AddTransaction") => &[WRITER, ADMIN],
        ("grpc.reflection.v1.ServerReflection" | "grpc.reflection.v1alpha.ServerReflection", _) => {
            &[READER, WRITER, ADMIN]
        }
        _ => &[ADMIN],
    })
}

pub fn guarded(router: Router, verifier: &Option<Arc<Verifier>>) -> Router {
    match verifier {
        Some(verifier) => router.layer(middleware::from_fn_with_state(verifier.clone(), guard)),
        None => router,
    }
}

/// It runs before the body is read, so a stranger cannot make the service decode anything.
async fn guard(State(verifier): State<Arc<Verifier>>, mut request: Request, next: Next) -> Response {
    let Some(roles) = roles_for(request.uri().path()) else { return next.run(request).await };
    let header = request.headers_mut().remove(AUTHORIZATION);
    let credentials = header.as_ref().and_then(|header| header.to_str().ok()?.split_once(' '));
    let grant = match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => verifier.verify(token.trim()).await,
        None => Err("there is no token; send `authorization: Bearer TOKEN`"),
    };
    let refusal = match grant {
        Ok(grant) if grant.roles.iter().any(|role| roles.contains(&role.as_str())) => {
            request.extensions_mut().insert(grant.expiry);
            return next.run(request).await;
        }
        Ok(_) => Status::permission_denied(format!("the token lacks the role {}", roles.join(" or "))),
        Err(why) => Status::unauthenticated(why),
    };
    let is_grpc =
        request.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_ref().starts_with(b"application/grpc"));
    let text = format!("{}\n", refusal.message());
    match refusal.code() {
        _ if is_grpc => refusal.into_http(),
        Code::PermissionDenied => (StatusCode::FORBIDDEN, text).into_response(),
        _ => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], text).into_response(),
    }
}
