"""The agents: where their logs are, how they count and what state they show."""
