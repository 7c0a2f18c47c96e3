"""The command `lsp`."""


def lsp() -> None:
    """Run the language server, for an editor."""
