"""A code repo's decisions and records, and what the gates logged. Most of it needs no team."""
