"""Time and quality against other libraries."""
