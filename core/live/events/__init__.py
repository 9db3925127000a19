"""The system's file watching, behind `FileEvents`. Events are only hints of where to look."""
