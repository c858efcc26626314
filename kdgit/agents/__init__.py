"""Connecting coding agents to the hook."""
