"""Past sessions on this machine: what was said, what it used, and what it learned."""
