//! Made-up tokens of a ChatGPT login, and their rotation.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::http::Response;

/// A token that expires at this Unix time, or else in the far future. Codex reads a token's claims
/// without checking its signature.
pub fn chatgpt_token(expires: Option<u64>) -> String {
    let account = json!({"chatgpt_plan_type": "plus", "chatgpt_account_id": "rehearsal"});
    let expires = expires.unwrap_or(4_000_000_000);
    let claims = json!({"exp": expires, "https://api.openai.com/auth": account});
    [json!({"alg": "none"}), claims, json!("unsigned")]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".")
}

/// Trades a refresh token for new tokens, unless it is among the `spent` ones.
pub(super) fn refresh(body: &[u8], spent: &mut Vec<String>) -> Response {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let token = body["refresh_token"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    let is_reused = spent.contains(&token);
    spent.push(token);
    if is_reused {
        return Response::json(401, &json!({"error": {"code": "refresh_token_reused"}}));
    }
    let tokens = json!({
        "id_token": chatgpt_token(None),
        "access_token": chatgpt_token(None),
        "refresh_token": format!("rotated-token-{}", spent.len()),
    });
    Response::json(200, &tokens)
}
