"""The git program and the object store."""
