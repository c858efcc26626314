"""The team's memory, policy, fleet and usage as web pages: written to a folder, or served live."""
