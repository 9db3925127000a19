"""The screens. Each decides what to show and where; the widgets draw it."""
