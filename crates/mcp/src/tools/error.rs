//! How a tool fails.

use skilltrial_core::{Code, Problem};

/// On success, this is the text for the model.
pub(super) type ToolResult = Result<String, ToolError>;

/// Why a tool did not do what it was asked. The model is shown the problems.
pub(super) struct ToolError(pub Vec<Problem>);

impl<P: Into<Problem>> From<P> for ToolError {
    fn from(problem: P) -> Self {
        Self(vec![problem.into()])
    }
}

pub(super) fn bad_argument(message: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem::error(Code::BadArgument, message).remedy(remedy)
}
