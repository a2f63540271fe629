"""From the relations of a page to claims, and from what is found about those to verdicts."""
