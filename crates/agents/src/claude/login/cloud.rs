//! The clouds that serve Claude under their own logins.

use crate::credentials::{AWS_FOLDER, AZURE_FOLDER, GCLOUD_FOLDER};

#[derive(Clone, Copy)]
pub(super) enum Cloud {
    Bedrock,
    Vertex,
    Foundry,
}

impl Cloud {
    pub const ALL: [Self; 3] = [Self::Bedrock, Self::Vertex, Self::Foundry];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bedrock => "Amazon Bedrock",
            Self::Vertex => "Google Vertex AI",
            Self::Foundry => "Microsoft Foundry",
        }
    }

    /// The variable that turns it on.
    pub fn switch(self) -> &'static str {
        match self {
            Self::Bedrock => "CLAUDE_CODE_USE_BEDROCK",
            Self::Vertex => "CLAUDE_CODE_USE_VERTEX",
            Self::Foundry => "CLAUDE_CODE_USE_FOUNDRY",
        }
    }

    /// Where its own tools keep credentials, below the user's home.
    pub fn home_folder(self) -> &'static str {
        match self {
            Self::Bedrock => AWS_FOLDER,
            Self::Vertex => GCLOUD_FOLDER,
            Self::Foundry => AZURE_FOLDER,
        }
    }

    /// The starts of the variables that Claude Code reads to sign in to it.
    pub fn prefixes(self) -> &'static [&'static str] {
        match self {
            Self::Bedrock => &[
                "AWS_",
                "CLAUDE_CODE_USE_",
                "CLAUDE_CODE_SKIP_BEDROCK_",
                "CLAUDE_CODE_SKIP_MANTLE_",
            ],
            Self::Vertex => &[
                "GOOGLE_",
                "GCLOUD_",
                "CLOUDSDK_",
                "CLOUD_ML_",
                "VERTEX_",
                "CLAUDE_CODE_USE_VERTEX",
                "CLAUDE_CODE_SKIP_VERTEX_",
            ],
            Self::Foundry => &[
                "AZURE_",
                "CLAUDE_CODE_USE_FOUNDRY",
                "CLAUDE_CODE_SKIP_FOUNDRY_",
            ],
        }
    }
}
