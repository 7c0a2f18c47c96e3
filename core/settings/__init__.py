"""Settings: their models, and how a block of a spec fills one."""
