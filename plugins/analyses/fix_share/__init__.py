"""The kind `fix_share`, which tells whether the share of fixes is rising or falling."""
