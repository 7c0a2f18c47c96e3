"""The built-in analyses, sources and techniques. Each registers by entry point."""
