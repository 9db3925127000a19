"""The command line, the printed reports, the app and its screens."""
