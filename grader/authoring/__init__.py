"""A teacher's tools: new, verify and release."""
