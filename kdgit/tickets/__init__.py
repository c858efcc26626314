"""Tickets and pull requests, in the team repo or on a forge."""
