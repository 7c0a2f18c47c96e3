"""The kind `change_risk`, which judges a pending change against past changes."""
