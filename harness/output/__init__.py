"""Results as terminal text, Markdown, JSON, CSV, LaTeX, HTML and charts."""
