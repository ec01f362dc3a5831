//! Config, agents, commands, skills and MCP servers as users have them.
