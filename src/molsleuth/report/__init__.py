"""Results as people see them: in a terminal, a report, a page or a notebook."""
