"""The formats that belong to no one agent."""
