"""Statistics of fitted arrays and metadata. This package knows no model."""
