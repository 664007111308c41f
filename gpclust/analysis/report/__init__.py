"""One page with the findings, tables, figures and provenance of a study."""
