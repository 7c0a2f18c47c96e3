"""From files and frames to data sets: reading, typing, joining, deriving, parts."""
