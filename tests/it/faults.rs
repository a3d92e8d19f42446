//! Each fault, in the agent and in the judge, ends as promised.
