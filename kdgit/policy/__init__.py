"""The files of a team repo that are not notes, and who may be changing them."""
