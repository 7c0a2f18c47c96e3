"""The GitHub action, which `action.yml` runs as `python -m reducta.action`."""
