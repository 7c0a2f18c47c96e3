"""A report as one HTML file that needs no network, and can be read with scripts off."""
