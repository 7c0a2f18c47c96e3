"""The language server. All that it knows comes from the checker and the plugins' models."""
