"""The kind `knowledge`, which finds the code that one active person knows, or none."""
