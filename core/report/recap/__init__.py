"""The recap in words: one page for the text report, the screen and Markdown; and its JSON."""
