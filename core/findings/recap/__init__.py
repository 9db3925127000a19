"""The facts of a recap."""
