"""The report store and the renderers."""
