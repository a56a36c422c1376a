"""The one way for an analysis or a figure to read the archive: measures, losses, samples and features."""
