"""From scores to a report: finding why trials fail, and saying it in HTML, Markdown and JSON."""
