"""The table of rows: which are listed, which columns fit, and what each cell says."""
