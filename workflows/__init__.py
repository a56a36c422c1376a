"""Jobs that join several layers: they spend evaluations, analyse and report."""
