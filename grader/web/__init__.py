"""The course as a local site."""
