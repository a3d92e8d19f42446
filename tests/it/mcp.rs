//! Mcp.
