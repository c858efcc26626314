"""Moving a team between its remote, the accepted tree and the rendered files."""
