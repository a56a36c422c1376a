"""From bytes to lines, cells and numbers, for every format."""
