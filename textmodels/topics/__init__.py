"""Topic models. They are built on the document models' terms and counts."""
