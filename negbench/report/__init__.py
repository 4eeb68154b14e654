"""Results as one Document, rendered to the terminal, Markdown, LaTeX and HTML."""
