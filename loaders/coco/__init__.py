"""COCO's logs, and its official archive."""
