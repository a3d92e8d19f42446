//! The clouds that serve Claude under their own logins, and the variables that switch to them.

use skilltrial_core::{Code, Problem};

use crate::credentials::{AWS_FOLDER, AZURE_FOLDER, GCLOUD_FOLDER, Variables};

/// Switches to a company's gateway, which takes an ordinary address and token.
pub(super) const GATEWAY_SWITCH: &str = "CLAUDE_CODE_USE_GATEWAY";
/// Every switch starts like this.
const SWITCH_PREFIX: &str = "CLAUDE_CODE_USE_";
/// These are named like switches, but choose no provider.
const FEATURE_SWITCHES: [&str; 4] = [
    "CLAUDE_CODE_USE_CCR_V2",
    "CLAUDE_CODE_USE_COWORK_PLUGINS",
    "CLAUDE_CODE_USE_NATIVE_FILE_SEARCH",
    "CLAUDE_CODE_USE_POWERSHELL_TOOL",
];
const AWS_PREFIXES: &[&str] = &[
    "AWS_",
    "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_",
    "CLAUDE_CODE_SKIP_AWS_",
    "CLAUDE_CODE_SKIP_BEDROCK_",
    "CLAUDE_CODE_SKIP_MANTLE_",
];
const GOOGLE_PREFIXES: &[&str] = &[
    "GOOGLE_",
    "GCLOUD_",
    "CLOUDSDK_",
    "CLOUD_ML_",
    "VERTEX_",
    "CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_",
    "CLAUDE_CODE_SKIP_GOOGLE_",
    "CLAUDE_CODE_SKIP_VERTEX_",
];

#[derive(Clone, Copy)]
pub(super) enum Cloud {
    Bedrock,
    Vertex,
    Foundry,
    Mantle,
    AnthropicAws,
    AnthropicGoogle,
}

impl Cloud {
    pub const ALL: [Self; 6] = [
        Self::Bedrock,
        Self::Vertex,
        Self::Foundry,
        Self::Mantle,
        Self::AnthropicAws,
        Self::AnthropicGoogle,
    ];

    /// The clouds that these variables turn on. Bedrock and Mantle can be on together.
    pub fn chosen(variables: &Variables) -> Vec<Self> {
        let is_chosen = |cloud: &Self| is_on(variables, cloud.switch());
        Self::ALL.into_iter().filter(is_chosen).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bedrock => "Amazon Bedrock",
            Self::Vertex => "Google Vertex AI",
            Self::Foundry => "Microsoft Foundry",
            Self::Mantle => "Amazon Bedrock (Mantle)",
            Self::AnthropicAws => "Anthropic's API on AWS",
            Self::AnthropicGoogle => "Anthropic's API on Google Cloud",
        }
    }

    /// The variable that turns it on.
    pub fn switch(self) -> &'static str {
        match self {
            Self::Bedrock => "CLAUDE_CODE_USE_BEDROCK",
            Self::Vertex => "CLAUDE_CODE_USE_VERTEX",
            Self::Foundry => "CLAUDE_CODE_USE_FOUNDRY",
            Self::Mantle => "CLAUDE_CODE_USE_MANTLE",
            Self::AnthropicAws => "CLAUDE_CODE_USE_ANTHROPIC_AWS",
            Self::AnthropicGoogle => "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
        }
    }

    /// Where its own tools keep credentials, below the user's home.
    pub fn home_folder(self) -> &'static str {
        match self {
            Self::Bedrock | Self::Mantle | Self::AnthropicAws => AWS_FOLDER,
            Self::Vertex | Self::AnthropicGoogle => GCLOUD_FOLDER,
            Self::Foundry => AZURE_FOLDER,
        }
    }

    /// The starts of the other variables that Claude Code reads to sign in to it.
    pub fn prefixes(self) -> &'static [&'static str] {
        match self {
            Self::Bedrock | Self::Mantle | Self::AnthropicAws => AWS_PREFIXES,
            Self::Vertex | Self::AnthropicGoogle => GOOGLE_PREFIXES,
            Self::Foundry => &["AZURE_", "CLAUDE_CODE_SKIP_FOUNDRY_"],
        }
    }
}

pub(super) fn is_on(variables: &Variables, switch: &str) -> bool {
    let value = variables.get(switch).map(|it| it.trim().to_lowercase());
    matches!(value.as_deref(), Some("1" | "true" | "yes" | "on"))
}

/// Without the variables of a provider that we do not know, trials would go to another account.
pub(super) fn refuse_unknown_switches(variables: &Variables) -> Result<(), Problem> {
    for name in variables.keys() {
        let is_known = name.starts_with(GATEWAY_SWITCH)
            || FEATURE_SWITCHES.contains(&name.as_str())
            || Cloud::ALL.iter().any(|cloud| cloud.switch() == name);
        if name.starts_with(SWITCH_PREFIX) && is_on(variables, name) && !is_known {
            let message = format!(
                "{name} may choose a provider that skilltrial does not know, \
                 so trials could be billed to another account"
            );
            let remedy = format!("unset {name}, in the environment and in Claude Code's settings");
            return Err(Problem::error(Code::BadVariable, message).remedy(remedy));
        }
    }
    Ok(())
}
