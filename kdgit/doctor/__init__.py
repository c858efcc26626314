"""Finding out why kdgit does not work here, by trying each part for real."""
