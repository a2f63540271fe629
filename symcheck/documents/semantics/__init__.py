"""From syntax trees to lines of the core, under one reading of the page."""
