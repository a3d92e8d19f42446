//! The names of models, which each provider and gateway writes in its own way.

/// A model's name without its vendor, region, date and revision. For example,
/// `us.anthropic.claude-haiku-4-5-20251001-v1:0` is `claude-haiku-4-5`.
pub fn base_name(id: &str) -> &str {
    let mut name = id.rsplit('/').next().unwrap_or(id);
    name = name.rsplit("anthropic.").next().unwrap_or(name);
    name = name.split(['@', '[']).next().unwrap_or(name);
    for suffix in ["-v#:#", "-########", "-####-##-##"] {
        name = without_suffix(name, suffix).unwrap_or(name);
    }
    name
}

/// In the pattern, `#` stands for any digit.
fn without_suffix<'a>(name: &'a str, pattern: &str) -> Option<&'a str> {
    let (start, end) = name.split_at_checked(name.len().checked_sub(pattern.len())?)?;
    let fits = |(sign, wanted): (char, char)| match wanted {
        '#' => sign.is_ascii_digit(),
        _ => sign == wanted,
    };
    end.chars().zip(pattern.chars()).all(fits).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::base_name;

    #[test]
    fn a_model_has_one_base_name_at_every_provider() {
        for (id, expected) in [
            ("claude-haiku-4-5-20251001", "claude-haiku-4-5"),
            (
                "us.anthropic.claude-haiku-4-5-20251001-v1:0",
                "claude-haiku-4-5",
            ),
            ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
            ("claude-sonnet-4-5[1m]", "claude-sonnet-4-5"),
            ("openai/gpt-5-mini-2025-08-07", "gpt-5-mini"),
            ("models/gemini-2.5-pro", "gemini-2.5-pro"),
            ("qwen3:8b", "qwen3:8b"),
            ("模型模型模型", "模型模型模型"),
        ] {
            assert_eq!(base_name(id), expected);
        }
    }
}
