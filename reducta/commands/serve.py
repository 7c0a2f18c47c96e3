"""The command `serve`."""


def serve() -> None:
    """Serve a folder of specs and reports over HTTP."""
