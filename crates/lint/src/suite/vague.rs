//! Checks in words that give a judge nothing to look for.

use std::collections::HashSet;
use std::sync::LazyLock;

use skilltrial_keywords::terms;

const PRAISE: &str = "good great nice fine correct correctly proper properly appropriate appropriately \
    reasonable accurate helpful useful clear complete quality expected successful successfully satisfactory \
    acceptable adequate professional sensible sense works right relevant thorough comprehensive better \
    best";
const FILLER: &str = "output response result answer reply agent model assistant task request job everything \
    overall high looks seems makes gives provides produces handles behaves done written formatted \
    structured";

static PRAISE_TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(PRAISE).into_iter().collect());
static FILLER_TERMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| terms(FILLER).into_iter().collect());

/// Whether the statement praises the result and says nothing else.
pub fn is_vague(statement: &str) -> bool {
    let terms = terms(statement);
    let praises =
        terms.iter().any(|term| PRAISE_TERMS.contains(term)) || statement.contains("well");
    praises
        && !statement.contains(|c: char| c.is_ascii_digit() || c == '"' || c == '`')
        && terms
            .iter()
            .all(|term| PRAISE_TERMS.contains(term) || FILLER_TERMS.contains(term))
}
