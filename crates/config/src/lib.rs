//! Config layers, agents, permission rules and trust.
