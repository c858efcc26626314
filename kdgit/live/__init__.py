"""What travels outside main: presence, claims and mail, and the daemon that carries it."""
