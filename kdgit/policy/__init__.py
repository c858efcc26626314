"""The files of a team repo that are not notes: what they mean, and whether they are valid."""
