"""What both engines of the image memory share."""
