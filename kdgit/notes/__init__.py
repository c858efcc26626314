"""Reading, checking, importing and indexing notes."""
